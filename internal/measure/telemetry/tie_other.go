//go:build !linux

package telemetry

import "os/exec"

// tie can do nothing here; if perfdb dies, the program ends at its next write.
func tie(*exec.Cmd) (release func()) { return func() {} }
