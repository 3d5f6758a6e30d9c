package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/output/web"
	"perfdb/internal/warehouse/store"
	"perfdb/query"
	"perfdb/schema"
)

// A pageWarehouse is the warehouse as web reads it.
type pageWarehouse struct {
	*query.DB
	ctx   context.Context // the command's
	files *store.Warehouse
}

func openForPages(ctx context.Context, env *environment) (pageWarehouse, error) {
	files, err := env.warehouse()
	if err != nil {
		return pageWarehouse{}, err
	}
	db, err := env.query()
	return pageWarehouse{db, ctx, files}, err
}

func (w pageWarehouse) Select(ctx context.Context, ref string) (schema.Selection, error) {
	if ref != "" {
		return w.DB.Select(ctx, ref)
	}
	runs, _, err := w.DB.List(ctx, "", query.Page{})
	slices.Reverse(runs)
	return schema.Selection{Rows: slices.Concat(runs...)}, err
}

func (w pageWarehouse) List(ctx context.Context, ref string, page web.Page) ([][]schema.Result, int, error) {
	runs, total, err := w.DB.List(ctx, ref, query.Page(page))
	if errors.Is(err, query.ErrNoMatch) {
		return nil, 0, nil
	}
	return runs, total, err
}

func (w pageWarehouse) ScanRequests(runID string, visit func(...schema.Request) error) error {
	return w.DB.ScanRequests(w.ctx, runID, visit)
}

func (w pageWarehouse) ScanSamples(runID string, visit func(...schema.Sample) error) error {
	return w.DB.ScanSamples(w.ctx, runID, visit)
}

// A list to choose from is of no use beyond this length.
const mostValues = 300

func (w pageWarehouse) Values(ctx context.Context, columns ...string) (map[string][]web.Value, error) {
	var parts []string
	for _, name := range columns {
		value := `"` + name + `"`
		if column, _ := schema.Results.Column(name); column.Kind == schema.Map {
			value = "unnest(map_keys(" + value + "))"
		}
		parts = append(parts, fmt.Sprintf(`(SELECT '%s', value, count(*) AS uses FROM (SELECT %s AS value FROM runs)
			WHERE value IS NOT NULL GROUP BY value ORDER BY uses DESC, value LIMIT %d)`, name, value, mostValues))
	}
	rows, err := w.SQL(ctx, strings.Join(parts, " UNION ALL "), nil)
	if err != nil {
		return nil, err
	}
	values := map[string][]web.Value{}
	for row := range rows.All() {
		name := row[0].(string)
		values[name] = append(values[name], web.Value{Text: row[1].(string), Runs: int(row[2].(int64))})
	}
	return values, rows.Close()
}
