package store

import (
	"errors"
	"io/fs"

	"perfdb/schema"
)

// Results reads a stored run's results without a query engine.
func (w *Warehouse) Results(runID string) ([]schema.Result, error) {
	if err := checkRunID(runID); err != nil {
		return nil, err
	}
	return readRows(schema.Results, runFile(w.dir, results, runID))
}

// ScanRequests calls visit with a stored run's requests, a batch at a time.
func (w *Warehouse) ScanRequests(runID string, visit func(rows ...schema.Request) error) error {
	return scanDetails(w, schema.Requests, runID, visit)
}

// ScanSamples calls visit with a stored run's samples, a batch at a time.
func (w *Warehouse) ScanSamples(runID string, visit func(rows ...schema.Sample) error) error {
	return scanDetails(w, schema.Samples, runID, visit)
}

// ScanProbes calls visit with the rows of a stored run's fidelity probes, a batch at a time.
func (w *Warehouse) ScanProbes(runID string, visit func(rows ...schema.Probe) error) error {
	return scanDetails(w, schema.Probes, runID, visit)
}

// A run need not have a file in a detail table.
func scanDetails[T any](w *Warehouse, table schema.Table[T], runID string, visit func(rows ...T) error) error {
	if err := checkRunID(runID); err != nil {
		return err
	}
	path, found := w.find(table.Name, runID)
	if !found || w.StateOf(runID) != Stored {
		path = w.PathOf(table.Name, runID)
	}
	err := scanRows(table, path, visit)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
