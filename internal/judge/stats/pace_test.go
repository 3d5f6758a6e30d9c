package stats

import "testing"

func TestTurnsThatHitTheCacheDoNotMakeAMachineUnsteady(t *testing.T) {
	// Each reply is slowed by the uncached tokens of the prompt that arrives during it.
	var streams []Stream
	at := 0.0
	for i := range 400 {
		stream := Stream{Sent: at, First: at, Input: 5000, Output: 100}
		if i >= 200 {
			stream.Cached = 4900
		}
		took := 1 + float64(stream.Input-stream.Cached)/10_000
		stream.Last = at + took
		streams = append(streams, stream)
		at += 0.6 * took
	}
	if sd, _ := Unsteadiness(streams); sd > 0.01 {
		t.Errorf("the speed seems to vary by %.1f%%", 100*sd)
	}
	for i := range streams {
		streams[i].Cached = 0
	}
	if sd, _ := Unsteadiness(streams); sd < 0.03 {
		t.Errorf("with nothing to explain it, the speed seems to vary by only %.1f%%", 100*sd)
	}
}
