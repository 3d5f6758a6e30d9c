package main

import (
	"perfdb/internal/render"
	"perfdb/internal/spec"
	"perfdb/schema"
)

// showRecipe prints a run as Markdown for a README.
func showRecipe(env *environment, rows []schema.Result) {
	command := ""
	if stored, err := storedSpec(rows[0]); err == nil && rows[0].Source == schema.SourcePerfdb {
		command = stored.AsRun().Command(rows[0].Name)
	} else if nearest, ok := spec.FromRows(rows); ok {
		command = nearest.Command(rows[0].Name)
	}
	env.out.Format = render.FormatMarkdown
	env.out.Recipe(rows, command)
}
