package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"perfdb/internal/plan/spec"
	"perfdb/internal/warehouse/remote"
)

// --push without a URL. One after it then arrives as an argument.
const rememberedRemote = "remembered"

// allowBarePush makes the URL of --push optional.
func allowBarePush(command *cobra.Command, typed spec.Flags) {
	command.Flags().Lookup("push").NoOptDefVal = rememberedRemote
	checkArgs := command.Args
	command.Args = func(command *cobra.Command, args []string) error {
		_, rest := splitPush(typed["push"], args)
		return checkArgs(command, rest)
	}
}

// splitPush returns the value of --push as a spec has it, and the arguments that are not its URL.
func splitPush(typed, args []string) (push string, rest []string) {
	if len(typed) > 0 {
		push = typed[len(typed)-1]
	}
	for _, arg := range args {
		if push == rememberedRemote && (remote.IsURL(arg) || isFolder(arg)) {
			push = arg
		} else {
			rest = append(rest, arg)
		}
	}
	if push == rememberedRemote {
		push = "true"
	}
	return push, rest
}

// A path that does not exist may be a misspelt SPEC, so a new folder needs --push=./folder.
func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && remote.IsLocation(path)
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
