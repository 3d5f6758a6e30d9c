//go:build unix

package telemetry

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// It has an old driver's names, and stops in the middle of a line.
const oldSMI = `#!/bin/sh
echo "$$ $*" >>"$0.log"
case "$1" in *instant*) echo 'Field "power.draw.instant" is not a valid field to query.'; exit 2;; esac
echo '3, GPU-aa, 412.50, 412.50, 1410, [N/A], 97, 0x0000000000000024, 70000, [N/A]'
printf '3, GPU-aa, 412.50, 412.50, 1410, 60, 97, 0x00, 70'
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
	want.usedMiB = 70000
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

func TestLinesThatABufferHeldKeepTheirOwnTimes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ages := []time.Duration{1500 * time.Millisecond, 200 * time.Millisecond, 2 * time.Hour}
		var text string
		for _, age := range ages {
			text += "0, GPU-aa, 400, 400, 1410, 60, 97, 0x0, 70000, " + time.Now().Add(-age).Format("2006/01/02 15:04:05.000") + "\n"
		}
		var got []time.Duration
		readLines(strings.NewReader(text), smiDialects[0], func(r report) { got = append(got, time.Since(r.answered)) })
		if want := []time.Duration{ages[0], ages[1], 0}; !slices.Equal(got, want) { // the last is another zone's
			t.Errorf("the ages are %v, want %v", got, want)
		}
	})
}

func TestOneNodeOfAServerIsNotFilledUpWithItsNeighbours(t *testing.T) {
	s := samplerOf(Target{Count: 2, IsLocal: true, Computing: 1}, &smi{})
	f := newFeed(s.sources[0])
	f.add(report{gpus: []gpuReport{{device{key: "own"}, noValues}, {device{key: "other"}, noValues}}})
	s.feeds = []*feed{f}
	if _, err := s.choose(span{}); err == nil || !strings.Contains(err.Error(), "computes on 1 of this machine's GPUs") {
		t.Errorf("got %v", err)
	}
}

func TestNothingIsReadBesideARemoteServer(t *testing.T) {
	if samplers := Samplers(nil, Target{Count: 8}); len(samplers) > 0 {
		t.Errorf("got %+v", samplers)
	}
}
