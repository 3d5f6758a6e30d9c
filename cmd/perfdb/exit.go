package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"perfdb/internal/app"
)

// Exit codes, on which scripts depend.
const (
	exitError       = 1
	exitUsage       = 2
	exitGateFailed  = 3
	exitNoHistory   = 4
	exitInterrupted = 130
)

// A codedError asks for an exit code other than exitError.
type codedError struct {
	code int
	error
}

func (e codedError) Unwrap() error { return e.error }

// withCode returns err, if there is one, with an exit code.
func withCode(code int, err error) error {
	if err == nil {
		return nil
	}
	return codedError{code, err}
}

func usageErrorf(format string, args ...any) error {
	return withCode(exitUsage, fmt.Errorf(format, args...))
}

// errReported is a failure that the command's output has explained already.
var errReported = errors.New("reported above")

// exit prints a command's error and chooses the exit code.
func (e *environment) exit(ctx context.Context, command *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	code := exitError
	if coded, ok := errors.AsType[codedError](err); ok {
		code = coded.code
	} else if _, ok := errors.AsType[app.UsageError](err); ok {
		code = exitUsage
	} else if ctx.Err() != nil {
		code, err = exitInterrupted, errors.New("interrupted")
	} else if !e.parsed {
		code = exitUsage
	}
	if !errors.Is(err, errReported) {
		e.printError(strings.ReplaceAll(command.CommandPath(), " ", ": ")+": ", err)
	}
	if code == exitUsage && !e.parsed {
		e.log.Notef("See '%s --help'.", command.CommandPath())
	}
	return code
}

func (e *environment) printError(prefix string, err error) {
	for line := range strings.SplitSeq(prefix+strings.TrimSpace(e.secrets.Message(err.Error())), "\n") {
		e.log.Notef("%s", strings.ReplaceAll(line, "\t", "  "))
	}
}
