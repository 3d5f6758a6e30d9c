package judge

import (
	"maps"
	"slices"
	"strings"

	"perfdb/internal/judge/fidelity"
	"perfdb/schema"
)

// mostProbedRuns is how many runs stand for one side's answers. Each costs a file of token rows.
const mostProbedRuns = 3

// Probes holds the token rows of some runs. A question that needs others gets a
// verdict without them; its caller adds what Missing names, and asks again.
// The zero value is ready, and nil never has any.
type Probes struct {
	rows    map[string][]schema.Probe
	missing []string
	known   map[string]fidelity.Result // by the ids of both sides, and of a launch that is held alone
}

// Add takes all the rows of a run, which may be none.
func (p *Probes) Add(runID string, rows []schema.Probe) {
	if p.rows == nil {
		p.rows = map[string][]schema.Probe{}
	}
	p.rows[runID] = rows
	p.missing = slices.DeleteFunc(p.missing, func(id string) bool { return id == runID })
}

// Missing returns the runs that were asked for and have not been added.
func (p *Probes) Missing() []string { return slices.Clone(p.missing) }

// has reports whether the rows of all the runs are there, and asks for those that are not.
func (p *Probes) has(runs ...ProbedRun) bool {
	if p == nil {
		return false
	}
	hasAll := true
	for _, r := range runs {
		if _, added := p.rows[r.RunID]; !added {
			p.missing = appendNew(p.missing, r.RunID)
			hasAll = false
		}
	}
	return hasAll
}

// compare needs a run on each side.
func (p *Probes) compare(reference, candidate []ProbedRun) fidelity.Result {
	if !p.has(slices.Concat(reference, candidate)...) {
		return fidelity.Result{Verdict: fidelity.Unknown, Reason: "their probes were not read"}
	}
	return p.compareOnce(reference, probedIDs(candidate), func() fidelity.Side { return p.side(candidate) })
}

// compareLaunches gives a verdict on each launch of a run that has its rows stored.
func (p *Probes) compareLaunches(reference []ProbedRun, candidate ProbedRun) []fidelity.Result {
	var results []fidelity.Result
	for _, launch := range fidelity.SplitLaunches(p.rows[candidate.RunID]) {
		results = append(results, p.compareOnce(reference, candidate.RunID+"/"+launch[0].LaunchID, func() fidelity.Side {
			return fidelity.Side{Answers: candidate.Launches, Probes: launch}
		}))
	}
	return results
}

func (p *Probes) compareOnce(reference []ProbedRun, name string, candidate func() fidelity.Side) fidelity.Result {
	key := probedIDs(reference) + "/" + name
	result, known := p.known[key]
	if !known {
		result = fidelity.Compare(p.side(reference), candidate())
		if p.known == nil {
			p.known = map[string]fidelity.Result{}
		}
		p.known[key] = result
	}
	return result
}

func (p *Probes) side(runs []ProbedRun) fidelity.Side {
	var side fidelity.Side
	for _, r := range runs {
		side.Answers = append(side.Answers, r.Launches...)
		side.Probes = append(side.Probes, p.rows[r.RunID]...)
	}
	return side
}

// alike returns the first run with those of the others that answer the same. One
// that had shifted would pass for noise, and so hide the next shift.
func (p *Probes) alike(runs []ProbedRun) []ProbedRun {
	kept := []ProbedRun{runs[0]}
	if !p.has(runs...) {
		return runs
	}
	for _, other := range runs[1:] {
		if p.compare(runs[:1], []ProbedRun{other}).Verdict == fidelity.Same {
			kept = append(kept, other)
		}
	}
	return kept
}

func probedIDs(runs []ProbedRun) string {
	var ids []string
	for _, r := range runs {
		ids = append(ids, r.RunID)
	}
	return strings.Join(ids, " ")
}

// Keep forgets the token rows of all runs but one, since a search has hundreds.
func (p *Probes) Keep(runID string) {
	maps.DeleteFunc(p.rows, func(id string, _ []schema.Probe) bool { return id != runID })
}
