package store

import "perfdb/schema"

// A detailTable is a table beside results, whatever the type of its rows.
type detailTable interface {
	name() string
	count(run *schema.Bundle) int64
	// write makes no file where the run has no rows.
	write(run *schema.Bundle, path string) error
	// concatenate joins those of the files that exist.
	concatenate(parts []string, path string) error
}

var detailTables = []detailTable{
	detail[schema.Request]{schema.Requests, func(run *schema.Bundle) []schema.Request { return run.Requests }},
	detail[schema.Sample]{schema.Samples, func(run *schema.Bundle) []schema.Sample { return run.Samples }},
	detail[schema.Probe]{schema.Probes, func(run *schema.Bundle) []schema.Probe { return run.Probes }},
}

func detailNames() []string {
	names := make([]string, len(detailTables))
	for i, table := range detailTables {
		names[i] = table.name()
	}
	return names
}

type detail[T any] struct {
	table  schema.Table[T]
	rowsOf func(*schema.Bundle) []T
}

func (d detail[T]) name() string { return d.table.Name }

func (d detail[T]) count(run *schema.Bundle) int64 { return int64(len(d.rowsOf(run))) }

func (d detail[T]) write(run *schema.Bundle, path string) error {
	return writeRows(d.table, path, d.rowsOf(run))
}

func (d detail[T]) concatenate(parts []string, path string) error {
	writer := newRowWriter(d.table, path)
	defer writer.abandon()
	for _, part := range parts {
		if !exists(part) {
			continue
		}
		if err := scanRows(d.table, part, writer.add); err != nil {
			return err
		}
	}
	return writer.finish()
}

// WasProbed reports whether a row's launch answered the fidelity probe, so that its run has a file of probes.
func WasProbed(row schema.Result) bool { return row.Answers != schema.Answers{} }

// admitDetails gives the rows their run, and takes the secrets out of what a server said.
func (w *Warehouse) admitDetails(runID string, run *schema.Bundle) {
	for i := range run.Requests {
		w.admitRequest(runID, &run.Requests[i])
	}
	for i := range run.Samples {
		run.Samples[i].RunID = runID
	}
	for i := range run.Probes {
		run.Probes[i].RunID = runID
		run.Probes[i].Error = w.withoutSecrets(run.Probes[i].Error)
	}
}

func (w *Warehouse) admitRequest(runID string, row *schema.Request) {
	row.RunID = runID
	row.Error = w.withoutSecrets(row.Error)
}

func (w *Warehouse) withoutSecrets(text string) string {
	if text == "" {
		return ""
	}
	return w.Secrets.Text(text)
}
