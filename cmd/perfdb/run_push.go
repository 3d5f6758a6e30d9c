package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"perfdb/internal/app"
	"perfdb/internal/measure/experiment"
	"perfdb/internal/plan/spec"
	"perfdb/internal/warehouse/remote"
	"perfdb/schema"
)

const (
	// --push without a URL. One after it then arrives as an argument.
	rememberedRemote = "remembered"
	// An interrupted run is pushed too, since its machine may be about to go, but nobody waits long for that.
	pushAfterSignal = 15 * time.Second
)

// A pushFlag is the --push of run: "", rememberedRemote or a URL.
type pushFlag string

func (f *pushFlag) bind(command *cobra.Command) {
	command.Flags().StringVar((*string)(f), "push", "", "upload the run when it ends, to the remembered remote or this `URL`")
	command.Flags().Lookup("push").NoOptDefVal = rememberedRemote
	checkArgs := command.Args
	command.Args = func(command *cobra.Command, args []string) error { return checkArgs(command, f.takeURL(args)) }
}

// takeURL returns the arguments without a URL that was meant for --push.
func (f *pushFlag) takeURL(args []string) (rest []string) {
	for _, arg := range args {
		if *f == rememberedRemote && (remote.IsURL(arg) || isFolder(arg)) {
			*f = pushFlag(arg)
		} else if arg != string(*f) {
			rest = append(rest, arg)
		}
	}
	return rest
}

// A path that does not exist may be a misspelt SPEC, so a new folder needs --push=./folder.
func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && remote.IsLocation(path)
}

// defaultTo takes the spec's push, which is a URL or true, where there was no flag.
func (f *pushFlag) defaultTo(s spec.Spec) {
	texts, _ := s.Get("push")
	if *f != "" || len(texts) == 0 {
		return
	}
	if on, err := spec.ParseSwitch(texts[0]); err != nil {
		*f = pushFlag(texts[0])
	} else if on {
		*f = rememberedRemote
	}
}

func (f pushFlag) transfer() remoteFlags {
	if f == rememberedRemote {
		return remoteFlags{}
	}
	return remoteFlags{url: string(f)}
}

// validate finds a missing or misspelt URL before any load is sent.
func (f pushFlag) validate(env *environment) error {
	if f == "" {
		return nil
	}
	_, err := env.locateRemote(f.transfer().url)
	return err
}

// send uploads the measured runs, and the removal of those that they took over.
func (f pushFlag) send(ctx context.Context, env *environment, planned []experiment.Run, measured [][]schema.Result) error {
	if f == "" || len(measured) == 0 {
		return nil
	}
	changed := app.RunIDs(measured)
	for _, run := range planned {
		if len(run.Earlier) > 0 {
			changed = append(changed, run.Earlier[0].RunID)
		}
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), pushAfterSignal)
		defer cancel()
	}
	if err := f.transfer().push(ctx, env, env.log, changed); err != nil {
		return fmt.Errorf("push: %w\nthe results are safe in %s; perfdb push uploads them later", err, env.store.Dir())
	}
	return nil
}

// withPushFailure lets a failed push choose the exit code, since scripts forgive some of a gate's.
func withPushFailure(err, pushErr error) error {
	if pushErr == nil {
		return err
	} else if errors.Is(err, errReported) {
		return pushErr
	}
	return withCode(exitError, errors.Join(err, pushErr))
}
