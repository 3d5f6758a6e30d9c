package tuner

import (
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/setup"
	"perfdb/schema"
)

// doubt adds what the launches say against the result, beside what the comparison does.
func (r *Result) doubt(h history) {
	p := r.Problem
	for _, launch := range h.at(schema.StageFinal).failed() {
		if !launch.Setup.is(p.Reference()) && p.Size() > 2 {
			r.warnf("%s was the best of the search, but cannot win: in a final launch it failed (%s)",
				launch.Rows[0].Name, launch.Failure)
		}
	}
	own := h.of(p.Reference())
	if failed := own.failed(); len(failed) > 0 && len(own.served()) > 0 {
		r.warnf("the reference failed in %d of its %d launches (%s)", len(failed), len(own), failed[0].Failure)
	}
	finals := h.at(schema.StageFinal).served()
	if r.Compare != "" && len(finals.of(p.Reference()))+len(finals.of(r.Challenger.Setup)) > 2*len(p.counted(h)) {
		r.Notes = append(r.Notes, "some final launches do not count for the gain: "+
			"they were not made in turn, or newer ones took their place")
	}
	if unseen := p.unseenFlags(h); len(unseen) > 0 {
		r.warnf("the server's config was the same at several values of %s: either that has no effect, "+
			"or it is set where perfdb cannot see, as in a file", strings.Join(unseen, ", "))
	}
	for _, flag := range p.Flags {
		hasEffect := slices.ContainsFunc(r.Effects, func(e Effect) bool { return e.Flag == flag.Name })
		if len(r.Effects) > 0 && len(flag.Values) > 1 && !hasEffect {
			r.Notes = append(r.Notes,
				"the effect of "+flag.Name+" is unknown: its other values fail with the winner, or were not tried")
		}
	}
	if r.Winner != nil && strings.Contains(r.Winner.Command, "${SECRET_1}") {
		r.Notes = append(r.Notes, "the command has ${SECRET_1} and so on where --start had secrets")
	}
}

// warnf adds a doubt about the choice of the winner, which is always serious.
func (r *Result) warnf(format string, args ...any) {
	r.Warnf(judge.Serious, format, args...)
}

// unseenFlags returns the flags that differ between two launches of one config.
func (p Problem) unseenFlags(h history) []string {
	var names []string
	served := h.served()
	for f, flag := range p.Flags {
		hasTwin := func(a Launch) bool {
			return slices.ContainsFunc(served, func(b Launch) bool {
				return a.Setup[f] < b.Setup[f] && setup.SameConfig(a.Rows[0].Setup, b.Rows[0].Setup)
			})
		}
		if slices.ContainsFunc(served, hasTwin) {
			names = append(names, "{"+flag.Name+"}")
		}
	}
	return names
}
