package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"perfdb/internal/warehouse/store"
	"perfdb/query"
)

const version = "0.2.0"

// commit is set by scripts/release. Other builds have it from Go, if at all.
var commit string

func buildCommit() string {
	if info, ok := debug.ReadBuildInfo(); ok && commit == "" {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return commit
}

func newVersionCommand(env *environment) *cobra.Command {
	command := &cobra.Command{
		Use:   "version",
		Short: "Print the versions of perfdb, DuckDB and the warehouse format",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			if env.out.ForPeople() {
				fmt.Fprintf(env.out, "perfdb %s (commit %.12s, DuckDB %s, warehouse format %d, %s)\n",
					version, cmp.Or(buildCommit(), "unknown"), query.DuckDBVersion(), store.Format, runtime.Version())
				return
			}
			var known any
			if commit := buildCommit(); commit != "" {
				known = commit
			}
			env.out.Data([]string{"version", "commit", "duckdb", "format", "go"},
				[][]any{{version, known, query.DuckDBVersion(), store.Format, runtime.Version()}})
		},
	}
	bindFormat(command, env)
	return command
}
