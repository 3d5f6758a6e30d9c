package sqlprompt

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/output/render"
)

// typed returns the statements that come of some lines, the prompts, and what was said.
func typed(t *testing.T, lines ...string) (statements, prompts []string, said string) {
	var log strings.Builder
	in := &reader{log: render.New(&log, render.FormatTable), prompt: func(prompt string) (string, error) {
		prompts = append(prompts, prompt)
		if len(prompts) > len(lines) {
			return "", errors.New("the prompt is still open")
		}
		return lines[len(prompts)-1], nil
	}}
	for {
		statement, err := in.next(t.Context())
		if errors.Is(err, io.EOF) {
			return statements, prompts, log.String()
		} else if err != nil {
			t.Fatal(err)
		}
		statements = append(statements, statement)
	}
}

func TestOtherShellsCommandsAnswerAtOnce(t *testing.T) {
	statements, prompts, said := typed(t, ".tables", `\dt`, `\d runs`, ".schema points;", "HELP", ".mode csv", "exit")
	if want := []string{"show tables;", "show tables;", "describe runs;", "describe points;"}; !slices.Equal(statements, want) {
		t.Errorf("ran %q", statements)
	}
	if len(slices.Compact(prompts)) != 1 || !strings.Contains(said, ".schema TABLE") || !strings.Contains(said, "no command .mode") {
		t.Errorf("prompts %q, and said:\n%s", prompts, said)
	}
}

func TestAnUnfinishedStatementSaysWhatItWaitsFor(t *testing.T) {
	statements, prompts, said := typed(t, "select 'a", "exit", "'", ".upper()", ";", "select 2", `\q`)
	if want := []string{"select 'a\nexit\n'\n.upper()\n;"}; !slices.Equal(statements, want) {
		t.Errorf("ran %q", statements)
	}
	want := []string{"perfdb> ", "needs '> ", "needs '> ", "needs ;> ", "needs ;> ", "perfdb> ", "needs ;> "}
	if !slices.Equal(prompts, want) || strings.Count(said, "\n") != 1 {
		t.Errorf("prompts %q, and said:\n%s", prompts, said)
	}
}

func TestThePromptRunsAStatementAtItsSemicolon(t *testing.T) {
	for text, want := range map[string]bool{
		"select 1;":              true,
		"select 1; -- it's one":  true,
		"select /* it's */ 1;":   true,
		"select '--', 'a''b'\n;": true,
		"select 1 -- not yet;":   false,
		"select 1 /* not yet;":   false,
		"select 'not yet;":       false,
		"select 1; 'more'":       false,
	} {
		if isComplete(text) != want {
			t.Errorf("%q: complete is %t", text, !want)
		}
	}
}
