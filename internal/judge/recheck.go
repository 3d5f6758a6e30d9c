package judge

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/stat/combin"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// A Recheck is a row judged again on a part of its launches, with another
// verdict. A mean hides one bad launch twice over: it dilutes the loss, and the
// launch passes for noise.
type Recheck struct {
	Row
	Kind   string   `json:"kind"`    // newest_run or without_strays
	RunIDs []string `json:"run_ids"` // the newest run, or those of the strays

	of      int     // the position of its row in the comparison
	choices float64 // the ways in which as many launches could have been set aside
}

// Values of Recheck.Kind.
const (
	NewestRun     = "newest_run"     // the candidate's newest run alone
	WithoutStrays = "without_strays" // without launches that are faulty, or far from the rest of their side
)

// recheckAlpha is what each kind of recheck, over all rows, may add to the chance of a false finding.
const recheckAlpha = 0.005

// sorted is the launches of one side at one point.
type sorted struct{ usual, strays []group }

// sortLaunches sets apart the faulty launches and the strays. A side always keeps one.
func sortLaunches(reference, candidate []group, m measure, noise stats.Noise) (a, b sorted) {
	least := max(noise.Assumed, noise.Given, noise.OfUnsteadiness(), noise.History.SD())
	far := stats.Strays([][]float64{gainsOf(reference, m), gainsOf(candidate, m)}, least)
	split := func(launches []group, far []bool) sorted {
		var s sorted
		for i, launch := range launches {
			if far[i] || slices.ContainsFunc(launch.rows, faulty) {
				s.strays = append(s.strays, launch)
			} else {
				s.usual = append(s.usual, launch)
			}
		}
		if len(s.usual) == 0 {
			return sorted{usual: launches}
		}
		return s
	}
	return split(reference, far[0]), split(candidate, far[1])
}

func gainsOf(launches []group, m measure) []float64 {
	gains := logs(averages(launches))
	for i := range gains {
		gains[i] = m.gain(gains[i])
	}
	return gains
}

// addRechecks prepares the rechecks of the row that is added next.
func (c *comparer) addRechecks(row Row, reference, candidate []group, noise stats.Noise) {
	m := row.measure
	if len(reference) == 1 && len(row.pair.candidate.rows) == 1 {
		return
	}
	a, b := sortLaunches(reference, candidate, m, noise)
	strays := slices.Concat(a.strays, b.strays)
	choices := combin.GeneralizedBinomial(float64(len(reference)+len(candidate)), float64(len(strays)))
	add := func(kind string, runIDs []string, launches []group, noise stats.Noise) {
		recheck := Recheck{Row: row, Kind: kind, RunIDs: runIDs, of: len(c.Rows), choices: choices}
		recheck.Estimate = Estimate{Metric: m.Name, Reference: center(a.usual), Candidate: center(launches), measure: m}
		recheck.setChange(stats.Compare(sampleOf(a.usual), sampleOf(launches), noise))
		c.Rechecks = append(c.Rechecks, recheck)
	}

	// Of two launches that disagree, only others can tell which is the stray.
	if len(strays) > 0 && len(a.usual)+len(b.usual)+noise.History.DF > 2 {
		add(WithoutStrays, runIDsOf(strays), b.usual, noise)
	}
	c.doubtStrays(row, c.reference, a.strays)
	c.doubtStrays(row, c.candidate, b.strays)

	newestID := row.pair.candidate.newestRunID()
	tonight := row.pair.candidate.tonight()
	ofNewest := func(launch group) bool { return slices.Contains(tonight.rows, launch.rows[len(launch.rows)-1]) }
	suspects := slices.DeleteFunc(slices.Clone(b.strays), func(launch group) bool {
		return !ofNewest(launch) || m.direction(average(launch.values)-*center(b.usual)) == Better
	})
	if len(suspects) == 0 && len(tonight.rows) < len(row.pair.candidate.rows) {
		suspects = tonight.launches(m)
	}
	if len(suspects) > 0 && m.direction(*center(suspects)-*center(a.usual)) == Worse {
		earlier := slices.DeleteFunc(slices.Clone(b.usual), ofNewest)
		noise.History = noise.History.Plus(stats.SpreadOf(gainsOf(earlier, m)))
		add(NewestRun, []string{newestID}, suspects, noise)
	}
}

func (c *comparer) doubtStrays(row Row, side *Side, strays []group) {
	for _, id := range runIDsOf(strays) {
		c.doubts.addf(row.Metric+" at "+row.Label(),
			"%s: a launch of run %s had failures or stands far from the others, and counts in the mean", side.Ref, id)
	}
}

// recheckFailures holds the failed requests of the newest run against those of
// the reference's sound rows, if most are, so that no other run hides them.
func (c *comparer) recheckFailures(row Row, p pair) {
	rows := slices.Clone(p.reference.rows)
	if sound := slices.DeleteFunc(slices.Clone(rows), faulty); 2*len(sound) > len(rows) {
		rows = sound
	}
	for _, s := range shortfalls {
		before, after := s.tally(rows), s.tally(p.candidate.tonight().rows)
		if s.exceeds(after, before) {
			row.Estimate = s.change(p, before, after)
			c.Rechecks = append(c.Rechecks, Recheck{Row: row, Kind: NewestRun, RunIDs: []string{p.candidate.newestRunID()}})
			return
		}
	}
}

// decideRechecks keeps those that find what their rows did not.
func (c *Comparison) decideRechecks() {
	tests := 0.0
	for _, row := range c.Rows {
		if row.change != nil {
			tests++
		}
	}
	found := []Recheck{}
	for _, recheck := range c.Rechecks {
		if recheck.change != nil {
			// Launches that were kept for agreeing with each other understate the noise.
			if !recheck.change.Matters() || recheck.change.CautiousP()*recheck.choices*tests > recheckAlpha {
				continue
			}
			recheck.Verdict = recheck.measure.direction(recheck.change.Diff)
			if recheck.Verdict == c.Rows[recheck.of].Verdict || repeats(recheck, found) {
				continue
			}
		}
		found = append(found, recheck)
	}
	c.Rechecks = found
}

// repeats reports whether the row's other recheck has found the same.
func repeats(recheck Recheck, found []Recheck) bool {
	if len(found) == 0 {
		return false
	}
	last := found[len(found)-1]
	return last.change != nil && last.of == recheck.of && last.Verdict == recheck.Verdict
}

// Where says which launches the recheck is about, as "in its newest run, 3fa9c1d2…".
func (r Recheck) Where() string {
	if r.Kind == NewestRun {
		return "in its newest run, " + r.RunIDs[0]
	}
	return "without the stray launches of " + some(r.RunIDs)
}

// Finding says what the recheck found, as "-50.0% output throughput".
func (r Recheck) Finding() string {
	if r.change == nil {
		return r.Reason
	}
	return r.phrase()
}

func (p point) newestRunID() string { return p.rows[len(p.rows)-1].RunID }

// newestRun returns the point as the newest run that has it measured it.
func (p point) newestRun() point {
	id := p.newestRunID()
	first := slices.IndexFunc(p.rows, func(row *schema.Result) bool { return row.RunID == id })
	return point{Workload: p.Workload, rows: p.rows[first:]}
}

// crashes says how a candidate's launches fail at a point that some of them
// served. One failure that a later run made good is no finding.
func crashes(candidate point) (reason string, found bool) {
	failed := func(row *schema.Result) bool { return row.Status == schema.StatusFailed }
	launches := groupBy(candidate.rows, launchKey)
	crashed := 0
	for _, rows := range launches {
		if slices.ContainsFunc(rows, failed) {
			crashed++
		}
	}
	if !slices.ContainsFunc(candidate.newestRun().rows, failed) && 2*crashed <= len(launches) {
		return "", false
	}
	return fmt.Sprintf("failed in %d of its %s", crashed, english.Plural(len(launches), "launch", "launches")), true
}
