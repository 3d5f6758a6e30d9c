package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"perfdb/internal/output/view"
)

// A timing is the median of a command's runs.
type timing struct {
	elapsed time.Duration
	peakMB  float64
	output  string
}

func (t timing) String() string {
	if t.elapsed < 10*time.Second {
		return view.Number(float64(t.elapsed.Milliseconds())) + " ms"
	}
	return view.Number(t.elapsed.Seconds()) + " s"
}

func (t timing) ratio(other timing) float64 { return float64(t.elapsed) / float64(other.elapsed) }

func (t timing) over(other timing) string { return view.Number(t.ratio(other)) + "×" }

// A gate that fails has done its job, as it may on runs with noise.
const exitGateFailed = 3

// timeCommand runs a command in dir, which is also its warehouse.
func timeCommand(runs int, dir, program string, args ...string) (timing, error) {
	timings := make([]timing, runs)
	for i := range timings {
		var stderr bytes.Buffer
		command := exec.Command(program, args...)
		command.Dir, command.Stderr = dir, &stderr
		command.Env = append(command.Environ(), "PERFDB_DB="+dir)
		start := time.Now()
		output, err := command.Output()
		if err != nil && command.ProcessState.ExitCode() != exitGateFailed {
			return timing{}, fmt.Errorf("%s: %w\n%s", command, err, &stderr)
		}
		peakKB := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
		timings[i] = timing{time.Since(start), float64(peakKB) / 1024, string(output)}
	}
	slices.SortFunc(timings, func(a, b timing) int { return int(a.elapsed - b.elapsed) })
	return timings[runs/2], nil
}
