package record

import (
	"errors"
	"fmt"

	"perfdb/internal/text/spelling"
)

// The kinds of error that package ingest exports, and explains.
var (
	ErrUnknownFormat = errors.New("no known format")
	ErrNoMeasurement = errors.New("no measurement")
	ErrCompanion     = fmt.Errorf("%w", ErrNoMeasurement)
	ErrNeedsOption   = spelling.ErrNeedsOption
)

// OptionErrorf makes an error whose way out is an option.
func OptionErrorf(format string, args ...any) error {
	return spelling.OptionErrorf(format, args...)
}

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
