package ingest

import (
	"slices"
	"time"

	"perfdb/ingest/internal/record"
	"perfdb/internal/misread"
	"perfdb/internal/setup"
	"perfdb/schema"
)

// This file gives a file's runs as they are without the options. That is a second copy of every
// row, which few imports look at, so it is made from the first copy when it is asked for.

func init() {
	misread.PutOffPlain = func(options any) { options.(*Options).putsOffPlain = true }
}

// A plainMaker takes the options out of a file's runs again.
type plainMaker struct {
	*Plain
	name  string
	place place
	runs  []completedRun // none if there are no options
}

type completedRun struct {
	*record.Run
	guess time.Time
	undos []record.Undo // of each row
}

// completeRecorded is complete for a run that gets its place in the file's plain reading.
func (s *source) completeRecorded(run *record.Run, guess time.Time, maker *plainMaker) {
	if !s.settings.Fills() {
		s.complete(run, guess, nil)
		maker.Runs = append(maker.Runs, run.Rows)
		maker.ByPath = append(maker.ByPath, run.Rows)
		return
	}
	undos := make([]record.Undo, len(run.Rows))
	s.complete(run, guess, undos)
	maker.runs = append(maker.runs, completedRun{run, guess, undos})
	maker.Runs = append(maker.Runs, nil)
	maker.ByPath = append(maker.ByPath, nil)
}

// load fills the plain reading of one run.
func (m *plainMaker) load(run int) {
	m.Runs[run] = m.without(m.runs[run], nil)
	m.ByPath[run] = m.Runs[run]
	if m.place.fromPath != nil {
		m.ByPath[run] = m.without(m.runs[run], m.place.fromPath)
	}
}

// without completes a run anew, with no option but what is given from its path.
func (m *plainMaker) without(run completedRun, fromPath setup.Corrections) []schema.Result {
	copied := *run.Run
	copied.Rows = slices.Clone(run.Rows)
	for i := range copied.Rows {
		run.undos[i].Apply(&copied.Rows[i])
	}
	bare := (&settings{}).newSource(record.Input{Name: m.name})
	bare.place = place{sourcePath: m.place.sourcePath, folders: m.place.folders, fromPath: fromPath}
	bare.complete(&copied, run.guess, nil)
	return copied.Rows
}
