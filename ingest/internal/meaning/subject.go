package meaning

import "perfdb/internal/text/lazy"

var (
	numberedPart = lazy.MustCompile(`(?i)\b(phase|step|part|stage|table|figure) \d+B\b`)
	gpuOrModel   = lazy.MustCompile(`(?i)\b(\d+ ?[x×] ?)?(` +
		`(RTX|GTX|RX) ?(PRO )?A?\d{4}( ?Ti)?|[345]0[6-9]0( ?Ti)?|G?[ABHPV][1-9]00|A10G?|A[346]0|H20|L[24]0S?|[LT]4|` +
		`MI\d{2,3}X?|TPU ?v\d\w*|Gaudi ?\d|DGX Spark|M\d (Pro|Max|Ultra)|` +
		`(qwen|gemma|mi[sx]tral|deepseek|gpt-|glm|kimi|minimax|nemotron|phi-?\d|llama[ -]?\d)[\w.-]*|` +
		`([\w.]+-)*\d+(\.\d+)?B(-[\w.]+)*)\b`)
)

// SubjectsIn returns the GPUs and models that a title names.
func SubjectsIn(title string) []string {
	return gpuOrModel.FindAllString(numberedPart.ReplaceAllString(title, ""), -1)
}
