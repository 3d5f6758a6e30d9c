//go:build unix

package runner

import (
	"syscall"
	"testing"
)

func TestOpenFileLimitIsCheckedFirst(t *testing.T) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 256, Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) }()
	_, err := simulate(t, servesThirtyFive()).prepare(planOf(closed(8, 8, 960, 0)))
	wantError(t, err, "the limit is 256", "ulimit -n 1024")
}
