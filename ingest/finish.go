package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"perfdb/ingest/internal/record"
	"perfdb/internal/misread"
	"perfdb/internal/setup"
	"perfdb/schema"
)

// finish gives the source's runs their ids, and then what the options add.
func (s *source) finish() File {
	file := File{Path: s.ShownPath(), Format: s.Format, Modified: s.modified, Err: s.Err}
	if s.Err == nil && len(s.Runs) == 0 {
		file.Err = cmp.Or(s.Nothing, fmt.Errorf("%w: it is %s without a result", ErrNoMeasurement, s.Format))
	}
	if s.sourcePath != "" && (s.Err == nil || len(s.LeftOut) > 0) {
		names := append([]string{s.Name, record.Stem(s.Path)}, s.partNames...)
		plain := misread.File{Path: s.sourcePath, Names: names, Modified: s.modified, LeftOut: s.LeftOut}
		file.Plain = &Plain{File: plain}
	}
	if file.Err != nil {
		return file
	}
	s.readPatterns()
	file.PathErr = s.pathErr
	var runs []*record.Run
	hasOwnID := map[string]bool{}
	for _, run := range s.Runs {
		hasOwnID[run.Rows[0].RunID] = true
		parts := run.Identify(s.settings.Stored)
		if len(parts) > 1 {
			s.Notef("its first points were stored before; those added since are a run of their own")
		}
		runs = append(runs, parts...)
	}
	first := map[string]*record.Run{}
	for i, run := range runs {
		runID := run.Rows[0].RunID
		if first[runID] != nil {
			s.Notef("a result occurs more than once, and counts once")
		} else {
			first[runID] = run
			// Without dates, the later of a file's runs is the newer.
			guess := s.modified.Add(time.Duration(i+1-len(runs)) * time.Microsecond)
			if file.Plain != nil {
				plain := s.plain(run, guess, nil)
				byPath := plain
				if s.fromPath != nil {
					byPath = s.plain(run, guess, s.fromPath)
				}
				file.Plain.Runs = append(file.Plain.Runs, plain)
				file.Plain.ByPath = append(file.Plain.ByPath, byPath)
				file.Plain.OwnID = append(file.Plain.OwnID, hasOwnID[runID])
			}
			s.complete(run, guess)
			file.Runs = append(file.Runs, schema.Bundle{Results: run.Rows, Requests: run.Requests})
		}
		kept := first[runID].Rows
		for j := range min(len(run.Rows), len(kept)) {
			file.rows = append(file.rows, placedRow{&kept[j], run.Positions[j]})
		}
	}
	file.Notes = s.Notes
	return file
}

// plain completes a copy of a run without the options. Where there are none, the run itself will do.
func (s *source) plain(run *record.Run, guess time.Time, fromPath setup.Corrections) []schema.Result {
	if !s.settings.Fills() {
		return run.Rows
	}
	bare := (&settings{}).newSource(record.Input{Name: s.Name})
	bare.place = place{sourcePath: s.sourcePath, folders: s.folders, fromPath: fromPath}
	copied := *run
	copied.Rows = slices.Clone(run.Rows)
	bare.complete(&copied, guess)
	return copied.Rows
}
