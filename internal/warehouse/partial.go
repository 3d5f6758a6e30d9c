package warehouse

import (
	"fmt"

	"perfdb/internal/text/shell"
)

// A PartialError says that an answer needs runs which a pull has left on a remote.
type PartialError struct {
	Problem string
	URL     string
	Ref     string // selects those runs there; empty where the next pull must bring all, or may be of any REF
}

func (e PartialError) Error() string {
	command := "perfdb pull " + shell.Quote(e.URL)
	if e.Ref != "" {
		command += " " + shell.Quote(e.Ref)
	}
	return fmt.Sprintf("%s; to mend that, run: %s", e.Problem, command)
}
