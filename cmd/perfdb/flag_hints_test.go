package main

import "testing"

func TestAnUnknownFlagGetsAHint(t *testing.T) {
	b := newBench(t)
	b.exits(exitUsage, "run --num-prompts 100 --max-concurrency=8", "write --requests 100", "write --concurrency 8")
	b.exits(exitUsage, "list --limt 3", "did you mean --limit?")
}
