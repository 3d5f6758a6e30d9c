package fidelity_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"perfdb/internal/judge/fidelity"
	"perfdb/internal/sim"
	"perfdb/runner"
	"perfdb/schema"
)

var launches atomic.Int64

// probed launches a simulator for each config, and probes them as the replicas of one launch.
func probed(t *testing.T, configs ...sim.Config) fidelity.Side {
	t.Helper()
	plan := runner.Plan{Points: []runner.Point{
		{Input: runner.Length{Tokens: 16}, Output: runner.Length{Tokens: 4}, Concurrency: 1},
	}}
	for _, config := range configs {
		config.Fixed = &sim.Fixed{TTFT: time.Microsecond, PerToken: time.Millisecond}
		server, err := sim.Listen(sim.AnyPort, config)
		if err != nil {
			t.Fatal(err)
		}
		defer server.Close()
		plan.URLs = append(plan.URLs, server.URL)
	}
	prepared, err := runner.Prepare(t.Context(), plan)
	if err != nil {
		t.Fatal(err)
	}
	probe, err := prepared.Probe(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	id := fmt.Sprint(launches.Add(1))
	for i := range probe.Rows {
		probe.Rows[i].LaunchID = id
	}
	return fidelity.Side{Answers: []schema.Answers{probe.Answers}, Probes: probe.Rows}
}

var healthySide struct {
	sync.Once
	fidelity.Side
}

func healthy(t *testing.T) fidelity.Side {
	t.Helper()
	healthySide.Do(func() { healthySide.Side = probed(t, sim.Config{}) })
	return healthySide.Side
}

func joined(sides ...fidelity.Side) (all fidelity.Side) {
	for _, side := range sides {
		all.Answers = append(all.Answers, side.Answers...)
		all.Probes = append(all.Probes, side.Probes...)
	}
	return all
}

func answering(answers sim.Answers) sim.Config { return sim.Config{Answers: answers} }

func want(t *testing.T, got fidelity.Result, verdict fidelity.Verdict, reason string) {
	t.Helper()
	if got.Verdict != verdict || !strings.Contains(got.Reason, reason) {
		t.Errorf("got %s (%s), want %s (%s)", got.Verdict, got.Reason, verdict, reason)
	}
}

func TestNoiseIsNoShift(t *testing.T) {
	noisy := answering(sim.Answers{Noise: new(1e-3)})
	a, b, c := probed(t, noisy), probed(t, noisy), probed(t, noisy)
	got := fidelity.Compare(a, b)
	want(t, got, fidelity.Same, "within the noise")
	if !got.Provisional || *got.KL < 5e-4 || got.Long == nil || got.Replies == nil {
		t.Errorf("one launch a side gives %+v, with KL %g", got, *got.KL)
	}
	if got = fidelity.Compare(joined(a, c), b); got.Provisional || got.Verdict != fidelity.Same {
		t.Errorf("two launches of the reference give %+v", got)
	}
	// A candidate cannot hide behind a noise of its own.
	want(t, fidelity.Compare(a, probed(t, answering(sim.Answers{Noise: new(0.05)}))), fidelity.Shifted, "")
}

func TestShiftHasItsSize(t *testing.T) {
	for _, shift := range []float64{0.001, 0.1} {
		got := fidelity.Compare(healthy(t), probed(t, answering(sim.Answers{Shift: shift})))
		want(t, got, fidelity.Shifted, "same top token")
		if ratio := *got.KL / shift; math.Abs(math.Log(ratio)) > math.Log(1.6) {
			t.Errorf("a shift of %g measures %g", shift, *got.KL)
		}
		if *got.KLLow >= *got.KL || *got.KLHigh <= *got.KL || *got.Top1Low >= *got.Top1High {
			t.Errorf("the intervals do not enclose their values: %+v", got.Distance)
		}
	}
}

func TestEachBreakIsFound(t *testing.T) {
	for kind, reason := range map[sim.Break]string{
		"bang": "repetitive", "empty": "empty", "endless": "do not end", "random": "",
		"decode": "", "cache": "", "turns": "", "long": "",
	} {
		t.Run(string(kind), func(t *testing.T) {
			broken := probed(t, answering(sim.Answers{Break: kind}))
			want(t, fidelity.Compare(healthy(t), broken), fidelity.Broken, reason)
			if fidelity.Fault(healthy(t).Answers[0], broken.Answers[0]) == "" {
				t.Error("the summary alone does not show it")
			}
			if kind == sim.Decode || kind == sim.Cache {
				// A real server would report high probabilities for its garbage.
				own := schema.Answers{ProbeSelfAgreement: broken.Answers[0].ProbeSelfAgreement}
				if fault := fidelity.Fault(schema.Answers{}, own); !strings.Contains(fault, "would not choose") {
					t.Errorf("scoring its own replies finds %q", fault)
				}
			}
		})
	}
}

func TestWithoutLogprobs(t *testing.T) {
	plain := func(kind sim.Break) fidelity.Side {
		dialect := sim.Dialect{NoLogprobs: true, RefuseUnknownFields: true}
		return probed(t, sim.Config{Dialect: dialect, Answers: sim.Answers{Break: kind}})
	}
	reference := plain("")
	want(t, fidelity.Compare(reference, plain("")), fidelity.Unknown, "no log probabilities")
	want(t, fidelity.Compare(healthy(t), reference), fidelity.Unknown, "no log probabilities")
	for _, kind := range []sim.Break{"bang", "empty", "endless"} {
		want(t, fidelity.Compare(reference, plain(kind)), fidelity.Broken, "")
	}
}

func TestWhatCannotBeCompared(t *testing.T) {
	other := probed(t, sim.Config{Dialect: sim.Dialect{OtherTokenizer: true}})
	want(t, fidelity.Compare(healthy(t), other), fidelity.Unknown, "different tokenizers")
	want(t, fidelity.Compare(healthy(t), fidelity.Side{Answers: []schema.Answers{{}}}), fidelity.Unknown, "not probed")
	want(t, fidelity.Compare(fidelity.Side{}, healthy(t)), fidelity.Unknown, "not probed")
	want(t, fidelity.Compare(healthy(t), fidelity.Side{Answers: healthy(t).Answers}), fidelity.Unknown, "rows")

	short := fidelity.Compare(healthy(t), probed(t, sim.Config{MaxModelLen: 1024}))
	want(t, short, fidelity.Same, "")
	if short.Long != nil {
		t.Errorf("a server with a short context has a long one's verdict: %+v", short.Long)
	}
}

func TestOneBrokenLaunch(t *testing.T) {
	bang := probed(t, answering(sim.Answers{Break: "bang"}))
	again := probed(t, sim.Config{})
	want(t, fidelity.Compare(healthy(t), joined(again, bang)), fidelity.Broken, "")
	want(t, fidelity.Compare(joined(bang, healthy(t)), again), fidelity.Same, "")
	want(t, fidelity.Compare(fidelity.Side{}, bang), fidelity.Broken, "")
	want(t, fidelity.Compare(bang, bang), fidelity.Broken, "")
	if got := fidelity.Compare(bang, again); got.Verdict != fidelity.Unknown || got.ReferenceFault == "" {
		t.Errorf("a broken reference gives %+v", got)
	}
}

func TestOneBrokenReplica(t *testing.T) {
	replicas := probed(t, sim.Config{}, answering(sim.Answers{Break: "decode"}), sim.Config{})
	want(t, fidelity.Compare(healthy(t), replicas), fidelity.Broken, "")
}

// Garbage that the server is sure of passes every check that needs no reference.
func TestConfidentGarbageInConversations(t *testing.T) {
	reference := healthy(t)
	reference.Probes = slices.Clone(reference.Probes)
	candidate := fidelity.Side{Answers: reference.Answers, Probes: slices.Clone(reference.Probes)}
	for i, row := range candidate.Probes {
		if row.Kind == schema.TextTurns && row.Pass == schema.PassWarm {
			other := 900_000 + i
			candidate.Probes[i].TokenID = &other
			candidate.Probes[i].TopTokenIDs = append([]int{other}, row.TopTokenIDs[1:]...)
			reference.Probes[i].TopLogprobs = []float64{-0.1, -3, -4, -5, -6}
		}
	}
	want(t, fidelity.Compare(reference, candidate), fidelity.Broken, "6 of its 6 replies in conversations")
}
