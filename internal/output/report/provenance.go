package report

import (
	"slices"

	"perfdb/internal/output/view"
	"perfdb/schema"
)

const (
	mostDescribedSetups = 12
	mostListedRuns      = 50
	mostListedRows      = 60
)

// resultsSection has the rows of one run, or a line for each of several.
func resultsSection(runs [][]schema.Result, runPath RunPath) *section {
	if len(runs) > 1 {
		return runsSection(runs, runPath)
	}
	run := runs[0]
	return &section{ID: "results", Title: "Results", warnings: runWarnings(run), Folds: []fold{
		{Title: view.Count(len(run), "row"), Open: len(run) <= shortTable, Blocks: blocks(view.Points(run))},
	}}
}

func runWarnings(run []schema.Result) []string {
	warnings := view.First(view.PointWarnings(run), 20)
	if run[0].RunStatus == schema.RunInterrupted {
		return slices.Insert(warnings, 0, "the run was interrupted, so points are missing")
	}
	return warnings
}

func runsSection(runs [][]schema.Result, runPath RunPath) *section {
	newest := slices.Clone(runs[max(0, len(runs)-mostListedRuns):])
	slices.Reverse(newest)
	list := blocks(view.Runs(newest))
	table := &list[0]
	table.LeftOut = len(runs) - len(newest)
	for _, run := range newest {
		table.Links = append(table.Links, runPath.link(run[0].RunID))
	}
	return &section{ID: "runs", Title: "Runs", Folds: []fold{
		{Title: view.Count(len(runs), "run"), Detail: "newest first", Open: len(runs) <= shortTable, Blocks: list},
	}}
}

func provenanceSection(setups setupList, specs Specs, severalRuns, compared bool) *section {
	s := &section{ID: "provenance", Title: "Provenance"}
	for _, setup := range view.First(setups.current(), mostDescribedSetups) {
		if severalRuns && !compared { // a comparison passes these on itself
			for _, warning := range runWarnings(setup.newest()) {
				s.warnings = append(s.warnings, setup.label+": "+warning)
			}
		}
		s.Folds = append(s.Folds, fold{
			Title:  setup.label,
			Detail: dotted(subjectOf(setup).text, view.Count(len(setup.runs), "run")),
			Open:   len(setups) == 1,
			Blocks: blocks(provenance(setup, specs, severalRuns)),
		})
	}
	s.noteLeftOut(len(s.Folds), len(setups), "setups")
	return s
}

func provenance(s *setup, specs Specs, withResults bool) view.Blocks {
	run := s.newest()
	out := view.Setup(run[0])
	repeat := specs.RepeatCommand(run)
	if repeat != "" && run[0].Source == schema.SourcePerfdb {
		out.Line(view.Plain, "To repeat it:")
	}
	out.Add(view.RepeatCommand(run[0], repeat)...)
	if withResults {
		out.Line(view.Plain, "Its results:")
		out.Add(view.Points(view.First(run, mostListedRows))...)
		if len(run) > mostListedRows {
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
