package warehouse

import (
	"fmt"

	"perfdb/internal/text/shell"
)

// A PartialError says that an answer needs runs which a pull has left on a remote.
type PartialError struct {
	Problem string
	URL     string // empty where it is not known
	Ref     string // of the pull that mends it; empty where that must bring all
}

func (e PartialError) Error() string {
	if e.URL == "" {
		return e.Problem
	}
	command := "perfdb pull " + shell.Quote(e.URL)
	if e.Ref != "" {
		command += " " + shell.Quote(e.Ref)
	}
	return fmt.Sprintf("%s; to mend that, run: %s", e.Problem, command)
}
