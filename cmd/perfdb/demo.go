package main

import (
	"github.com/spf13/cobra"

	"perfdb/internal/app/demo"
	"perfdb/internal/output/view"
)

func newDemoCommand(env *environment) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "See the whole job done on simulated servers",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return demo.Play(command.Context(), env.dbFlag, demo.Screen{
				Comment: func(text string) { env.out.Line(view.Faint, "# "+text) },
				Command: func(line string) { env.out.Line(view.Bold, "$ "+line) },
				Gap:     env.out.Gap,
				Stdout:  env.stdout,
				Stderr:  env.stderr,
			})
		},
	}
}
