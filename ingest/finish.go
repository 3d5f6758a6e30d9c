package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// finish gives the draft's runs their ids, and then what the options add.
func (d *draft) finish() File {
	file := File{Path: d.shownPath(), Format: d.format, Err: d.err}
	if d.err == nil && len(d.runs) == 0 {
		file.Err = fmt.Errorf("%w: %s", ErrNoMeasurement, cmp.Or(d.nothing, "it is "+d.format+" without a result"))
	}
	if file.Err != nil {
		return file
	}
	var runs []*run
	for _, r := range d.runs {
		runs = append(runs, d.identify(r)...)
	}
	first := map[string]*run{}
	for i, r := range runs {
		kept, repeated := first[r.rows[0].RunID]
		if repeated {
			d.notef("a result occurs more than once, and counts once")
		} else {
			kept, first[r.rows[0].RunID] = r, r
			// Without dates, the later of a file's runs is the newer.
			d.complete(r, d.modified.Add(time.Duration(i+1-len(runs))*time.Microsecond))
			file.Runs = append(file.Runs, schema.Bundle{Results: r.rows, Requests: r.requests})
		}
		for j := range min(len(r.rows), len(kept.rows)) {
			file.rows = append(file.rows, placedRow{&kept.rows[j], r.positions[j]})
		}
	}
	file.Notes = d.notes
	return file
}

// identify sets a run's id, and numbers its points. The id is a chain over the
// rows, so a run that was stored when it was shorter is found, and split off.
func (d *draft) identify(r *run) []*run {
	if !r.numbered {
		for i := range r.rows {
			r.rows[i].Point = i
		}
	}
	hashes := make([]string, len(r.rows))
	for i := range r.rows {
		secret.RedactRow(&r.rows[i])
		if r.rows[i].RunID == "" {
			hashes[i] = hashRow(&r.rows[i])
		}
	}
	if r.rows[0].RunID != "" {
		return []*run{r}
	}
	var parts []*run
	for from := 0; from < len(hashes); {
		runID, length := d.longestStored(hashes[from:])
		parts = append(parts, r.part(from, from+length, runID))
		from += length
	}
	if len(parts) > 1 {
		d.notef("its first points were stored before; those added since are a run of their own")
	}
	return parts
}

// longestStored returns the id of the longest start of rows that is a stored
// run, or else that of them all.
func (d *draft) longestStored(hashes []string) (runID string, length int) {
	chain := ""
	for i, hash := range hashes {
		chain = schema.HashID(chain, hash)
		if len(hashes) > 1 && d.Stored != nil && d.Stored(chain) {
			runID, length = chain, i+1
		}
	}
	if length == 0 {
		return chain, len(hashes)
	}
	return runID, length
}

func (r *run) part(from, to int, runID string) *run {
	part := &run{rows: r.rows[from:to:to], positions: r.positions[from:to:to], requests: r.requests}
	if to-from < len(r.rows) {
		part.requests = slices.DeleteFunc(slices.Clone(r.requests), func(request schema.Request) bool {
			return request.Point < from || request.Point >= to
		})
	}
	for i := range part.rows {
		part.rows[i].RunID = runID
	}
	for i := range part.requests {
		part.requests[i].RunID = runID
	}
	return part
}

// hashRow leaves out NULLs, so that a new column changes no id, and perfdb's
// own words about a row.
func hashRow(row *schema.Result) string {
	values := map[string]any{}
	for _, column := range schema.Results.Columns {
		if value := column.Get(row); value != nil && column.Name != "warnings" && column.Name != "origins" && column.Name != "point" {
			values[column.Name] = value
		}
	}
	return schema.HashID(values)
}
