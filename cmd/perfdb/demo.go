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
		Long: `Measure two simulated setups, three launches each, then compare them, derive a baseline
and check against it. Then tune two flags, size a fleet for an SLO, and bisect a slowdown.
Each command is printed as you would type it, and really run.

The runs go to a new temporary warehouse unless --db names one. The many launches of the
last three steps go to a second warehouse, in its folder searches.`,
		Example: `  perfdb demo
  perfdb demo --db trial && perfdb serve --db trial`,
		Args: cobra.NoArgs,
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
