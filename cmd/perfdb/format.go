package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"perfdb/internal/output/render"
)

// bindFormat adds --format and --json, which set env.out.Format. A command may
// accept formats of its own beside the usual four.
func bindFormat(command *cobra.Command, env *environment, own ...render.Format) {
	usual := []render.Format{render.FormatTable, render.FormatJSON, render.FormatCSV, render.FormatMarkdown}
	var names []string
	for _, format := range slices.Concat(usual, own) {
		names = append(names, string(format))
	}
	choices := strings.Join(names, ", ")
	command.Flags().Func("format", "the output's `format`: "+choices, func(name string) error {
		name = strings.ToLower(name)
		if name == "md" {
			name = string(render.FormatMarkdown)
		}
		if !slices.Contains(names, name) {
			return fmt.Errorf("choose one of %s", choices)
		}
		env.out.Format = render.Format(name)
		return nil
	})
	command.Flags().BoolFunc("json", "short for --format json", func(value string) error {
		if value != "false" {
			env.out.Format = render.FormatJSON
		}
		return nil
	})
	completeChoices(command, "format", names...)
}
