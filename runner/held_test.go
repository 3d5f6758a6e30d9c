package runner

import (
	"testing"
	"time"

	"perfdb/schema"
)

func TestAFewEarlyTokensCostAShortReplyItsTPOT(t *testing.T) {
	for name, test := range map[string]struct {
		server *streamer
		tokens int
		ttft   float64
	}{
		"one marker":                  {&streamer{hidden: 1}, 8, 50},
		"two markers":                 {&streamer{hidden: 2}, 8, 70},
		"three markers":               {&streamer{hidden: 3}, 8, 90},
		"three markers and no counts": {&streamer{hidden: 3, finalUsage: true}, 8, 90},
		"a buffer of three events":    {&streamer{buffer: 200}, 8, 70},
		"a buffer of four events":     {&streamer{buffer: 270}, 16, 90},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			plan := Plan{Points: []Point{closed(32, test.tokens, 2, 4)}, SLO: mustRules(t, "tpot_p50_ms<=19")}
			row := test.server.run(t, plan).Results[0]
			near(t, "the TTFT that users saw", row.TTFTP50, test.ttft, 0.001)
			if row.TPOTP50 != nil || row.ITLP50 != nil || row.GoodputPerS != nil || holds(&row, plan.SLO) {
				t.Errorf("got %+v and %+v", row.Latency, row.Throughput)
			}
			wantMention(t, row.Warnings, "buffering")
		})
	}
}

func TestShortSpeculativeRepliesAreNotFlagged(t *testing.T) {
	for name, test := range map[string]struct {
		server *streamer
		tpot   float64
	}{
		"a chunk a step":         {&streamer{perChunk: 4, firstAlone: true}, 20},
		"the same and no counts": {&streamer{perChunk: 4, firstAlone: true, finalUsage: true}, 20},
		"an event a token":       {&streamer{perStep: 4}, 20},
		"a first step of three":  {&streamer{perChunk: 3}, 20 * 6.0 / 8},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			row := test.server.run(t, planOf(closed(32, 9, 2, 4))).Results[0]
			near(t, "TPOT", row.TPOTP50, test.tpot, 0.001)
			if row.Warnings != nil {
				t.Errorf("got the warnings %q", row.Warnings)
			}
		})
	}
}

func TestALongerTrialFindsAParserOnChat(t *testing.T) {
	for name, test := range map[string]struct {
		server   *streamer
		held     bool
		counting int32 // the longer trial is one
	}{
		"a parser that lets short replies pass": {&streamer{hidden: 40, hiddenPast: 8}, true, 5},
		"no parser":                             {&streamer{}, false, 1},
		"speculation":                           {&streamer{perChunk: 3, firstAlone: true}, false, 1},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			row := test.server.run(t, Plan{API: schema.APIChat, Points: []Point{closed(32, 60, 2, 4)}}).Results[0]
			if !test.held {
				near(t, "TPOT", row.TPOTP50, 20, 0.001)
			}
			if (row.TPOTP50 == nil) != test.held || mentions(row.Warnings, "buffering") != test.held {
				t.Errorf("got %+v and the warnings %q", row.Latency, row.Warnings)
			}
			if counting := test.server.counting.Load(); counting != test.counting {
				t.Errorf("%d requests asked for running usage, want %d", counting, test.counting)
			}
		})
	}
}

func TestAVeryFastServerKeepsItsTTFT(t *testing.T) {
	onFakeClock(t, "after a long prefill", func(t *testing.T) {
		server := &streamer{ttft: 3 * time.Second, gap: 300 * time.Microsecond}
		row := server.run(t, planOf(closed(32, 32, 2, 4))).Results[0]
		near(t, "TTFT", row.TTFTP50, 3000, 0.001)
		wantMention(t, row.Warnings, "either the server is that fast, or buffering")
		if row.TPOTP50 != nil || mentions(row.Warnings, "proxy") {
			t.Errorf("got %+v and the warnings %q", row.Latency, row.Warnings)
		}
	})
	onFakeClock(t, "with longer replies", func(t *testing.T) {
		server := &streamer{ttft: 3 * time.Second, gap: 300 * time.Microsecond}
		row := server.run(t, planOf(closed(32, 256, 2, 4))).Results[0]
		near(t, "TPOT", row.TPOTP50, 0.3, 0.001)
		if row.Warnings != nil {
			t.Errorf("got the warnings %q", row.Warnings)
		}
	})
}
