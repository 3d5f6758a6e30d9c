package render

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestHelpFitsButKeepsItsExamples(t *testing.T) {
	const page = `Sends load to a server and stores a row for each point,
tagged with its setup.

Examples:
  perfdb run --name tuned --isl 128 --osl 2048    # the usual

Flags:
  --url URL   the server's URL; several take requests in turn
`
	const want = `Sends load to a server and stores a row
for each point, tagged with its setup.

Examples:
  perfdb run --name tuned --isl 128 --osl 2048    # the usual

Flags:
  --url URL   the server's URL; several
              take requests in turn
`
	if diff := cmp.Diff(want, atWidth(40, func(o *Output) { o.Help(page) })); diff != "" {
		t.Error(diff)
	}
	if got := atWidth(0, func(o *Output) { o.Help(page) }); got != page {
		t.Errorf("in a pipe:\n%s", got)
	}
}
