package spelling

import (
	"errors"
	"fmt"
)

// ErrNeedsOption marks an input that can be read in several ways.
var ErrNeedsOption = errors.New("an option is needed")

// OptionErrorf makes an error whose way out is an option.
func OptionErrorf(format string, args ...any) error {
	return optionError{fmt.Errorf(format, args...)}
}

type optionError struct{ error }

func (e optionError) Unwrap() []error { return []error{e.error, ErrNeedsOption} }
