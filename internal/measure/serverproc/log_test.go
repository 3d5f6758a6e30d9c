package serverproc

import (
	"strings"
	"testing"
)

func TestFirstError(t *testing.T) {
	const api, core = "\x1b[1;36m(APIServer pid=7)\x1b[0;0m ", "\x1b[1;36m(EngineCore_DP0 pid=8)\x1b[0;0m ERROR 01-02 03:04:05 [core.py:7] "
	const harmless = core + "Failed to import Triton kernels. Error: No module named 'x'\n" +
		api + "WARNING 01-02 03:04:05 [a.py:1] ImportError: optional\n" + "INFO:     \"GET /x\" 404 Not Found\n"
	for log, want := range map[string]string{
		harmless: "",
		harmless + core + "EngineCore failed to start.\n" + core + "Traceback (most recent call last):\n" +
			core + "    raise ValueError(\n" + core + "ValueError: too few blocks\n" +
			api + "RuntimeError: See root cause above.\n": "ValueError: too few blocks",
		api + "core.ValidationError: 1 validation error for Config\n" + api + "  Value error, give a number [type=value_error]\n" +
			api + "    For further information\n": "core.ValidationError: 1 validation error for Config: Value error, give a number",
		"usage: vllm [-h]\nvllm serve: error: unrecognized arguments: --x\n":         "vllm serve: error: unrecognized arguments: --x",
		"[2026-01-02 03:04:05 TP0] hit an exception\ntorch.OutOfMemoryError: full\n": "torch.OutOfMemoryError: full",
		"Loading 10%\rLoading 20%\rbash: line 1: vlm: command not found\r\n":         "bash: line 1: vlm: command not found",
		"OSError: HF_TOKEN=\x1b[31mhunter2\x1b[0m is wrong":                          "OSError: HF_TOKEN=<redacted> is wrong",
	} {
		if got := firstError(clean([]byte(log), strings.Clone)); got != want {
			t.Errorf("got %q, want %q, from:\n%s", got, want, log)
		}
	}
}

func TestALongOutputKeepsWholeLinesAtBothEnds(t *testing.T) {
	var o output
	filler := []byte(strings.Repeat("--api-key hunter2\n", 1000))
	write := func(text string, fillers int) {
		_, _ = o.Write([]byte(text))
		for range fillers {
			_, _ = o.Write(filler)
		}
	}
	write("first\n", 500)
	healthyAt := o.size()
	write("last\n", 0)

	before, after := o.split(healthyAt)
	if string(after) != "last\n" || len(before) > 3*keptAtEachEnd {
		t.Fatalf("kept %d bytes and then %d", len(before), len(after))
	}
	if rest := strings.ReplaceAll(string(before), "--api-key hunter2\n", ""); rest != "first\n"+gapNotice {
		t.Errorf("beside whole lines there is %q", rest)
	}
}

func TestTheLastLineIsWholeAndHasNoSecret(t *testing.T) {
	server := &Server{output: &output{}, secrets: knownSecrets("serve --api-key swordfish-12345", "", nil)}
	for _, step := range [][2]string{
		{"", ""},
		{"(APIServer pid=7) INFO 03-04 10:00:00 [loader.py:1] Loading\n\n", "Loading"},
		{"using swordfish-1", "Loading"},
		{"2345 \x1b[1mnow\x1b[0m\r 50%", "using <redacted> now"},
	} {
		_, _ = server.output.Write([]byte(step[0]))
		if got := server.LastLine(); got != step[1] {
			t.Errorf("after %q: %q", step[0], got)
		}
	}
}
