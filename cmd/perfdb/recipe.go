package main

import (
	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/internal/plan/spec"
	"perfdb/schema"
)

// showRecipe prints a run as Markdown for a README.
func showRecipe(env *environment, rows []schema.Result) {
	env.out.Format = render.FormatMarkdown
	env.out.Print(view.Recipe(rows, spec.RepeatCommand(rows)))
}
