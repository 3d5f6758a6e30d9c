package report

import (
	"slices"

	"perfdb/internal/judge"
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
	return &section{ID: "results", Title: "Results", doubts: runDoubts(run), Folds: []fold{
		{Title: view.Count(len(run), "row"), Open: len(run) <= shortTable, Blocks: blocks(view.Points(run))},
	}}
}

func runDoubts(run []schema.Result) []judge.Doubt {
	var doubts []judge.Doubt
	if run[0].RunStatus == schema.RunInterrupted {
		doubts = append(doubts, judge.Doubt{Rank: judge.Serious, Text: "the run was interrupted, so points are missing"})
	}
	for i := range run {
		var place judge.Place
		if len(run) > 1 {
			place.Point = run[i].Label()
		}
		doubts = append(doubts, judge.StoredDoubts(&run[i], place)...)
	}
	return doubts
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
			for _, doubt := range slices.Concat(setup.answerDoubts(), runDoubts(setup.newest())) {
				s.doubts = append(s.doubts, doubt.Of(setup.label))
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
