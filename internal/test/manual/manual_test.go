package manual

import (
	"os"
	"reflect"
	"strings"
	"testing"
)

func page(text string) string { return strings.ReplaceAll(text, "'''", "```") }

func TestSteps(t *testing.T) {
	got, err := Steps(page(`Text
'''sh
serve &  # a comment
wait
'''
'''console
$ check \
    it
it fails
$ echo $?
3
'''
  '''sh ci
  build
  '''
'''yaml a.yaml
n: $1
'''`))
	want := []Step{
		{Line: 3, Command: "serve &"},
		{Line: 4, Command: "wait"},
		{Line: 7, Command: "check \\\n    it", Shown: "it fails\n", ExitCode: 3},
		{Line: 14, Command: "build", InCI: true},
		{Line: 16, Command: "cat >a.yaml <<'END OF FILE'\nn: $1\nEND OF FILE"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestNoBlockIsPassedOver(t *testing.T) {
	for _, text := range []string{
		"'''\nls\n'''", "'''bash\nls\n'''", "~~~python\npass\n~~~", "'''sh\nls", "'''sh\nls 'a\n'''",
		"'''console\noutput\n'''", "'''console\n$ ls\n$ echo $?\n'''",
	} {
		if steps, err := Steps(page(text)); err == nil {
			t.Errorf("%q gives %v", text, steps)
		}
	}
}

func TestOnlyNumbersIdsAndLayoutMayDiffer(t *testing.T) {
	const printed = "tuned vs ref: +27.8% output, 2.2× lower\n\nttft_p50_ms  1,219 ms  better\nstored as run 9e41b07c on 2026-03-04\n"
	for shown, matches := range map[string]bool{
		"tuned vs ref: -3% output,\n  45.0% lower":                  true,
		"ttft_p50_ms 1.2 s better\n…\nrun abcdef01 on 2025-12-31\n": true,
		"ttft_p50_ms 99 ms worse":                                   false,
		"tpot_p50_ms 99 ms better":                                  false,
		"stored as … tuned vs":                                      false,
		"tuned vs ref: … bet":                                       false,
		"2× lower\nstored as run":                                   false,
	} {
		if passage := missing(shown, printed); (passage == "") != matches {
			t.Errorf("%q lacks %q", shown, passage)
		}
	}
}

func TestAReaderFindsWhatIsWrong(t *testing.T) {
	if os.Getenv("PERFDB_DRILLS") == "" {
		t.Skip("makes namespaces; set PERFDB_DRILLS=1")
	}
	if err := CanIsolate(t.Context()); err != nil {
		t.Skip(err)
	}
	for session, want := range map[string]string{
		"$ a=left\n$ sleep 600 &\n$ echo $a; false\nleft\n$ echo $?\n1": "",
		"$ echo left\nright":   "line 2: this was not printed:\nright\n",
		"$ false | true":       "line 2: the exit code is 1, want 0",
		"$ true\n$ echo $?\n3": "line 2: the exit code is 0, want 3",
		"$ exit 0":             "line 2: the exit code is missing, want 0",
	} {
		steps, err := Steps("```console\n" + session + "\n```")
		if err != nil {
			t.Fatal(err)
		}
		reader := Reader{Home: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH")}}
		got := ""
		if _, err := reader.Follow(t.Context(), steps); err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", session, got, want)
		}
	}
}
