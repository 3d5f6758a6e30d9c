package judge

import (
	"fmt"
	"path"
	"slices"
	"strings"

	setups "perfdb/internal/setup"
	"perfdb/schema"
)

// A lineage is the runs from which one run's limits follow.
type lineage struct {
	series  runSeries
	subject run  // the checked run, or else the newest
	member  bool // the checked run is among the selected ones
	// namesakes are the other series of its name.
	namesakes []SeriesKey
}

// An OtherSetupError means that a REF has history, but none on the checked run's model and GPUs.
type OtherSetupError struct{ Problems []string }

func (e OtherSetupError) Error() string { return some(e.Problems) }

// A NewSeriesError is ErrNoHistory for a series whose name has history on other hardware.
type NewSeriesError struct {
	Series SeriesKey
	Others []SeriesKey
}

func (e NewSeriesError) Unwrap() error { return ErrNoHistory }

func (e NewSeriesError) Error() string {
	var others []string
	for _, key := range e.Others {
		others = append(others, key.String())
	}
	return fmt.Sprintf("%s is a new series, and is not held to the history of %s. "+
		"If the model or the GPUs were not meant to change, mend the job; "+
		"if only their spelling did, correct it with perfdb tag",
		e.Series, some(others))
}

// chooseLineage finds the subject's series in a selection, and says what it left out.
func chooseLineage(selection schema.Selection, options BaselineOptions, remarks *Remarks) (lineage, error) {
	runs, early := partition(options.scope().gatedRuns(selection), func(r run) bool { return !r[0].StartedAt.Before(options.Since) })
	since := "from before " + options.Since.Local().Format("2006-01-02 15:04 MST")
	remarks.noteLeftOut(selection.Ref, early, since)
	remarks.noteSuperseded(selection)
	if len(runs)+len(early) == 0 {
		return lineage{}, fmt.Errorf("%w: %s has no run", ErrNoHistory, selection.Ref)
	}
	if len(runs) == 0 {
		return lineage{}, fmt.Errorf("%w: %s has no run, after leaving out those %s", ErrNoHistory, selection.Ref, since)
	}
	p := lineage{subject: newestCounted(runs)}
	checking := len(options.Checked) > 0
	if checking {
		checked := run(options.Checked)
		if at := slices.IndexFunc(runs, checked.is); at >= 0 { // a later run may have corrected it
			checked = setups.Restate(checked, runs[at][0].Setup)
		}
		runs, p.member = runsBefore(runs, checked)
		runs = unified(append(runs, checked))
		p.subject = runs[len(runs)-1]
	}
	all := splitSeries(runs)
	own := slices.IndexFunc(all, func(s runSeries) bool { return slices.ContainsFunc(s.runs, p.subject.is) })
	p.series = all[own]
	others := slices.Concat(all[:own], all[own+1:])
	for _, other := range others {
		if other.key.Name == p.series.key.Name && !other.vague {
			p.namesakes = append(p.namesakes, other.key)
		}
	}
	if !p.series.vague {
		if err := p.borrow(others, checking); err != nil {
			return lineage{}, err
		}
	}
	if checking {
		p.series.runs = slices.DeleteFunc(p.series.runs, p.subject.is)
	} else if rest := len(runs) - len(p.series.runs); rest > 0 {
		remarks.notef("%s: the limits are for the newest run's series, %s, and leave out %s of others; "+
			"a filter such as name=%s,gpu=… chooses another", selection.Ref, p.series.key, count(rest, "run"), p.series.key.Name)
	}
	return p, nil
}

func (r run) is(other run) bool { return r.id() == other.id() }

// unified gives a checked run, which was read by itself, the ids that its config has among the others.
func unified(runs []run) []run {
	plain := make([][]schema.Result, len(runs))
	for i, r := range runs {
		plain[i] = r
	}
	setups.Unify(plain)
	for i, r := range plain {
		runs[i] = r
	}
	return runs
}

func newestCounted(runs []run) run {
	for _, r := range slices.Backward(runs) {
		if r.steering() != tagExclude {
			return r
		}
	}
	return runs[len(runs)-1]
}

// runsBefore returns the runs before a checked one that is among them. Any other
// run, and one without a date, is held to them all.
func runsBefore(runs []run, checked run) (earlier []run, member bool) {
	at := slices.IndexFunc(runs, checked.is)
	switch {
	case at < 0:
		return runs, false
	case checked[0].StartedAt.IsZero():
		return slices.Delete(runs, at, at+1), true
	}
	return runs[:at], true
}

// borrow gives a run that is alone under its name the history of other names, as for a pull
// request against main. A series of several runs takes only those that it has succeeded,
// as where a job was renamed, or each night has its own name and one was retried.
func (p *lineage) borrow(others []runSeries, checking bool) error {
	key := p.series.key
	// Another series of the name, or another setup of the sweep, is no history of this one.
	others = slices.DeleteFunc(others, func(s runSeries) bool {
		return s.key.Name == key.Name || sameSweep(s.key.Name, key.Name)
	})
	if len(p.series.runs) > 1 {
		first := p.series.runs[0]
		others = slices.DeleteFunc(others, func(s runSeries) bool {
			ended := compareRuns(s.newest(), first) < 0
			return !ended || !s.key.agrees(key) || !slices.ContainsFunc(s.runs, p.subject.sharesPoint)
		})
	}
	if len(others) == 0 {
		return nil
	}
	alike := slices.DeleteFunc(slices.Clone(others), func(s runSeries) bool { return !s.key.sameHardware(key) })
	if len(alike) == 0 {
		if checking && !p.member {
			return OtherSetupError{otherHardware(&others[0].newest()[0].Setup, &p.subject[0].Setup)}
		}
		return nil
	}
	alike = prefer(alike, func(r run) bool { return SeriesOf(&r[0]).agrees(key) })
	alike = prefer(alike, func(r run) bool { return setups.SameConfig(r[0].Setup, p.subject[0].Setup) })
	alike = prefer(alike, p.subject.sharesPoint)
	for _, s := range alike {
		if !s.key.sameHardware(alike[0].key) {
			return fmt.Errorf("run %s could belong with %s or with %s; narrow the REF, as with gpu=…",
				p.subject.id(), alike[0].key, s.key)
		}
		p.series.runs = append(p.series.runs, s.runs...)
	}
	slices.SortFunc(p.series.runs, compareRuns)
	return nil
}

func sameSweep(a, b string) bool {
	return path.Dir(a) != "." && path.Dir(a) == path.Dir(b) && isSweepValue(a) && isSweepValue(b)
}

func isSweepValue(name string) bool { return strings.Contains(path.Base(name), "=") }

// prefer keeps the series that have a wanted run, if any has.
func prefer(all []runSeries, wanted func(run) bool) []runSeries {
	kept := slices.DeleteFunc(slices.Clone(all), func(s runSeries) bool { return !slices.ContainsFunc(s.runs, wanted) })
	if len(kept) == 0 {
		return all
	}
	return kept
}

func (r run) sharesPoint(other run) bool {
	partners := matchPoints(scope{}.pointsOf(r), scope{}.pointsOf(other))
	return slices.ContainsFunc(partners, func(partner int) bool { return partner >= 0 })
}

func (r *Remarks) noteLeftOut(ref string, runs []run, reason string) {
	if len(runs) > 0 {
		r.notef("%s: left out %s %s: %s", ref, count(len(runs), "run"), reason, some(idsOf(runs)))
	}
}
