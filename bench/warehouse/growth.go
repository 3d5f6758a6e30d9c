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

// The most that a command may take in the largest warehouse against the smallest,
// and the first command against the shell's scan.
const (
	growthTarget = 3
	coldTarget   = 2
)

// timedCommands have the same job at every size, apart from the last two, whose job is every run.
var timedCommands = []struct {
	label     string
	args      []string
	hasTarget bool
}{
	{"list", []string{"list"}, true},
	{"show", []string{"show", "setup-1"}, true},
	{"compare", []string{"compare", "setup-0", "setup-1"}, true},
	{"check", []string{"check", "setup-1", "--against", "setup-1"}, true},
	{"status of one series", []string{"status", "setup-1"}, true},
	{"baseline", []string{"baseline", "setup-1"}, false},
	{"status of every series", []string{"status"}, false},
	{"sql: an aggregate", []string{"sql", aggregate, "--format", "csv"}, false},
}

// A sizeTimings is what was measured in one warehouse.
type sizeTimings struct {
	commands    []timing // as in timedCommands
	cold, shell timing
}

// growth times each command at each size, and the aggregate in the DuckDB shell.
func (b bench) growth(counts []int) error {
	table := view.Table{Columns: []view.Column{{Title: "Runs in the warehouse"}}}
	var sizes []sizeTimings
	for _, count := range counts {
		size, err := b.timeSize(count)
		if err != nil {
			return err
		}
		sizes = append(sizes, size)
		table.Columns = append(table.Columns, view.Column{Title: view.OptionalInt(&count), Right: true})
	}
	table.Columns = append(table.Columns, view.Column{Title: "Target"})
	addRow := func(label, target string, cell func(sizeTimings) string) {
		cells := []string{label}
		for _, size := range sizes {
			cells = append(cells, cell(size))
		}
		table.Add(append(cells, target)...)
	}
	smallest, largest := sizes[0], sizes[len(sizes)-1]
	for i, command := range timedCommands {
		target := ""
		if command.hasTarget {
			target = fmt.Sprintf("%d×: %s", growthTarget, verdict(largest.commands[i].ratio(smallest.commands[i]), growthTarget))
		}
		addRow(command.label, target, func(size sizeTimings) string {
			return size.commands[i].String() + " (" + size.commands[i].over(smallest.commands[i]) + ")"
		})
	}
	addRow("the same in the DuckDB shell", "", func(size sizeTimings) string { return size.shell.String() })
	addRow("shell / perfdb", "", func(size sizeTimings) string { return size.shell.over(size.commands[len(timedCommands)-1]) })
	addRow("first command, without a cache", "", func(size sizeTimings) string {
		return size.cold.String() + ", " + view.Number(size.cold.peakMB) + " MB"
	})
	worstCold := 0.0
	for _, size := range sizes[1:] {
		worstCold = max(worstCold, size.cold.ratio(size.shell))
	}
	coldVerdict := ""
	if len(sizes) > 1 {
		coldVerdict = fmt.Sprintf("%d× past the first size: %s", coldTarget, verdict(worstCold, coldTarget))
	}
	addRow("first command / shell", coldVerdict, func(size sizeTimings) string { return size.cold.over(size.shell) })
	b.out.Heading("Commands as the warehouse grows; in brackets, against the first column")
	b.out.Table(table)
	return nil
}

func (b bench) timeSize(count int) (size sizeTimings, err error) {
	dir, err := b.made("runs-"+strconv.Itoa(count), func(dir string) error { return testbed.Fill(dir, count) })
	if err != nil {
		return size, err
	}
	if err := readAll(filepath.Join(dir, "results")); err != nil {
		return size, err
	}
	if err := os.RemoveAll(filepath.Join(dir, "cache")); err != nil {
		return size, err
	}
	size.cold, err = timeCommand(1, dir, b.perfdb, "list")
	if err != nil {
		return size, err
	}
	fewTurns := min(9, 1+20_000/count)
	for _, command := range timedCommands {
		turns := 9
		if command.label == "status of every series" {
			turns = fewTurns
		}
		timing, err := timeCommand(turns, dir, b.perfdb, command.args...)
		if err != nil {
			return size, err
		}
		size.commands = append(size.commands, timing)
	}
	size.shell, err = b.sameInShell(fewTurns, dir, "results", aggregate, size.commands[len(timedCommands)-1])
	return size, err
}

// readAll brings a folder's files into memory, so that whoever reads them first does not pay for the disk.
func readAll(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if _, err := os.ReadFile(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// sameInShell times a query over a table's raw files, and holds its answer to perfdb's.
func (b bench) sameInShell(runs int, dir, table, query string, ours timing) (timing, error) {
	shell, err := timeCommand(runs, dir, b.duckdb, "-csv", "-c", strings.Replace(query, "from "+table, "from '"+table+"/*.parquet'", 1))
	if answer := strings.NewReplacer("\r", "", ".0,", ",", `"`, "").Replace; err == nil && answer(shell.output) != answer(ours.output) {
		err = fmt.Errorf("the answers differ:\n%s\n%s", ours.output, shell.output)
	}
	return shell, err
}
