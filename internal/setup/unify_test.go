package setup

import (
	"fmt"
	"slices"
	"testing"

	"perfdb/schema"
)

// today returns the run that a command gives now.
func today(name, command string) []schema.Result {
	row := schema.Result{Run: schema.Run{Name: name}}
	Fill(&row.Setup, Stated{LaunchCmd: command})
	return []schema.Result{row}
}

// earlier returns a run of a perfdb that recorded no variable of the command.
func earlier(name, command string) []schema.Result {
	rows := today(name, command)
	rows[0].Env = nil
	delete(rows[0].Origins, "config_id")
	rows[0].ConfigID = "stored for " + command[len(command)-1:]
	rows[0].SetupID = rows[0].ConfigID
	return rows
}

// groups numbers the runs by config, in the order of their first runs.
func groups(runs ...[]schema.Result) string {
	Unify(runs)
	var ids []string
	text := ""
	for _, rows := range runs {
		if !slices.Contains(ids, rows[0].ConfigID) {
			ids = append(ids, rows[0].ConfigID)
		}
		text += fmt.Sprint(slices.Index(ids, rows[0].ConfigID))
	}
	return text
}

func TestWhichRunsAreOneConfig(t *testing.T) {
	const (
		plain = "vllm serve org/m --max-num-seqs 8"
		small = "LMCACHE_CHUNK_SIZE=64 " + plain
		large = "LMCACHE_CHUNK_SIZE=256 " + plain
		other = "LMCACHE_CHUNK_SIZE=64 vllm serve org/m --max-num-seqs 9"
	)
	for name, c := range map[string]struct {
		runs [][]schema.Result
		want string
	}{
		"a variable that was not recorded":    {[][]schema.Result{earlier("a", small), today("a", small)}, "00"},
		"the next run tells what it was":      {[][]schema.Result{earlier("a", small), today("a", small), today("a", large)}, "001"},
		"unless one is just as it was stored": {[][]schema.Result{earlier("a", plain), today("a", small), today("a", plain)}, "010"},
		"a variable that is known to be new":  {[][]schema.Result{today("a", plain), today("a", small)}, "01"},
		"another flag besides":                {[][]schema.Result{earlier("a", small), today("a", other)}, "01"},
		"a variable that was always recorded": {[][]schema.Result{earlier("a", plain), today("a", "NCCL_ALGO=Ring "+plain)}, "01"},
		"another name says nothing of it":     {[][]schema.Result{earlier("a", small), today("b", small)}, "01"},
	} {
		if got := groups(c.runs...); got != c.want {
			t.Errorf("%s: the configs are %s, want %s", name, got, c.want)
		}
		if again := groups(c.runs...); again != c.want {
			t.Errorf("%s: a second time they are %s", name, again)
		}
	}
}

func TestOneConfigOnTwoStacksIsTwoSetups(t *testing.T) {
	runs := [][]schema.Result{
		today("a", "docker run vllm/vllm-openai:v0.35.0 org/m"),
		today("a", "docker run vllm/vllm-openai:v0.36.0 org/m"),
	}
	Unify(runs)
	a, b := runs[0][0].Setup, runs[1][0].Setup
	if a.ConfigID != b.ConfigID || a.SetupID == b.SetupID || !SameConfig(a, b) || SameSetup(a, b) {
		t.Errorf("the ids are %s %s and %s %s", a.ConfigID, a.SetupID, b.ConfigID, b.SetupID)
	}
}

func BenchmarkUnify(b *testing.B) {
	var runs [][]schema.Result
	for night := range 180 {
		for series := range 100 {
			command := fmt.Sprintf("LMCACHE_CHUNK_SIZE=64 vllm serve org/m --max-num-seqs %d", series%10)
			read := today
			if night < 90 {
				read = earlier
			}
			runs = append(runs, read(fmt.Sprint(series), command))
			runs[len(runs)-1][0].EngineCommit = fmt.Sprintf("%07d", night)
		}
	}
	for b.Loop() {
		Unify(runs)
	}
}
