package spec

import (
	"strings"
	"testing"

	"perfdb/runner"
)

func TestThinkTimeIsFixedOrDrawn(t *testing.T) {
	for text, want := range map[string]runner.Length{
		"0":                       {},
		"2":                       {Tokens: 2000},
		"1.5 S":                   {Tokens: 1500},
		"1m30s":                   {Tokens: 90_000},
		"500ms..2.5s":             {Shape: runner.ShapeUniform, Tokens: 1500, Min: 500, Max: 2500},
		"1..5":                    {Shape: runner.ShapeUniform, Tokens: 3000, Min: 1000, Max: 5000},
		"lognormal:2s:3s:0s..60s": {Shape: runner.ShapeLognormal, Tokens: 2000, StdDev: 3000, Min: 1, Max: 60_000},
	} {
		if got, err := parseThinkTime(text); got != want || err != nil {
			t.Errorf("%s gives %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"-1s", "2 weeks", "5s..1s", "1,5s", "8K", "normal:2s", ""} {
		if got, err := parseThinkTime(text); err == nil {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestTurnsApplyToTheServePhaseAlone(t *testing.T) {
	points := jobOf(t, "", "--phase prefill,serve --turns 4..12 --think-time 2s --prefix-tokens 4K").Points
	if points[0].HasTurns() || points[1].Turns.Max != 12 || points[1].PrefixTokens != 4096 {
		t.Errorf("%+v", points)
	}
	if got := errorOf("", "--turns 2,8"); !strings.Contains(got, "--stage turns=2") {
		t.Error(got)
	}
}

func TestFlagsTakeThePlaceOfAPresetsConversations(t *testing.T) {
	whole := jobOf(t, "agentic", "--conversations 3").Points[0]
	if whole.Conversations != 3 || whole.Duration != 0 || whole.Turns.Tokens != 38 {
		t.Errorf("%+v", whole)
	}
	own := jobOf(t, "chat-turns", "--dataset /data/chats.json --turns all").Points[0]
	if !own.AllTurns || own.PrefixTokens != 0 || own.ThinkTime.Max != 3000 {
		t.Errorf("%+v", own)
	}
}
