package table

import (
	"regexp"
	"slices"
	"strings"
)

var (
	gpuOrModel = regexp.MustCompile(`(?i)\b(\d+ ?[x×] ?)?(` +
		`(RTX|GTX|RX) ?(PRO )?A?\d{4}( ?Ti)?|[345]0[6-9]0( ?Ti)?|G?[ABHPV][1-9]00|A10G?|A[346]0|H20|L[24]0S?|[LT]4|` +
		`MI\d{2,3}X?|TPU ?v\d\w*|Gaudi ?\d|DGX Spark|M\d (Pro|Max|Ultra)|` +
		`(qwen|gemma|mi[sx]tral|deepseek|gpt-|glm|kimi|minimax|nemotron|phi-?\d|llama[ -]?\d)[\w.-]*|` +
		`([\w.]+-)*\d+(\.\d+)?B(-[\w.]+)*)\b`)
	// Such a title goes on about the one before it, even at the same level.
	followUp = regexp.MustCompile(`(?i)^\W*(\pL+ )?(results?|findings|setup|configuration|environment|hardware)\W*$`)
)

// subjectsIn returns the GPUs and models that a title names.
func subjectsIn(title string) []string { return gpuOrModel.FindAllString(title, -1) }

// tellSubjectsApart keeps rows of one name from being one run where their titles name
// different GPUs or models. Those join the name.
func tellSubjectsApart(tables []*rowReader) {
	counts := map[string]int{}
	subjects := make([][]string, len(tables))
	for i, t := range tables {
		for _, subject := range slices.Concat(t.source.subjects, subjectsIn(t.source.sheet)) {
			if !slices.Contains(subjects[i], subject) {
				subjects[i] = append(subjects[i], subject)
				counts[subject]++
			}
		}
	}
	names := make([]string, len(tables))
	for i, all := range subjects {
		own := slices.DeleteFunc(all, func(subject string) bool { return counts[subject] == len(tables) })
		names[i] = nameOf(strings.Join(own, " "))
	}
	shared := contested(tables, func(table int, e *entry) (key, owner string) {
		if e.Name == "" {
			return "", ""
		}
		return runKey(&e.Result), strings.ToLower(names[table])
	})
	for _, i := range shared {
		for j := range tables[i].entries {
			e := &tables[i].entries[j]
			if e.Name != "" && names[i] != "" {
				e.Name += " " + names[i]
				tables[i].notef("its title names %s, which joins the rows' names", names[i])
			}
		}
	}
}
