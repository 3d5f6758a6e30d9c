package ingest

import (
	"cmp"
	"fmt"
	"time"

	"perfdb/ingest/internal/record"
	"perfdb/schema"
)

// finish gives the source's runs their ids, and then what the options add.
func (s *source) finish() File {
	file := File{Path: s.ShownPath(), Format: s.Format, Modified: s.modified, Err: s.Err}
	if s.Err == nil && len(s.Runs) == 0 {
		file.Err = cmp.Or(s.Nothing, fmt.Errorf("%w: it is %s without a result", ErrNoMeasurement, s.Format))
	}
	if file.Err != nil {
		return file
	}
	var runs []*record.Run
	for _, run := range s.Runs {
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
			s.complete(run, s.modified.Add(time.Duration(i+1-len(runs))*time.Microsecond))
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
