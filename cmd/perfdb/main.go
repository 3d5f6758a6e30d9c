// Command perfdb measures LLM serving endpoints, keeps the results as Parquet,
// and compares and gates them.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"perfdb/internal/heap"
	_ "perfdb/internal/linking" // for its linker flag
)

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // under nohup, a long run outlives its terminal
		signals = append(signals, syscall.SIGHUP)
	}
	// Heard, SIGPIPE only fails the write, so a reader that goes away cannot stop the work.
	// Ignored, it would be ignored by the servers that perfdb starts too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	code := execute(ctx, os.Args[1:], system{
		stdin: standardInput{ctx}, stdout: os.Stdout, stderr: os.Stderr, getenv: os.Getenv, now: time.Now,
		environment: os.Environ(), setGCPercent: heap.SetGCPercent,
	})
	stop()
	os.Exit(code)
}

// standardInput gives up a read on a signal, which would otherwise go unheeded
// until the input ends.
type standardInput struct{ ctx context.Context }

func (standardInput) Fd() uintptr { return os.Stdin.Fd() }

func (in standardInput) Read(into []byte) (int, error) {
	var n int
	buffer, done := make([]byte, min(len(into), 64<<10)), make(chan error, 1)
	go func() {
		var err error
		n, err = os.Stdin.Read(buffer)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(into, buffer[:n]), err
	case <-in.ctx.Done():
		return 0, in.ctx.Err()
	}
}
