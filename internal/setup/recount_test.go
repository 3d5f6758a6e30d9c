package setup

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"perfdb/schema"
)

func measured(stated Stated) []schema.Result {
	row := schema.Result{Run: schema.Run{Name: "a"}}
	Fill(&row.Setup, stated)
	row.OutputTokS = new(1200.0)
	row.Derive()
	return []schema.Result{row}
}

// asFirstCounted gives a run the first release's count: one whole server, unless the user gave another.
func asFirstCounted(stated Stated) []schema.Result {
	rows := measured(stated)
	row := &rows[0]
	delete(row.Origins, "config_id")
	if stated.GPUs == 0 {
		row.GPUCount, row.Origins["gpu_count"] = new(*row.TP**row.DP), originSizes
	}
	row.Derive()
	return rows
}

func TestMiscountedRunsTakeTheNextCount(t *testing.T) {
	fleet := func(replicas, args string) Stated {
		return Stated{SetupFrom: []byte(workload("a", replicas, "args: [org/m"+args+"]"))}
	}
	one, three := fleet("1", ""), fleet("3", "")
	typed := Stated{SetupFrom: three.SetupFrom, GPUs: 1}
	whole := Stated{LaunchCmd: "vllm serve org/m -tp 2 -dp 4"}
	rank := Stated{LaunchCmd: whole.LaunchCmd + " --data-parallel-rank 1"}
	old, now := asFirstCounted, measured
	told := now(one) // by its server, that tp is 2
	told[0].TP, told[0].GPUCount, told[0].Origins["tp"] = new(2), new(2), OriginFingerprint
	told[0].Derive()
	type runs = [][]schema.Result
	for name, c := range map[string]struct {
		runs            runs
		counts, configs string
	}{
		"replicas":             {runs{old(three), old(three), now(three)}, "333", "000"},
		"an assumed size":      {runs{old(one), told}, "22", "00"},
		"one rank":             {runs{old(rank), now(rank)}, "22", "00"},
		"all ranks, then one":  {runs{old(whole), now(rank)}, "82", "01"},
		"two sizes":            {runs{old(three), old(fleet("3", `, -tp, "2"`)), now(three)}, "323", "010"},
		"a new flag besides":   {runs{old(three), now(fleet("3", ", --enforce-eager"))}, "33", "01"},
		"scaled later":         {runs{old(one), now(one), now(three)}, "113", "001"},
		"scaled down later":    {runs{old(three), now(three), now(one)}, "331", "001"},
		"counted by the user":  {runs{old(typed), now(three)}, "13", "01"},
		"counted today":        {runs{now(one), now(three)}, "13", "01"},
		"no manifest was read": {runs{old(Stated{LaunchCmd: "vllm serve org/m"}), now(three)}, "13", "01"},
	} {
		stored := slices.Clone(c.runs)
		before := *stored[0][0].GPUCount
		for range 2 {
			configs := groups(c.runs...)
			var counts strings.Builder
			for _, rows := range c.runs {
				fmt.Fprint(&counts, *rows[0].GPUCount)
				if perGPU := *rows[0].OutputTokSPerGPU; perGPU*float64(*rows[0].GPUCount) != 1200 {
					t.Errorf("%s: %d GPUs give %g tok/s each", name, *rows[0].GPUCount, perGPU)
				}
			}
			if counts.String() != c.counts || configs != c.configs {
				t.Errorf("%s: counts %s and configs %s, want %s and %s", name, &counts, configs, c.counts, c.configs)
			}
		}
		if *stored[0][0].GPUCount != before {
			t.Errorf("%s: the stored row was changed", name)
		}
	}
}

func TestAStoredVariableTakesTheNextValue(t *testing.T) {
	const command = "vllm serve /weights/$NAME --max-num-seqs $SEQS"
	old := asFirstCounted(Stated{LaunchCmd: command})
	old[0].Model, old[0].Flags = "/weights/$NAME", pairs{"max-num-seqs": "$SEQS"}
	old[0].Derive()
	runs := [][]schema.Result{old, measured(Stated{LaunchCmd: command, Model: "org/m"})}
	if configs := groups(runs...); configs != "00" || runs[0][0].Model != "org/m" {
		t.Errorf("the configs are %s, and the old run's model is %s", configs, runs[0][0].Model)
	}
}
