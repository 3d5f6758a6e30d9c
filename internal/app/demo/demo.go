// Package demo does the whole job on simulated servers. It runs this very
// program, so that tags are found as on a real server.
package demo

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"perfdb/internal/text/shell"
)

// A Screen shows the demo as it goes.
type Screen struct {
	Comment, Command func(line string)
	Gap              func()
	Stdout, Stderr   io.Writer // of the commands
}

type demo struct {
	Screen
	program, dir, db string
}

// The exit code of a failed gate, which the last step is there to show.
const gateFailed = 3

const everyRun = "select name, flags['max-num-seqs'] as seqs, output_tok_s from results order by 1"

// Play stores its runs in the warehouse db or, if that is empty, in a new temporary one.
func Play(ctx context.Context, db string, screen Screen) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "perfdb-demo-")
	if err != nil {
		return err
	}
	db, err = filepath.Abs(cmp.Or(db, dir))
	if err != nil {
		return err
	}
	return demo{Screen: screen, program: program, dir: dir, db: db}.play(ctx)
}

func (d demo) play(ctx context.Context) error {
	d.Comment("Does a larger --max-num-seqs help? Both servers are simulated; the measuring is real.")
	d.Comment("Launches differ more than repeats do, so each setup is launched three times, in turn.")
	for range 3 {
		if err := d.measure(ctx, "demo-ref", "32"); err != nil {
			return err
		}
		if err := d.measure(ctx, "demo-tuned", "128"); err != nil {
			return err
		}
	}
	for _, step := range []struct {
		comment string
		args    []string
	}{
		{"What differs, and is it more than noise?", []string{"compare", "demo-ref", "demo-tuned"}},
		{"Every run is a Parquet row with the flags that produced it.", []string{"sql", everyRun}},
		{"Limits come from the history, and not from a guess.", []string{"baseline", "demo-tuned", "--out", "gate.json"}},
		{"The gate, on the newest run.", []string{"check", "latest", "--against", "gate.json"}},
		{"And if the old flag came back? A failed gate exits 3.",
			[]string{"check", "demo-ref~0", "--against", "gate.json"}},
	} {
		d.Gap()
		d.Comment(step.comment)
		err := d.command(ctx, "", step.args...).Run()
		if failure, ok := errors.AsType[*exec.ExitError](err); ok && failure.ExitCode() == gateFailed {
			continue
		}
		if err != nil {
			return fmt.Errorf("%s: %w", step.args[0], err)
		}
	}
	d.Gap()
	d.Comment("These runs are kept. To look around: perfdb serve --db " + shell.Quote(d.db))
	return nil
}

// command prints a command line and returns it, ready to start.
func (d demo) command(ctx context.Context, suffix string, args ...string) *exec.Cmd {
	words := []string{"perfdb"}
	for _, arg := range args {
		words = append(words, shell.Quote(arg))
	}
	d.Command(strings.Join(words, " ") + suffix)
	command := exec.CommandContext(ctx, d.program, args...)
	command.Args[0] = "perfdb"
	command.Dir = d.dir
	// The simulator has no use for the user's key.
	command.Env = append(os.Environ(), "PERFDB_DB="+d.db, "OPENAI_API_KEY=")
	command.Stdout, command.Stderr = d.Stdout, d.Stderr
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	return command
}

func (d demo) measure(ctx context.Context, name, maxNumSeqs string) error {
	d.Gap()
	serving, stop := context.WithCancel(ctx)
	defer stop()
	server := d.command(serving, " &", "sim", "--port", "0", "--max-num-seqs", maxNumSeqs)
	server.Stdout, server.Stderr = nil, nil
	announcement, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return fmt.Errorf("start the simulator: %w", err)
	}
	defer func() {
		stop()
		_ = server.Wait() // it ends by the signal
	}()
	url, err := bufio.NewReader(announcement).ReadString('\n')
	if err != nil {
		return errors.New("the simulator ended before it served; perfdb sim --port 0 shows why")
	}
	err = d.command(ctx, "", "run", "--url", strings.TrimSpace(url), "--name", name,
		"--isl", "128", "--osl", "32", "--concurrency", "64").Run()
	if err != nil {
		return fmt.Errorf("run: %w", err)
	}
	return nil
}
