package ingest

import (
	"cmp"
	"fmt"
	"time"

	"perfdb/ingest/internal/record"
	"perfdb/internal/misread"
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
	maker := &plainMaker{Plain: cmp.Or(file.Plain, &Plain{}), name: s.Name, place: s.place}
	first := map[string]*record.Run{}
	file.Runs = make([]schema.Bundle, 0, len(runs))
	for i, run := range runs {
		runID := run.Rows[0].RunID
		if first[runID] != nil {
			s.Notef("a result occurs more than once, and counts once")
		} else {
			first[runID] = run
			// Without dates, the later of a file's runs is the newer.
			guess := s.modified.Add(time.Duration(i+1-len(runs)) * time.Microsecond)
			s.completeRecorded(run, guess, maker)
			maker.OwnID = append(maker.OwnID, hasOwnID[runID])
			file.Runs = append(file.Runs, schema.Bundle{Results: run.Rows, Requests: run.Requests})
		}
		kept := first[runID].Rows
		for j := range min(len(run.Rows), len(kept)) {
			file.rows = append(file.rows, placedRow{&kept[j], run.Positions[j]})
		}
	}
	if file.Plain != nil && s.settings.putsOffPlain {
		misread.LoadWith(&file.Plain.File, maker.load)
	} else if file.Plain != nil {
		for run := range maker.runs {
			maker.load(run)
		}
	}
	file.Notes = s.Notes
	return file
}
