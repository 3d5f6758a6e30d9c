package web

import (
	"slices"

	"perfdb/internal/output/view"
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
			Title: view.Count(len(r.runs[0]), "row"), Open: len(r.runs[0]) <= shortTable,
			Blocks: blocks(view.Points(r.runs[0])),
		}}}
	}
	return r.runsSection()
}

func (r *report) warnOfRun(prefix string, run []schema.Result) {
	if run[0].RunStatus == schema.RunInterrupted {
		r.warn(prefix + "the run was interrupted, so points are missing")
	}
	for _, warning := range first(view.PointWarnings(run), 20) {
		r.warn(prefix + warning)
	}
}

func (r *report) runsSection() *section {
	newest := slices.Clone(r.runs[max(0, len(r.runs)-mostListedRuns):])
	slices.Reverse(newest)
	table := []block{tableBlock(view.Runs(newest))}
	table[0].LeftOut = len(r.runs) - len(newest)
	for _, run := range newest {
		table[0].Links = append(table[0].Links, r.runLink(run[0].RunID))
	}
	return &section{ID: "runs", Title: "Runs", Folds: []fold{
		{Title: view.Count(len(r.runs), "run"), Detail: "newest first", Open: len(r.runs) <= shortTable, Blocks: table},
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
			Title: setup.label, Detail: dotted(about(setup), view.Count(len(setup.runs), "run")), Open: len(r.setups) == 1,
			Blocks: blocks(provenance(setup, len(r.runs) > 1)),
		})
	}
	s.noteLeftOut(len(s.Folds), len(r.setups), "setups")
	return s
}

func provenance(s *setup, withResults bool) view.Blocks {
	run := s.newest()
	out := view.Setup(run[0])
	switch repeat := spec.RepeatCommand(run); {
	case repeat == "":
		out.Line(view.Faint, "The run does not say what load it offered.")
	case run[0].Source == schema.SourcePerfdb:
		out.Line(view.Plain, "To repeat it:")
		out.Code("sh", repeat)
	default:
		out.Line(view.Plain, "The results are from "+run[0].Source+". This offers the same nominal lengths and load:")
		out.Code("sh", repeat)
	}
	if withResults {
		out.Line(view.Plain, "Its results:")
		out.Add(view.Points(first(run, 60))...)
		if len(run) > 60 {
			out.Line(view.Faint, "perfdb show prints all "+view.Count(len(run), "row")+".")
		}
	}
	if len(s.runs) > 1 {
		var ids []string
		for _, run := range slices.Backward(s.runs) {
			ids = append(ids, run[0].RunID)
		}
		out.Line(view.Faint, "Run ids, newest first: "+view.JoinKnown(", ", ids...))
	}
	return out
}
