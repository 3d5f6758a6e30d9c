package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"perfdb/internal/output/render"
	"perfdb/internal/output/sqlprompt"
	"perfdb/internal/output/view"
	"perfdb/internal/text/input"
	"perfdb/query"
)

const (
	// --query without a name. A name after it then arrives as the argument.
	unnamedQuery = "?"
	// A table is laid out in memory, and nobody reads further.
	tableRows = 10_000
)

type sqlOptions struct {
	file, named, memory string
	params              []string
}

func newSQLCommand(env *environment) *cobra.Command {
	var options sqlOptions
	command := &cobra.Command{
		Use:   "sql [QUERY]",
		Short: "Query the warehouse with DuckDB",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return options.run(command.Context(), env, args)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&options.file, "file", "f", "", "read the SQL from this `file`")
	flags.StringVar(&options.named, "query", "", "run the named query of this `name`; without a name, list them all")
	flags.Lookup("query").NoOptDefVal = unnamedQuery
	flags.StringArrayVar(&options.params, "param", nil, "give a value to $name in the SQL, as `name=value`")
	flags.StringVar(&options.memory, "memory", "", "cap DuckDB's memory at this `size`, as 1GB")
	command.MarkFlagsMutuallyExclusive("file", "query")
	bindFormat(command, env)
	return command
}

func (o *sqlOptions) run(ctx context.Context, env *environment, args []string) error {
	params := map[string]string{}
	for _, param := range o.params {
		name, value, ok := strings.Cut(param, "=")
		if !ok {
			return usageErrorf("--param %q has no value; write name=value", param)
		}
		params[strings.TrimPrefix(name, "$")] = value
	}
	if o.named == unnamedQuery && len(args) == 1 {
		o.named, args = args[0], nil
	}
	var text string
	var err error
	switch {
	case len(args) == 1 && (o.file != "" || o.named != ""):
		return usageErrorf("give the SQL as an argument, by --file or by --query, but only one of them")
	case o.named == unnamedQuery:
		listNamedQueries(env.out)
		return nil
	case o.named != "":
		return o.runNamed(ctx, env, params)
	case len(args) == 1 && args[0] != "-":
		text = args[0]
	case o.file == "" && len(args) == 0 && isTerminal(env.stdin):
		return o.prompt(ctx, env)
	default:
		text, err = readSQL(env, o.file)
	}
	if err != nil {
		return err
	} else if strings.TrimSpace(text) == "" {
		return usageErrorf("the SQL is empty; try: perfdb sql 'select name, output_tok_s from results'")
	}
	db, err := env.openQuery(query.Options{MemoryLimit: o.memory})
	if err != nil {
		return err
	}
	_, err = runSQL(ctx, env, db, text, params, env.out.Stream)
	return err
}

func (o *sqlOptions) prompt(ctx context.Context, env *environment) error {
	db, err := env.openQuery(query.Options{MemoryLimit: o.memory})
	if err != nil {
		return err
	}
	err = sqlprompt.Run(ctx, sqlprompt.HistoryFile(env.getenv), env.log, func(ctx context.Context, text string) {
		db.Refresh()
		env.measureWidths()
		_, err := runSQL(ctx, env, db, text, nil, env.out.Stream)
		env.warnOfSkippedFiles()
		if ctx.Err() != nil {
			env.log.Notef(" cancelled")
		} else if err != nil {
			env.printError("", err)
		}
	})
	if errors.Is(err, context.Canceled) {
		return withCode(exitInterrupted, errReported)
	}
	env.log.Gap()
	return err
}

const maxSQL = 256 << 20

func readSQL(env *environment, path string) (string, error) {
	if path == "" || path == "-" {
		text, err := input.Text(env.stdin, maxSQL)
		return string(text), err
	}
	text, err := input.File(path, maxSQL)
	return string(text), err
}

// runSQL prints the answer, and returns how many rows it read.
func runSQL(
	ctx context.Context, env *environment, db *query.DB, text string, params map[string]string,
	write func(columns []string, rows iter.Seq[[]any]),
) (int, error) {
	rows, err := db.SQL(ctx, text, params)
	if err != nil {
		return 0, err
	}
	count := 0
	write(rows.Columns, func(yield func([]any) bool) {
		for row := range rows.All() {
			count++
			if count > tableRows && env.out.Format == render.FormatTable || !yield(row) {
				return
			}
		}
		if rows.Close() != nil { // the same error is returned below
			env.out.BreakOff()
		}
	})
	if err := rows.Close(); err != nil {
		return count, fmt.Errorf("read the answer: %w", err)
	}
	if count > tableRows && env.out.Format == render.FormatTable {
		env.log.Warnings(fmt.Sprintf("a table ends after %s; --format csv or json gives them all",
			view.Count(tableRows, "row")))
	}
	return count, nil
}
