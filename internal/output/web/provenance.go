package web

import (
	"slices"

	"perfdb/internal/output/render"
	"perfdb/internal/plan/spec"
	"perfdb/schema"
)

const (
	mostDescribedSetups = 12
	mostListedRuns      = 50
)

// resultsSection has the rows of one run, or a line for each of several.
func (r *report) resultsSection() *section {
	if len(r.runs) == 1 {
		r.warnOfRun("", r.runs[0])
		return &section{ID: "results", Title: "Results", Folds: []fold{{
			Title: render.Count(len(r.runs[0]), "row"), Open: len(r.runs[0]) <= shortTable,
			Blocks: blocks(func(o *render.Output) { o.Points(r.runs[0]) }),
		}}}
	}
	return r.runsSection()
}

func (r *report) warnOfRun(prefix string, run []schema.Result) {
	if run[0].RunStatus == schema.RunInterrupted {
		r.warn(prefix + "the run was interrupted, so points are missing")
	}
	for _, warning := range first(render.PointWarnings(run), 20) {
		r.warn(prefix + warning)
	}
}

func (r *report) runsSection() *section {
	newest := slices.Clone(r.runs[max(0, len(r.runs)-mostListedRuns):])
	slices.Reverse(newest)
	table := blocks(func(o *render.Output) { o.Runs(newest) })
	table[0].LeftOut = len(r.runs) - len(newest)
	for _, run := range newest {
		table[0].Links = append(table[0].Links, r.runLink(run[0].RunID))
	}
	return &section{ID: "runs", Title: "Runs", Folds: []fold{
		{Title: render.Count(len(r.runs), "run"), Detail: "newest first", Open: len(r.runs) <= shortTable, Blocks: table},
	}}
}

func (r *report) provenanceSection() *section {
	s := &section{ID: "provenance", Title: "Provenance"}
	for _, setup := range first(r.current(), mostDescribedSetups) {
		run := setup.newest()
		if r.comparison == nil && len(r.runs) > 1 { // a comparison passes these on itself
			r.warnOfRun(setup.label+": ", run)
		}
		s.Folds = append(s.Folds, fold{
			Title: setup.label, Detail: dotted(about(setup), render.Count(len(setup.runs), "run")), Open: len(r.setups) == 1,
			Blocks: blocks(func(o *render.Output) { writeProvenance(o, setup, len(r.runs) > 1) }),
		})
	}
	s.noteLeftOut(len(s.Folds), len(r.setups), "setups")
	return s
}

func writeProvenance(o *render.Output, s *setup, withResults bool) {
	run := s.newest()
	o.Setup(run[0])
	switch repeat := spec.RepeatCommand(run); {
	case repeat == "":
		o.Line(render.Faint, "The run does not say what load it offered.")
	case run[0].Source == schema.SourcePerfdb:
		o.Line(render.Plain, "To repeat it:")
		o.Code("sh", repeat)
	default:
		o.Line(render.Plain, "The results are from "+run[0].Source+". This offers the same nominal lengths and load:")
		o.Code("sh", repeat)
	}
	if withResults {
		o.Line(render.Plain, "Its results:")
		o.Points(first(run, 60))
		if len(run) > 60 {
			o.Line(render.Faint, "perfdb show prints all "+render.Count(len(run), "row")+".")
		}
	}
	if len(s.runs) > 1 {
		var ids []string
		for _, run := range slices.Backward(s.runs) {
			ids = append(ids, run[0].RunID)
		}
		o.Line(render.Faint, "Run ids, newest first: "+render.JoinKnown(", ", ids...))
	}
}
