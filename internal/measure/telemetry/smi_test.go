//go:build unix

package telemetry

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// It has an old driver's names, and stops in the middle of a line.
const oldSMI = `#!/bin/sh
echo "$$ $*" >>"$0.log"
case "$1" in *instant*) echo 'Field "power.draw.instant" is not a valid field to query.'; exit 2;; esac
echo '3, GPU-aa, 412.50, 412.50, 1410, [N/A], 97, 0x0000000000000024'
printf '3, GPU-aa, 412.50, 412.50, 1410, 60, 97, 0x00'
exec sleep 60
`

func TestNvidiaSMIFallsBackToOldNamesAndLeavesNoProcess(t *testing.T) {
	program := filepath.Join(t.TempDir(), "nvidia-smi")
	if err := os.WriteFile(program, []byte(oldSMI), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(program)+":"+os.Getenv("PATH"))
	s := Samplers(nil, Target{Count: 1, UUIDs: []string{"GPU-aa"}, IsLocal: true})[0].(*sampler)
	s.Prepare(t.Context())
	s.feeds[0].await(t.Context(), s.feeds[0].hasAnswered)
	s.Start(t.Context(), time.Now())
	s.Stop(t.Context())

	want := noValues
	want.watts, want.clockMHz, want.busyPct, want.throttled, want.capped = 412.5, 1410, 97, 1, 1
	if got := s.tracks(); len(got) != 1 || len(got[0].readings) != 1 || got[0].readings[0].values != want || !got[0].averagesPower {
		t.Errorf("got %+v, %v", got, s.feeds[0].err)
	}
	log, _ := os.ReadFile(program + ".log")
	if calls := strings.Count(string(log), " --format=csv,noheader,nounits -lms 200 -i GPU-aa\n"); calls != len(smiDialects) {
		t.Errorf("the calls were:\n%s", log)
	}
	for call := range strings.Lines(string(log)) {
		pid, _ := strconv.Atoi(strings.Fields(call)[0])
		if syscall.Kill(pid, 0) == nil {
			t.Errorf("process %d is left", pid)
		}
	}
}

func TestNothingIsReadBesideARemoteServer(t *testing.T) {
	if samplers := Samplers(nil, Target{Count: 8}); len(samplers) > 0 {
		t.Errorf("got %+v", samplers)
	}
}
