package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// newTeam pushes to $PERFDB_REMOTE, with a pack and some later changes: a series that has regressed,
// two names of one setup, a probed series, a new one, and a sweep whose last night is unfinished.
func newTeam(t *testing.T) bench {
	b := newBench(t)
	b.variables["PERFDB_REMOTE"] = filepath.Join(b.variables["DIR"], "the remote")
	random := rand.New(rand.NewPCG(1, 1))
	lastNight := time.Date(2026, 1, 31, 3, 0, 0, 0, time.UTC)
	var runs []schema.Bundle
	for i, story := range []testbed.Story{
		{Name: "steady", Model: "example/A", Nights: 8},
		{Name: "twin", Model: "example/A", Nights: 6},
		{Name: "probed", Model: "example/B", Nights: 4},
		{Name: "young", Model: "example/C", Nights: 1},
		{Name: "seqs/n=1", Model: "example/D", Nights: 4},
		{Name: "seqs/n=2", Model: "example/D", Nights: 3, Idle: 1},
		{Name: "slowed", Model: "example/E", Nights: 8, Drop: 0.3, Dropped: 2},
	} {
		story.GPU = "NVIDIA H200"
		story.GPUs = 1
		for night, run := range story.Runs(random, lastNight.Add(time.Duration(i)*time.Minute)) {
			if story.Name == "probed" {
				run = testbed.Probed(run, 20)
			}
			if variant, isSwept := strings.CutPrefix(story.Name, "seqs/"); isSwept {
				for row := range run.Results {
					run.Results[row].Spec = fmt.Sprintf(`{"sweep":["n=1,2"],"recorded":{"sweep_id":"%d","variant":%q}}`, night, variant)
				}
			}
			runs = append(runs, run)
		}
	}
	b.putRuns(runs)
	b.exits(0, "push")
	b.exits(0, "tag twin~1 name=steady")
	b.exits(0, "rm steady~4 --yes")
	b.exits(0, "push")
	return b
}

func (b bench) putRuns(runs []schema.Bundle) {
	warehouse, err := store.Open(b.variables["PERFDB_DB"])
	if err == nil {
		_, err = warehouse.Put(runs...)
	}
	if err != nil {
		b.Fatal(err)
	}
}

// onFreshMachine gives the bench an empty warehouse.
func (b bench) onFreshMachine() { b.variables["PERFDB_DB"] = b.TempDir() }

// An answer is what a gate said.
type answer struct {
	code           int
	stdout, stderr string
}

func (b bench) ask(line string) answer {
	var out, log bytes.Buffer
	now := func() time.Time { return time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC) }
	code := execute(b.Context(), b.words(line), system{stdin: strings.NewReader(""), stdout: &out, stderr: &log, getenv: b.getenv, now: now})
	return answer{code, out.String(), log.String()}
}

// remedy returns the command that a refusal gives, or "".
func (a answer) remedy() string {
	_, command, _ := strings.Cut(a.stderr, "to mend that, run: perfdb ")
	if a.code != exitError {
		return ""
	}
	return strings.TrimSpace(command)
}

var (
	partialPulls = []string{
		"slowed", "slowed~0", "steady", "twin", "twin~0", "young", "probed", "probed~0", "latest", "seqs", "seqs/n=1", "seqs/n=2",
		"'started_at>=2026-01-30'", "'started_at<2026-01-30'", "model=example/A", "'s*'", "absent",
	}
	gates = []string{
		"check latest --against slowed", "check slowed --against slowed", "check slowed~0 --against slowed~1",
		"check steady --against steady", "check twin~0 --against steady", "check young --against young",
		"check young --against slowde", "check young --against 'model=example/E'", "check probed --against probed",
		"check seqs --against seqs", "check seqs/n=1 --against seqs/n=1", "check seqs/n=2 --against seqs/n=2",
		"check slowed --require 'output_tok_s>=1'", "status", "status slowed", "status seqs/n=2", "status 'model=example/A'",
		"baseline steady", "baseline slowed --since young", "compare slowed~3 slowed~0 --fail-on-regression",
		"compare twin~1 twin~0 --fail-on-regression", "compare probed~1 probed~0 --fail-on-regression", "compare seqs --fail-on-regression",
	}
)

// A gate says what it would after a full pull, to the last digit, or gives a command that brings it nearer to that.
func TestDrillGateAfterPartialPullAgreesOrRefuses(t *testing.T) {
	if !fullDrills() {
		t.Skip("it pulls and gates many times; set PERFDB_DRILLS=1")
	}
	b := newTeam(t)
	b.onFreshMachine()
	b.exits(0, "pull")
	full := b.variables["PERFDB_DB"]
	refusals := 0
	for seed, gate := range gates {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		gate += " --json"
		b.variables["PERFDB_DB"] = full
		want := b.ask(gate)
		b.onFreshMachine()
		var pulls []string
		for range 1 + random.IntN(2) {
			pulls = append(pulls, "pull --allow-empty "+partialPulls[random.IntN(len(partialPulls))])
			b.exits(0, pulls[len(pulls)-1])
		}
		got := b.ask(gate)
		for ; got.remedy() != "" && len(pulls) < 8; got = b.ask(gate) {
			refusals++
			pulls = append(pulls, got.remedy())
			b.exits(0, got.remedy())
		}
		if got != want {
			t.Errorf("seed %d: %s after %q:\n got %+v\nwant %+v", seed, gate, pulls, got, want)
		}
	}
	if refusals == 0 {
		t.Error("no gate refused")
	}
}

func TestGateKnowsWhatThePullLeftOut(t *testing.T) {
	overlap(t)
	b := newBench(t)
	b.variables["PERFDB_REMOTE"] = filepath.Join(b.variables["DIR"], "remote")
	story := testbed.Story{Name: "slowed", Model: "example/A", GPU: "NVIDIA H200", GPUs: 1, Nights: 2, Drop: 0.3, Dropped: 1}
	b.putRuns(story.Runs(rand.New(rand.NewPCG(1, 1)), time.Date(2026, 1, 31, 3, 0, 0, 0, time.UTC)))
	b.exits(0, "push")
	b.onFreshMachine()
	b.exits(0, "pull slowed~1")
	b.exits(1, "check slowed --against slowed", "left out 1 run of slowed", "remote slowed")
}

func TestDrillPartialPullMeetsDamage(t *testing.T) {
	if !fullDrills() {
		t.Skip("it pulls and gates many times; set PERFDB_DRILLS=1")
	}
	overlap(t)
	b := newTeam(t)
	const compare = "compare twin~1 twin~0 --json"
	want := b.ask(compare)
	b.onFreshMachine()
	b.exits(0, "pull twin")
	if got := b.ask(compare); got != want { // the noise is learnt from steady too
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	b.exits(0, "push", "nothing new", "holds 33 runs")
	b.exits(1, "check twin --against steady", "left out 8 runs of steady", "the%20remote steady")
	b.exits(1, "run --url http://127.0.0.1:1 --check slowed", "left out 8 runs of slowed")

	packs, err := filepath.Glob(filepath.Join(b.variables["PERFDB_DB"], "not-pulled", "*", "*.parquet"))
	if err == nil {
		err = os.Truncate(packs[0], 100)
	}
	if err != nil {
		t.Fatal(err)
	}
	b.exits(1, "check twin --against twin", "cannot be used")
	b.exits(0, compare, "cannot be used")
	b.exits(0, "pull twin")
	b.exits(0, "check twin --against twin")

	// The run that is held back might be the one that fails the gate.
	newest := schema.HashID("slowed", "NVIDIA H200", "2026-01-31")
	entries, err := filepath.Glob(filepath.Join(b.variables["PERFDB_REMOTE"], "log", newest+"-*.parquet"))
	if err == nil {
		err = os.Truncate(entries[0], 100)
	}
	if err != nil {
		t.Fatal(err)
	}
	b.exits(1, "pull slowed", "left out 1 run")
	b.exits(1, "check slowed --against slowed", "left out 1 run of slowed")
	b.exits(0, "check twin --against twin")
}
