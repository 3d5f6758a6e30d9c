package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// unheard runs perfdb as a process whose reader has gone, as after | head. With
// log nil, that is so of standard error too.
func (b bench) unheard(code int, line string, log *bytes.Buffer) {
	b.Helper()
	reader, closed, err := os.Pipe()
	if err != nil {
		b.Fatal(err)
	}
	reader.Close()
	defer closed.Close()
	command := exec.CommandContext(b.Context(), "perfdb", b.words(line+" --db $PERFDB_DB")...)
	command.Stdout, command.Stderr = closed, closed
	if log != nil {
		command.Stderr = log
	}
	_ = command.Run() // its exit code tells
	if got := command.ProcessState.ExitCode(); got != code {
		b.Errorf("perfdb %s: %v, want exit code %d\n%v", line, command.ProcessState, code, log)
	}
}

func TestAClosedPipeStopsNothing(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.choosePort()
	b.unheard(0, `run --name a --url $URL --concurrency 1,2 --push=$DIR/share
		--start "`+notePID+simServer+`" --stop "touch $DIR/stopped"`+quickLoad, nil)
	b.requireNoSurvivors()
	if _, err := os.Stat(filepath.Join(b.variables["DIR"], "stopped")); err != nil {
		t.Errorf("--stop did not run: %v", err)
	}
	if rows := b.rows("show a --db $DIR/share"); len(rows) != 2 {
		t.Errorf("%d points were pushed", len(rows))
	}

	b.unheard(exitGateFailed, "check a --require 'ttft_p99_ms<=0.001' --junit $DIR/report.xml", nil)
	report, _ := os.ReadFile(filepath.Join(b.variables["DIR"], "report.xml"))
	if !strings.Contains(string(report), "<failure") {
		t.Errorf("the JUnit report is %q", report)
	}

	for _, line := range []string{"list", "completion bash", `sql --format csv "from range(10000)"`} {
		var log bytes.Buffer
		b.unheard(0, line, &log)
		if log.Len() > 0 {
			t.Errorf("perfdb %s says %s", line, &log)
		}
	}
}
