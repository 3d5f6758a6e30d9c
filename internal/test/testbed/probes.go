package testbed

import (
	"math"
	"math/rand/v2"
	"strconv"

	"perfdb/schema"
)

// Probed gives a run of one launch so many rows of a fidelity probe, and says so in its results.
func Probed(run schema.Bundle, rows int) schema.Bundle {
	run.Probes = Probes(run.Results[0].LaunchID, rows, rand.New(rand.NewPCG(1, 1)))
	for i := range run.Results {
		run.Results[i].ProbeID = schema.HashID("probe")
		run.Results[i].ProbeLoss = new(2.5)
	}
	return run
}

// Probes returns what one launch of a model with 150,000 tokens says of texts of 200.
// Launches agree on the tokens, and differ in every log probability by the noise.
func Probes(launchID string, count int, noise *rand.Rand) []schema.Probe {
	const vocabulary, textTokens, top = 150_000, 200, 5
	model := rand.New(rand.NewPCG(2, 2))
	rows := make([]schema.Probe, count)
	for i := range rows {
		row := schema.Probe{
			LaunchID: launchID, Text: "text-" + strconv.Itoa(i/textTokens), Kind: schema.TextProse,
			Pass: schema.PassScore, Position: i % textTokens,
		}
		logprob := -0.7 * model.ExpFloat64()
		for range top {
			row.TopTokenIDs = append(row.TopTokenIDs, int(math.Pow(vocabulary, model.Float64()))) // by Zipf's law
			noisy := logprob * (1 + 0.01*noise.NormFloat64())
			row.TopLogprobs = append(row.TopLogprobs, math.Round(noisy*1e4)/1e4)
			logprob -= 1.5 * model.ExpFloat64()
		}
		rank := min(int(model.ExpFloat64()), top-1)
		row.TokenID = new(row.TopTokenIDs[rank])
		row.Logprob = new(row.TopLogprobs[rank])
		rows[i] = row
	}
	return rows
}
