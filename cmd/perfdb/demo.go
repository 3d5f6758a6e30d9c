package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"perfdb/internal/output/view"
	"perfdb/internal/text/shell"
)

func newDemoCommand(env *environment) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "See the whole job done on simulated servers",
		Long: `Measure two simulated setups, three launches each, then compare them, derive a baseline
and check against it. Each command is printed as you would type it, and really run.
The runs go to a new temporary warehouse unless --db names one.`,
		Example: `  perfdb demo
  perfdb demo --db trial && perfdb serve --db trial`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			d, err := newDemo(env)
			if err != nil {
				return err
			}
			return d.play(command.Context())
		},
	}
}

// A demo runs this very program, so that tags are found as on a real server.
type demo struct {
	env              *environment
	program, dir, db string
}

func newDemo(env *environment) (d demo, err error) {
	d.env = env
	if d.program, err = os.Executable(); err != nil {
		return d, err
	}
	if d.dir, err = os.MkdirTemp("", "perfdb-demo-"); err != nil {
		return d, err
	}
	d.db, err = filepath.Abs(cmp.Or(env.dbFlag, d.dir))
	return d, err
}

func (d demo) play(ctx context.Context) error {
	d.say("Does a larger --max-num-seqs help? Both servers are simulated; the measuring is real.")
	d.say("Launches differ more than repeats do, so each setup is launched three times, in turn.")
	for range 3 {
		if err := d.measure(ctx, "demo-ref", "32"); err != nil {
			return err
		} else if err := d.measure(ctx, "demo-tuned", "128"); err != nil {
			return err
		}
	}
	for _, step := range []struct {
		comment string
		args    []string
	}{
		{"What differs, and is it more than noise?", []string{"compare", "demo-ref", "demo-tuned"}},
		{"Every run is a Parquet row with the flags that produced it.", []string{"sql", "select name, flags['max-num-seqs'] as seqs, output_tok_s from results order by 1"}},
		{"Limits come from the history, and not from a guess.", []string{"baseline", "demo-tuned", "--out", "gate.json"}},
		{"The gate, on the newest run.", []string{"check", "latest", "--against", "gate.json"}},
		{"And if the old flag came back? A failed gate exits 3.", []string{"check", "demo-ref~0", "--against", "gate.json"}},
	} {
		d.env.out.Gap()
		d.say(step.comment)
		err := d.command(ctx, "", step.args...).Run()
		if failure, ok := errors.AsType[*exec.ExitError](err); ok && failure.ExitCode() == exitGateFailed {
			continue
		}
		if err != nil {
			return fmt.Errorf("%s: %w", step.args[0], err)
		}
	}
	d.env.out.Gap()
	d.say("These runs are kept. To look around: perfdb serve --db " + shell.Quote(d.db))
	return nil
}

func (d demo) say(comment string) { d.env.out.Line(view.Faint, "# "+comment) }

// command prints a command line and returns it, ready to start.
func (d demo) command(ctx context.Context, suffix string, args ...string) *exec.Cmd {
	words := []string{"$", "perfdb"}
	for _, arg := range args {
		words = append(words, shell.Quote(arg))
	}
	d.env.out.Line(view.Bold, strings.Join(words, " ")+suffix)
	command := exec.CommandContext(ctx, d.program, args...)
	command.Args[0], command.Dir = "perfdb", d.dir
	// The simulator has no use for the user's key.
	command.Env = append(os.Environ(), "PERFDB_DB="+d.db, "OPENAI_API_KEY=")
	command.Stdout, command.Stderr = d.env.stdout, d.env.stderr
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	return command
}

func (d demo) measure(ctx context.Context, name, maxNumSeqs string) error {
	d.env.out.Gap()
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
	err = d.command(ctx, "", "run", "--url", strings.TrimSpace(url), "--name", name, "--isl", "128", "--osl", "32", "--concurrency", "64").Run()
	if err != nil {
		return fmt.Errorf("run: %w", err)
	}
	return nil
}
