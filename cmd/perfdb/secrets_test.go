package main

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"perfdb/internal/sim"
)

// inEnvironment is exits for a process that has these variables too. It returns all that was printed.
func (b bench) inEnvironment(variables []string, code int, line string) string {
	b.Helper()
	var printed bytes.Buffer
	sys := system{stdout: &printed, stderr: &printed, getenv: b.getenv, environment: variables, now: time.Now}
	if got := execute(b.Context(), b.words(line), sys); got != code {
		b.Fatalf("perfdb %s: exit code %d, want %d\n%s", line, got, code, &printed)
	}
	return printed.String()
}

func TestNoSecretPassesTheDoors(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.serve(sim.Config{})
	own := []string{"HF_TOKEN=k3y-of-my-own"}
	b.variables["SCRIPT"] = "unlock k3y-1\nexport MYSTERY=k3y-2\nvllm serve org/m --chat-template k3y-of-my-own"
	b.write("table.csv", "name,output_tok_s\nvllm serve m --api-key k3y-3,100\nfirst token: fast,200\n")
	printed := b.inEnvironment(own, 0, `run --url $URL --launch-cmd "$SCRIPT" --tag note=k3y-of-my-own
		--header 'Authentication: k3y-4' --json`+quickLoad)
	printed += b.inEnvironment(own, 0, `import $DIR/table.csv --launch-cmd "$SCRIPT"`)
	printed += b.inEnvironment(own, 0, "tag latest tags.later=k3y-of-my-own")
	printed += b.inEnvironment(own, 1, "show k3y-of-my-own")
	stored, _ := b.exits(0, "sql --json 'from results'", "first token: fast", "vllm serve org/m --chat-template <redacted>")
	if strings.Contains(printed+stored, "k3y") {
		t.Errorf("printed:\n%s\nstored:\n%s", printed, stored)
	}
}

func TestServeRefusesAnEmptyToken(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.exits(2, "serve --port 0 --token ''", "--token is empty")
	if got := b.inEnvironment([]string{"PERFDB_TOKEN="}, 2, "serve --port 0"); !strings.Contains(got, "PERFDB_TOKEN is empty") {
		t.Error(got)
	}
}
