package store

import (
	"maps"
	"slices"
	"time"

	"perfdb/schema"
)

// Fill is Edit for what a program adds by itself. Its versions rank just above those that they replace,
// so they undo no later correction or removal from elsewhere. sources has the runs, each with the
// updated_at of another run that it takes corrections from, or else the zero time.
func (w *Warehouse) Fill(sources map[string]time.Time, fill func(*schema.Result)) error {
	ranks := map[string]time.Time{}
	return w.Edit(slices.Sorted(maps.Keys(sources)), func(row *schema.Result) error {
		if _, known := ranks[row.RunID]; !known {
			below, err := w.belowFill(row.RunID, sources[row.RunID])
			if err != nil {
				return err
			}
			ranks[row.RunID] = below.Add(time.Microsecond)
		}
		fill(row)
		row.UpdatedAt = ranks[row.RunID]
		return nil
	})
}

// belowFill returns the time of the last change that a fill has seen.
func (w *Warehouse) belowFill(runID string, source time.Time) (time.Time, error) {
	version, err := w.versionOf(runID)
	switch {
	case err != nil:
		return time.Time{}, err
	case source.After(version.original().UpdatedAt):
		return source, nil
	case !version.IsImport():
		return version.original().UpdatedAt, nil
	}
	rows, err := w.Results(runID)
	if err != nil {
		return time.Time{}, err
	}
	return rows[0].UpdatedAt, nil
}
