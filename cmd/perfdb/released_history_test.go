package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"perfdb/internal/judge"
)

// In testdata/released/history, perfdb 0.1.0 imported three nights of made-up
// numbers for each line of launches.txt. Today each of those lines reads otherwise.
func TestReleasedHistoriesGoOnAsOneConfig(t *testing.T) {
	overlap(t)
	b := newBench(t)
	if err := os.CopyFS(b.variables["PERFDB_DB"], os.DirFS("testdata/released/history/warehouse")); err != nil {
		t.Fatal(err)
	}
	launches, err := os.ReadFile("testdata/released/history/launches.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(launches)) {
		name, command, _ := strings.Cut(strings.TrimSpace(line), " ")
		t.Run(name, func(t *testing.T) {
			bench{t, b.variables}.continueHistory(name, command)
		})
	}
}

func (b bench) continueHistory(name, command string) {
	night := func(day int, tokS float64) {
		b.write("night.csv", "name,started_at,concurrency,input_tokens,output_tokens,output_tok_s\n"+
			fmt.Sprintf("%s,2026-03-%02dT00:00:00Z,8,128,128,%g\n", name, day, tokS))
		b.exits(0, "import $DIR/night.csv --gpu H100 --launch-cmd '"+command+"'")
	}
	b.exits(0, "baseline "+name+" --out $DIR/gate.json")
	night(4, 1002)
	ids := "select count(distinct setup_id) from results where name = '" + name + "'"
	b.holds(ids, "2")

	stored := b.rows("show " + name + "~1")[0]
	b.exits(0, "tag "+name+"~1 tags.note=kept")
	tagged := b.rows("show " + name + "~1")[0]
	if tagged.ConfigID != stored.ConfigID || tagged.SetupID != stored.SetupID {
		b.Errorf("a tag turned config %s into %s", stored.ConfigID, tagged.ConfigID)
	}

	night(5, 1001)
	stdout, _ := b.exits(0, "compare --json "+name+" "+name+"~0")
	var compared judge.Comparison
	if err := json.Unmarshal([]byte(stdout), &compared); err != nil {
		b.Fatal(err)
	}
	if len(compared.Sides[0].RunIDs) != 4 {
		b.Errorf("the reference is only %v: %v", compared.Sides[0].RunIDs, compared.Notes)
	}
	for _, line := range []string{
		"compare " + name + "~2 " + name + "~0",
		"check " + name + " --against $DIR/gate.json",
		"check " + name + " --against " + name,
		"history " + name,
	} {
		stdout, stderr := b.exits(0, line)
		for _, sign := range []string{"another config", "config is not", "flags.", "env.", "unset"} {
			if strings.Contains(stdout+stderr, sign) {
				b.Errorf("perfdb %s speaks of %q:\n%s%s", line, sign, stdout, stderr)
			}
		}
	}

	night(6, 500)
	b.exits(exitGateFailed, "check "+name+" --against "+name)
}
