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

// The exit code of a failed gate, which one step is there to show.
const gateFailed = 3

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
	// The commands that start servers find this very program as perfdb.
	if err := os.Symlink(program, filepath.Join(dir, "perfdb")); err != nil {
		return err
	}
	return demo{Screen: screen, program: program, dir: dir, db: db}.play(ctx)
}

// A step is a command, and what is said before it.
type step struct {
	comment string
	args    []string
}

func (d demo) take(ctx context.Context, steps ...step) error {
	for _, step := range steps {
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
	command.Env = append(os.Environ(), "PERFDB_DB="+d.db, "OPENAI_API_KEY=",
		"PATH="+d.dir+string(os.PathListSeparator)+os.Getenv("PATH"))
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
		"--isl", "128", "--osl", "16", "--concurrency", "64", "--requests", "128").Run()
	if err != nil {
		return fmt.Errorf("run: %w", err)
	}
	return nil
}
