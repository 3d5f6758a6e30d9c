package tuner

import (
	"fmt"
	"slices"

	"perfdb/internal/judge"
	"perfdb/schema"
)

// barLessWork fails the launches that did less work than the reference, since that poses as speed.
func (p Problem) barLessWork(h history) {
	first := slices.IndexFunc(h, func(l Launch) bool {
		return l.Setup.is(p.Reference()) && l.Rows[0].Status == schema.StatusOK
	})
	if first < 0 {
		return
	}
	for i, launch := range h {
		if launch.Setup.is(p.Reference()) || launch.Failure != "" {
			continue
		}
		h[i].Failure = judge.LessWork(h[first].Rows, launch.Rows)
	}
}

// obstacle says that the reference skips rows of a trace that another setup serves, or returns "".
// No number of launches could then give a gain.
func (p Problem) obstacle(h history) string {
	useful := p.useful(h)
	reference := useful.of(p.Reference())
	if len(reference) == 0 {
		return ""
	}
	for _, launch := range useful {
		if reason := judge.SkipsMore(launch.Rows, reference[0].Rows); reason != "" {
			return fmt.Sprintf("the reference, %s, %s for %s", p.Label(p.Reference()), reason, p.Label(launch.Setup))
		}
	}
	return ""
}
