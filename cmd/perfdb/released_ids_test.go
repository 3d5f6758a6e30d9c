package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mvdan.cc/sh/v3/shell"

	"perfdb/internal/sim"
	"perfdb/schema"
)

// checkIDs reads lines of the form "ARGUMENTS => IDS". With -update, a line
// that has only arguments gets its ids; those that are there never change.
func checkIDs(d drill, file string, idsOf func(args []string) []string) {
	path := filepath.Join("testdata", "released", file)
	text, err := os.ReadFile(path)
	d.check(err)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	for i, line := range lines {
		given, want, known := strings.Cut(line, " => ")
		args, err := shell.Fields(given, nil)
		d.check(err)
		got := strings.Join(idsOf(args), " ")
		if *update && !known {
			lines[i] += " => " + got
		} else if got != want {
			d.Errorf("%s gives %s, and was released as %s", given, got, want)
		}
	}
	if *update {
		d.check(os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o666))
	}
}

func (d drill) printedRows(args []string) []schema.Result {
	var rows []schema.Result
	d.check(json.Unmarshal(d.stdout(append(args, "--json")), &rows))
	return rows
}

func TestWorkloadIDsAreAsReleased(t *testing.T) {
	overlap(t)
	d := newDrill(t)
	d.check(os.CopyFS(d.dir, os.DirFS("testdata/released/inputs")))
	server, err := sim.Listen(sim.AnyPort, sim.Config{Fixed: &sim.Fixed{PerToken: 100 * time.Microsecond}})
	d.check(err)
	defer server.Close()
	checkIDs(d, "workload_ids.txt", func(args []string) (ids []string) {
		for _, row := range d.printedRows(append([]string{"run", "--url", server.URL}, args...)) {
			ids = append(ids, row.WorkloadID)
		}
		return ids
	})
}

func TestConfigAndSetupIDsAreAsReleased(t *testing.T) {
	overlap(t)
	d := newDrill(t)
	table := d.table(0, 1)
	checkIDs(d, "setup_ids.txt", func(args []string) []string {
		row := d.printedRows(append([]string{"import", "--dry-run", table}, args...))[0]
		return []string{row.ConfigID, row.SetupID}
	})
}
