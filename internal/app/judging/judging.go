// Package judging reads the runs that a question needs, and asks package judge.
package judging

import (
	"context"
	"strings"

	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// A DamagedError stops a gate, since a skipped file may hold the run that would fail it.
type DamagedError struct{ Problems []string }

func (e DamagedError) Error() string {
	return "the warehouse has files that cannot be used, so a run may be missing; perfdb verify says how to repair them:\n" +
		strings.Join(e.Problems, "\n")
}

// A strictReader fails any read that skipped a file. Every gate reads through one.
type strictReader struct{ warehouse.Reader }

func (r strictReader) Select(ctx context.Context, ref string) (schema.Selection, error) {
	selection, err := r.Reader.Select(warehouse.ForGate(ctx), ref)
	return selection, r.unlessDamaged(err)
}

func (r strictReader) Skim(ctx context.Context, ref string, columns ...string) ([]schema.Result, error) {
	rows, err := r.Reader.Skim(warehouse.ForGate(ctx), ref, columns...)
	return rows, r.unlessDamaged(err)
}

func (r strictReader) List(ctx context.Context, ref string, page warehouse.Page) ([][]schema.Result, int, error) {
	runs, total, err := r.Reader.List(warehouse.ForGate(ctx), ref, page)
	return runs, total, r.unlessDamaged(err)
}

func (r strictReader) Related(ctx context.Context, rows []schema.Result) ([]schema.Result, error) {
	related, err := r.Reader.Related(ctx, rows)
	return related, r.unlessDamaged(err)
}

// unlessDamaged puts damage before err, which the damage may have caused.
func (r strictReader) unlessDamaged(err error) error {
	if problems := r.Problems(); len(problems) > 0 {
		return DamagedError{problems}
	}
	return err
}
