package main

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/internal/text/suggest"
	"perfdb/query"
)

// What a narrow terminal leaves out of a named query, first to last.
var spareColumns = map[string][]string{
	"best":    {"setup_id", "gpus", "tok_s", "c"},
	"scaling": {"name"},
	"flag":    {"gpus", "gpu", "per_gpu", "ttft_p50_ms"},
}

func (o *sqlOptions) runNamed(ctx context.Context, env *environment, params map[string]string) error {
	named, err := namedQuery(o.named, params)
	if err != nil {
		return err
	}
	db, err := env.openQuery(query.Options{MemoryLimit: o.memory})
	if err != nil {
		return err
	}
	count, err := runSQL(ctx, env, db, named.SQL, params, func(columns []string, rows iter.Seq[[]any]) {
		env.out.Answer(columns, rows, spareColumns[named.Name])
	})
	if err != nil || count > 0 {
		return err
	}
	maps.DeleteFunc(params, func(name, _ string) bool { return !strings.Contains(named.WhyEmpty, "$"+name) })
	reason, err := db.SQL(ctx, named.WhyEmpty, params)
	if err != nil {
		return err
	}
	for row := range reason.All() {
		env.log.Notef("no rows, since %v", row[0])
	}
	return reason.Close()
}

func listNamedQueries(out *render.Output) {
	table := view.Table{Columns: []view.Column{{Title: "query"}, {Title: "params"}, {Title: "summary"}}}
	var rows [][]any
	for _, named := range query.NamedQueries() {
		params := slices.Sorted(maps.Keys(named.Params))
		for _, optional := range slices.Sorted(maps.Keys(named.Optional)) {
			params = append(params, "["+optional+"]")
		}
		table.Add(named.Name, strings.Join(params, " "), named.Summary)
		rows = append(rows, []any{named.Name, named.Params, named.Summary, named.SQL, named.Optional})
	}
	if out.ForPeople() {
		out.Table(table)
	} else {
		out.Data([]string{"query", "params", "summary", "sql", "optional_params"}, rows)
	}
}

func namedQuery(name string, params map[string]string) (query.Named, error) {
	var names []string
	for _, named := range query.NamedQueries() {
		names = append(names, named.Name)
		if !strings.EqualFold(named.Name, name) {
			continue
		}
		for param, meaning := range named.Params {
			if params[param] == "" {
				return query.Named{}, usageErrorf("query %s needs --param %s=…: %s", name, param, meaning)
			}
		}
		for param := range params {
			if named.Params[param] == "" && named.Optional[param] == "" {
				return query.Named{}, usageErrorf("query %s has no parameter %q", name, param)
			}
		}
		return named, nil
	}
	return query.Named{}, usageErrorf("no query is named %q (there are %s)%s",
		name, strings.Join(names, ", "), suggest.Hint(name, names))
}
