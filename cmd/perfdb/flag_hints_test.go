package main

import "testing"

func TestAnUnknownFlagGetsAHint(t *testing.T) {
	b := newBench(t)
	b.exits(exitUsage, "run --num-prompts 100 --max-concurrency=8", "write --requests 100", "write --concurrency 8")
	b.exits(exitUsage, "list --limt 3", "did you mean --limit?")
	b.exits(exitUsage, "sim --enforce-eager", "does not imitate this flag of vllm serve")
	b.exits(exitUsage, "sim --max-num-seq 8", "did you mean --max-num-seqs?")
}
