package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"perfdb/internal/output/view"
	"perfdb/internal/test/testbed"
)

const aggregate = "select gpu, concurrency, round(avg(output_tok_s), 3) as tok_s, count(*) as n from results group by all order by all"

var timedCommands = [][]string{
	{"list"}, {"show", "setup-1"}, {"compare", "setup-0", "setup-1"}, {"baseline", "setup-1"},
	{"sql", aggregate, "--format", "csv"},
}

// growth times each command at each size, and the aggregate in the DuckDB shell.
func (b bench) growth(counts []int) error {
	labels := []string{"list", "show", "compare", "baseline", "sql: an aggregate", "the same in the DuckDB shell", "shell / perfdb", "first command, without a cache"}
	table := view.Table{Columns: []view.Column{{Title: "Runs in the warehouse"}}}
	for _, label := range labels {
		table.Add(label)
	}
	var previous []timing
	for _, count := range counts {
		timings, cold, shell, err := b.timeSize(count)
		if err != nil {
			return err
		}
		var cells []string
		for i, timing := range timings {
			if cells = append(cells, timing.String()); previous != nil {
				cells[i] += " (" + timing.over(previous[i]) + ")"
			}
		}
		table.Columns = append(table.Columns, view.Column{Title: view.OptionalInt(&count), Right: true})
		for i, cell := range append(cells, shell.String(), shell.over(timings[len(timings)-1]), cold.String()) {
			table.Rows[i] = append(table.Rows[i], view.Cell{Text: cell})
		}
		previous = timings
	}
	b.out.Heading("Commands as the warehouse grows; in brackets, against the column before")
	b.out.Table(table)
	return nil
}

func (b bench) timeSize(count int) (timings []timing, cold, shell timing, err error) {
	dir, err := b.made("runs-"+strconv.Itoa(count), func(dir string) error { return testbed.Fill(dir, count) })
	if err == nil {
		err = os.RemoveAll(filepath.Join(dir, "cache"))
	}
	if err == nil {
		cold, err = timeCommand(1, dir, b.perfdb, "list")
	}
	for _, args := range timedCommands {
		if err == nil {
			timings = append(timings, timing{})
			timings[len(timings)-1], err = timeCommand(9, dir, b.perfdb, args...)
		}
	}
	if err == nil {
		shell, err = b.sameInShell(min(9, 1+20_000/count), dir, "results", aggregate, timings[len(timings)-1])
	}
	return timings, cold, shell, err
}

// sameInShell times a query over a table's raw files, and holds its answer to perfdb's.
func (b bench) sameInShell(runs int, dir, table, query string, ours timing) (timing, error) {
	shell, err := timeCommand(runs, dir, b.duckdb, "-csv", "-c", strings.Replace(query, "from "+table, "from '"+table+"/*.parquet'", 1))
	if answer := strings.NewReplacer("\r", "", ".0,", ",", `"`, "").Replace; err == nil && answer(shell.output) != answer(ours.output) {
		err = fmt.Errorf("the answers differ:\n%s\n%s", ours.output, shell.output)
	}
	return shell, err
}
