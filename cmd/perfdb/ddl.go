package main

import (
	"strings"

	"github.com/spf13/cobra"

	"perfdb/internal/warehouse/remote"
	"perfdb/query"
)

func newDDLCommand(env *environment) *cobra.Command {
	var options query.DDLOptions
	command := &cobra.Command{
		Use:   "ddl",
		Short: "Print the tables over a bucket for Trino, Spark or DuckDB",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return printDDL(env, options) },
	}
	flags := command.Flags()
	flags.StringVar(&options.Dialect, "dialect", "trino", "write the statements for this `engine`: trino, spark or duckdb")
	flags.StringVar(&options.Location, "location", "",
		"the `URL` that runs are pushed to (default: the remembered remote)")
	flags.StringVar(&options.Catalog, "catalog", "", "the `name` of Trino's Hive catalog (default: hive)")
	flags.StringVar(&options.Schema, "schema", "", "the `name` of the tables' schema (default: perfdb)")
	completeChoices(command, "dialect", "trino", "spark", "duckdb")
	return command
}

func printDDL(env *environment, options query.DDLOptions) error {
	options.Dialect = strings.ToLower(options.Dialect)
	// Another engine's scheme, as s3a://, is taken as it is. A URL with credentials is refused like any remote's.
	if !remote.IsForeign(options.Location) || remote.HasCredentials(options.Location) {
		location, err := env.locateRemote(options.Location)
		if err != nil {
			return err
		}
		options.Location = location.String()
		if options.Dialect == "duckdb" && location.Folder() != "" {
			options.Location = location.Folder()
		}
	}
	text, err := query.DDL(options)
	if err != nil {
		return withCode(exitUsage, err)
	}
	env.out.Code("sql", text)
	return nil
}
