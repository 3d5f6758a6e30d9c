package rowtest

import (
	"fmt"
	"math"

	"perfdb/schema"
)

// What a run's notation adds for its probe.
const (
	Sound = " probe_id=a probe_loss=2 probe_long_loss=2 probe_bad_replies=0 probe_endless_replies=0 probe_self_agreement=1 "
	// Garbled answers are broken on their own evidence.
	Garbled = Sound + "probe_bad_replies=1 "
	// Perplexed answers are broken only beside sound ones.
	Perplexed = Sound + "probe_loss=5 "
)

// Probes returns token rows for the first launch of a run that has the probe's columns. Its tags
// "shift" and "long_shift" give the percentage of places at which its first choice is another.
func Probes(rows []schema.Result) []schema.Probe {
	const texts, places = 4, 50
	head := &rows[0]
	var probes []schema.Probe
	add := func(text, kind, pass, tag string) {
		var percent int
		_, _ = fmt.Sscan(head.Tags[tag], &percent) // none is 0
		for place := range places {
			row := schema.Probe{
				RunID: head.RunID, LaunchID: head.LaunchID, Text: text, Kind: kind, Pass: pass, Position: place,
				TokenID: new(1), Logprob: new(math.Log(0.5)),
				TopTokenIDs: []int{1, 2}, TopLogprobs: []float64{math.Log(0.5), math.Log(0.3)},
			}
			if 100*place < percent*places {
				row.TopTokenIDs, row.Logprob = []int{2, 1}, new(math.Log(0.3))
			}
			probes = append(probes, row)
		}
	}
	for i := range texts {
		add(fmt.Sprint("text", i), schema.TextProse, schema.PassScore, "shift")
		add(fmt.Sprint("text", i), schema.TextProse, schema.PassRescore, "shift")
	}
	add("long", schema.TextLong, schema.PassScore, "long_shift")
	return probes
}
