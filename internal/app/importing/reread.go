package importing

import (
	"context"
	"fmt"
	"slices"

	"perfdb/internal/output/view"
	"perfdb/internal/text/few"
	"perfdb/internal/warehouse/store"
)

// findReread finds the stored runs that are the same file read with other flags, which gives it other
// ids. They only get a warning: two readings may be meant, as of a sheet with a column for each setup.
func (b *Batch) findReread(ctx context.Context, warehouse *store.Warehouse) error {
	options := b.request.Options
	changesReading := len(options.Map) > 0 || options.Decimal != "" || options.DateOrder != ""
	if !changesReading || b.request.Replace {
		return nil
	}
	others, err := b.otherReadings(ctx, warehouse, Scan{WithPath: true})
	for _, other := range others {
		isMisreading := other.Rows[0].SourcePath == ""
		if !isMisreading && slices.ContainsFunc(other.successors, func(next successor) bool { return next.isNew }) {
			b.reread = append(b.reread, other)
		}
	}
	return err
}

func (b *Batch) rereadWarnings() []string {
	if len(b.reread) == 0 {
		return nil
	}
	var runs []string
	for _, old := range b.reread {
		runs = append(runs, view.ShortID(old.Rows[0].RunID))
	}
	return []string{fmt.Sprintf("%s is also stored as another import read it, in %s, so its rows count twice; "+
		"if this reading is a correction, import it again with --replace", b.reread[0].path, few.Joined(runs, 3, ", "))}
}
