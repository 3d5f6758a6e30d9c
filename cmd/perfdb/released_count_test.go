package main

import (
	"fmt"
	"strings"
	"testing"
)

// The first release stored one GPU for three replicas. The numbers are made up.
func TestReleasedCountOfReplicasCutsNoHistory(t *testing.T) {
	overlap(t)
	b := newBench(t)
	b.write("three.yaml", `
kind: Deployment
spec: {replicas: 3, containers: [{image: vllm/vllm-openai, args: [org/m]}]}`)
	night := func(name string, day int, tokS float64, options string) {
		b.write("night.csv", "name,started_at,concurrency,input_tokens,output_tokens,output_tok_s\n"+
			fmt.Sprintf("%s,2026-03-%02dT00:00:00Z,8,128,128,%g\n", name, day, tokS))
		b.exits(0, "import $DIR/night.csv --gpu H100 "+options)
	}
	for day := 1; day <= 3; day++ {
		b.write("old.jsonl", fmt.Sprintf(`{"run_id":"%016d","name":"fleet","started_at":"2026-03-%02[1]dT00:00:00Z",`+
			`"run_status":"complete","source":"csv","config_id":"0000000000000000","engine":"vllm","model":"org/m",`+
			`"gpu":"H100","gpu_count":1,"tp":1,"dp":1,"pp":1,"launch_cmd":"org/m","image":"vllm/vllm-openai",`+
			`"origins":{"gpu_count":"tp × dp × pp","launch_cmd":"--setup-from"},"point":0,"status":"ok","phase":"serve",`+
			`"concurrency":8,"input_tokens":128,"output_tokens":128,"output_tok_s":90%[1]d}`, day))
		b.exits(0, "import $DIR/old.jsonl")
	}
	b.exits(0, "baseline fleet --metric output_tok_s_per_gpu --out $DIR/gate.json")

	night("fleet", 4, 901, "--setup-from $DIR/three.yaml")
	for _, line := range []string{
		"check latest --against $DIR/gate.json",
		"check fleet --against fleet --metric output_tok_s_per_gpu",
		"check fleet~1 --against fleet --metric output_tok_s_per_gpu",
		"compare fleet~1 fleet~0",
	} {
		if stdout, stderr := b.exits(0, line); strings.Contains(stdout+stderr, "1× H100") {
			t.Errorf("perfdb %s counts one GPU:\n%s%s", line, stdout, stderr)
		}
	}

	night("fleet", 5, 300, "--setup-from $DIR/three.yaml")
	for _, against := range []string{"fleet", "$DIR/gate.json"} {
		b.exits(exitGateFailed, "check fleet --against "+against)
		b.exits(exitGateFailed, "check latest --against "+against)
	}

	// A true single server has the config_id under which the replicas were stored.
	night("single", 6, 300, "--launch-cmd 'vllm serve org/m'")
	b.holds("select count(distinct config_id) from results", "2")
	if stdout, _ := b.exits(exitGateFailed, "status"); !strings.Contains(stdout, "2 series") {
		t.Errorf("status is\n%s", stdout)
	}
}
