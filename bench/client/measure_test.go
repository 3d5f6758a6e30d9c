//go:build linux

package main

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"perfdb/bench/internal/metronome"
	"perfdb/internal/output/render"
)

func TestAReportIsInMillisecondsAndAMissingFigureIsAnError(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "r.json"), []byte(`{"n":3,"a":0.05,"b":0.25,"c":0.02,"d":null}`), 0o666); err != nil {
		t.Fatal(err)
	}
	f := fields{file: "r.json", completed: "n", ttftP50: "a", ttftP99: "b", tpotP50: "c", inSeconds: true}
	if got, err := f.read(dir); err != nil || got != (report{completed: 3, ttftP50: 50, ttftP99: 250, tpotP50: 20}) {
		t.Errorf("got %+v, %v", got, err)
	}
	f.tpotP50 = "d"
	if _, err := f.read(dir); err == nil || !strings.Contains(err.Error(), "no number at d") {
		t.Errorf("a null gave %v", err)
	}
}

func TestAClientThatSkipsWorkGetsNoFigures(t *testing.T) {
	for _, c := range []struct {
		client                    client
		completed, failed, served int
		accepted                  bool
	}{
		{perfdb, 100, 0, 100, true}, {perfdb, 99, 1, 100, false}, {aiperf, 99, 1, 100, true},
		{aiperf, 100, 0, 60, false}, {aiperf, 50, 0, 50, false}, {aiperf, 0, 100, 100, false},
	} {
		r := result{trial: trial{client: c.client, load: load{requests: 100}}, report: report{completed: c.completed, failed: c.failed}, truth: metronome.Truth{Requests: c.served}}
		if err := r.check(); (err == nil) != c.accepted {
			t.Errorf("%s with %d completed, %d failed and %d served: %v", c.client.name, c.completed, c.failed, c.served, err)
		}
	}
}

func TestNoTargetIsMetByARunThatFailed(t *testing.T) {
	all := results{{trial: trial{client: perfdb}, cost: cost{peakMB: 10}}, {trial: trial{client: perfdb}, err: errTooSlow}}
	if !math.IsNaN(all.worst(peakMB)) {
		t.Errorf("the worst of a failed run is %v", all.worst(peakMB))
	}
	var printed bytes.Buffer
	b := bench{out: render.New(&printed, render.FormatMarkdown)}
	b.atMost("a", all.worst(peakMB), 20)
	b.atMost("b", all[:1].worst(peakMB), 20)
	b.atLeast("c", all[:1].worst(peakMB), 20)
	if want := "Met: b is 10.0 (at most 20).\n\nMissed: c is 10.0 (at least 20).\n\n"; printed.String() != want {
		t.Errorf("printed %q, want %q", &printed, want)
	}
}

func TestOnlyATrueReadingOfTheWholeLoadCountsAsCapacity(t *testing.T) {
	for want, spoil := range map[string]func(*result){
		"":                                func(*result) {},
		"the run failed":                  func(r *result) { r.failed = 1 },
		"the server fell behind its pace": func(r *result) { r.tpotP50, r.truth.TPOTP50 = 25, 25 },
		"its error passed a bound":        func(r *result) { r.ttftP99 = 58 },
		"it did not open that many":       func(r *result) { r.truth.PeakStreams = 800 },
	} {
		r := result{
			trial:  trial{load: paced(1000, 50, 50, 3)},
			report: report{ttftP50: 50.5, ttftP99: 55, tpotP50: 20.1},
			truth:  metronome.Truth{TTFTP50: 50, TTFTP99: 52, TPOTP50: 20, PeakStreams: 1000},
		}
		spoil(&r)
		if got := faultOf(r, 1000); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
