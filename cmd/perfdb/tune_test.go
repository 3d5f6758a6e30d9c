package main

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type estimateJSON struct {
	Metric    string
	ChangePct float64 `json:"change_pct"`
	LowPct    float64 `json:"low_pct"`
	HighPct   float64 `json:"high_pct"`
	Verdict   string
}

type tuningJSON struct {
	estimateJSON
	Winner, Reference struct {
		Name, Command string
		Values        map[string]string
	}
	Launches int
	Trials   []struct{ Name, Stage, Failure string }
	Compare  string `json:"compare_command"`
}

// tuned reads a tuning's JSON, and holds its claim against the comparison that it names.
func (b bench) tuned(stdout string) tuningJSON {
	b.Helper()
	var got tuningJSON
	if err := json.Unmarshal([]byte(stdout), &got); err != nil {
		b.Fatal(err)
	}
	stdout, _ = b.exits(0, strings.TrimPrefix(got.Compare, "perfdb ")+" --json")
	var compared struct{ Rows []estimateJSON }
	if err := json.Unmarshal([]byte(stdout), &compared); err != nil {
		b.Fatal(err)
	}
	if diff := cmp.Diff([]estimateJSON{got.estimateJSON}, compared.Rows); diff != "" {
		b.Errorf("tune and compare differ:\n%s", diff)
	}
	return got
}

func TestTuneOutlastsACrashAndAnInterruption(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.choosePort()
	const (
		start = ` --api-key hunter2hunter2 --start "` + notePID + simServer +
			`--api-key hunter2hunter2 --ttft 1ms --tpot 80ms {gap}"`
		tune = `tune --name gaps --sweep gap=,--tpot=1ms,--tpot=never --budget 7 --fidelity=false` + quickLoad + start
	)
	b.exits(0, tune+" --dry-run", "launching all 3 setups", "At most 7 launches")
	code, stderr := b.interrupt(syscall.SIGINT, tune, "starting the server", 3)
	resume := regexp.MustCompile(`kept [23] launches; to go on: perfdb (tune --resume \w+)`).FindStringSubmatch(stderr)
	if code != exitInterrupted || resume == nil {
		t.Fatalf("exit code %d\n%s", code, stderr)
	}
	b.requireNoSurvivors()

	stdout, _ := b.exits(0, resume[1]+" --json"+start, "launch 7 of at most 7")
	b.requireNoSurvivors()
	got := b.tuned(stdout)
	if got.Winner.Values["gap"] != "--tpot=1ms" || got.Reference.Name != "gaps/gap=" || got.ChangePct < 100 ||
		got.Launches != 7 || len(got.Trials) != 7 || strings.Contains(stdout, "hunter2") {
		t.Error(stdout)
	}
	b.holds("select study_stage, count(*), count(*) filter (status = 'failed') from results group by 1 order by 1",
		"final,4,0 search,3,1")
	b.exits(0, resume[1]+start, "did not serve", "Start the winner with:",
		"${SECRET_1} --ttft 1ms --tpot 80ms --tpot=1ms")

	b.exits(0, "report gaps --out $DIR/report.html")
	page, err := os.ReadFile(b.variables["DIR"] + "/report.html")
	for _, want := range []string{"The search", "By gap", "launch 7, final", "did not serve", "Start the winner with"} {
		if err != nil || !strings.Contains(string(page), want) {
			t.Errorf("the report lacks %q: %v", want, err)
		}
	}
}

func TestTuneFailsWhereNothingServes(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.choosePort()
	b.exits(2, "tune --sweep n=1,2", "needs --start")
	b.exits(2, "tune --start false", "nothing to choose from")
	b.exits(1, `tune --url $URL --sweep n=1,2,3 --start "exit {n}"`, "No setup gave any output_tok_s in 3 launches")
}

func TestRealVLLMTuneLeavesAStarvedBatch(t *testing.T) {
	b := newVLLMBench(t)
	const start = ` --start "` + vllmServer + `--max-num-seqs {n}"`
	stdout, stderr := b.exits(0, `tune --url $URL --isl 64 --osl 32 --concurrency 16 --requests 64
		--sweep n=1,16,2 --budget 7 --json`+start)
	b.requireNoSurvivors()
	t.Log(stderr, stdout)
	if got := b.tuned(stdout); got.Winner.Values["n"] != "16" || got.Verdict != "better" {
		t.Error("want n=16 to win")
	}
}
