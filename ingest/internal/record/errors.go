package record

import (
	"errors"
	"fmt"
)

// The kinds of error that package ingest exports, and explains.
var (
	ErrUnknownFormat = errors.New("no known format")
	ErrNoMeasurement = errors.New("no measurement")
	ErrCompanion     = fmt.Errorf("%w", ErrNoMeasurement)
	ErrNeedsOption   = errors.New("an option is needed")
)

// OptionErrorf makes an error whose way out is an option.
func OptionErrorf(format string, args ...any) error {
	return optionError{fmt.Errorf(format, args...)}
}

type optionError struct{ error }

func (e optionError) Unwrap() []error { return []error{e.error, ErrNeedsOption} }

// A LineError is damage at a line of the input.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// AtLine returns err as a LineError.
func AtLine(line int, err error) error {
	return &LineError{Line: line, Err: err}
}
