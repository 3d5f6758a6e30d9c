package keeping

import (
	"cmp"
	"context"

	"perfdb/internal/output/view"
	"perfdb/internal/setup"
)

// A Preview is what Tag would do.
type Preview struct {
	Changes           []Change
	Selected, Changed int // runs
}

// A Change is one value of one run. An unknown value is nil.
type Change struct {
	RunID string  `json:"run_id"` // the run
	Name  string  `json:"name"`   // its name
	Key   string  `json:"key"`    // the column or tag
	From  *string `json:"from"`   // the value before
	To    *string `json:"to"`     // the value after
}

// PreviewTag is Tag without the change. It includes what follows from a correction, as gpu_count does from tp.
func (k Keeper) PreviewTag(ctx context.Context, ref string, corrections []string) (*Preview, error) {
	changes, runs, err := k.toCorrect(ctx, ref, corrections)
	if err != nil {
		return nil, err
	}
	preview := &Preview{Changes: []Change{}, Selected: len(runs)}
	for _, run := range runs {
		before, after := run[0], run[0]
		if err := changes.Apply(&after); err != nil {
			return nil, err
		}
		found := setup.Changes(&before, &after)
		for _, c := range found {
			change := Change{before.RunID, before.Name, c.Key.String(), known(c.From), known(c.To)}
			preview.Changes = append(preview.Changes, change)
		}
		if len(found) > 0 {
			preview.Changed++
		}
	}
	return preview, nil
}

func known(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// View gives a line for each change.
func (p *Preview) View() view.Judged {
	table := view.Table{Columns: []view.Column{
		{Title: "run", Whole: true}, {Title: "name", Cut: true},
		{Title: "key", Whole: true}, {Title: "from"}, {Title: "to"},
	}}
	shown := view.Judged{JSON: p.Changes, CSV: view.Data{Columns: []string{"run_id", "name", "key", "from", "to"}}}
	for _, c := range p.Changes {
		from, to := *cmp.Or(c.From, new("")), *cmp.Or(c.To, new(""))
		table.Add(view.ShortID(c.RunID), c.Name, c.Key, cmp.Or(from, view.Unknown), cmp.Or(to, view.Unknown))
		shown.CSV.Rows = append(shown.CSV.Rows, []any{c.RunID, c.Name, c.Key, from, to})
	}
	if len(p.Changes) > 0 {
		shown.Evidence.Table(table)
	}
	return shown
}
