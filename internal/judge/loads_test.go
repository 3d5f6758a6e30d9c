package judge

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

// loadByLoad makes a run of each "concurrency:throughput", a step apart. Each night has its own commit, and a "/" ends one.
func loadByLoad(source string, step time.Duration, nights string) []schema.Result {
	var diary rowtest.Diary
	var rows []schema.Result
	for night, loads := range strings.Split(nights, "/") {
		for i, load := range strings.Fields(loads) {
			concurrency, throughput, _ := strings.Cut(load, ":")
			started := rowtest.Start.AddDate(0, 0, night).Add(time.Duration(i) * step)
			rows = append(rows, diary.Runs(fmt.Sprintf("source=%s concurrency=%s output_tok_s=%s started_at=%s engine_commit=abcdef%d",
				source, concurrency, throughput, started.Format(time.RFC3339), night))...)
		}
	}
	return rows
}

func TestAGateTakesImportedLoadsAsOneSweep(t *testing.T) {
	const good = "1:100 8:800 64:3000"
	for name, c := range map[string]struct {
		source string
		step   time.Duration
		nights string
		want   State
	}{
		"a first sweep":                 {"llmperf", time.Minute, good, StateNew},
		"files of one instant":          {"llmperf", 0, "1:100 1:100 8:800 8:800", StateNew},
		"another order":                 {"llmperf", time.Minute, good + "/64:3000 1:100 8:800", StateOK},
		"a slow load before the newest": {"llmperf", time.Minute, good + "/1:50 8:800 64:3000", StateRegressed},
		"a load is missing":             {"llmperf", time.Minute, good + "/1:100 64:3000", StateBroken},
		"missing in a second try":       {"llmperf", time.Minute, good + "/" + good + " 1:100 8:800", StateBroken},
		"slow in a second try":          {"llmperf", time.Minute, good + "/1:100 8:800 1:50 8:800 64:3000", StateRegressed},
		"loads that are days apart":     {"llmperf", time.Minute, "1:100/8:800", StateBroken},
		"perfdb has all in one run":     {"perfdb", time.Minute, good, StateBroken},
	} {
		rows := loadByLoad(c.source, c.step, c.nights)
		if got := Statuses(rows, StatusOptions{})[0].State; got != c.want {
			t.Errorf("%s: the series is %s, want %s", name, got, c.want)
		}
	}
}

func TestALoadOfASweepIsBisectedByItself(t *testing.T) {
	rows := loadByLoad("llmperf", time.Minute, "1:100 8:800/1:50 8:800")
	slow, status := rows[2], Statuses(rows, StatusOptions{})[0]
	want := "perfdb bisect " + slow.RunID + " --good "
	if !strings.HasPrefix(status.BisectCommand, want) || strings.Contains(status.BisectCommand, "--point") {
		t.Errorf("got %q, want %q", status.BisectCommand, want)
	}
	if sweep := SweepOf(rows, slow.RunID); len(sweep) != 2 || sweep[1].RunID != status.RunID {
		t.Errorf("its sweep has %d rows", len(sweep))
	}
}

func TestALoadOfASweepKeepsItsExtra(t *testing.T) {
	rows := loadByLoad("llmperf", time.Minute, "1:100 8:800")
	rows[0].Extra = `{"node_gpus":8}`
	joined := Members(schema.Selection{Rows: rows}, time.Time{})[0].Newest()
	if want := `{"own_run_id":"` + rows[0].RunID + `","node_gpus":8}`; joined[0].Extra != want {
		t.Errorf("got %s, want %s", joined[0].Extra, want)
	}
}
