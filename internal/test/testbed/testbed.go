// Package testbed makes synthetic runs for tests and benchmarks. Their numbers
// are invented, and their engine says so.
package testbed

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// RunsPerName is how many consecutive runs share a name and a setup.
const RunsPerName = 10

var (
	epoch  = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	models = []string{"example/Small-8B", "example/Medium-32B-FP8", "example/Large-70B-NVFP4"}
	gpus   = []string{"NVIDIA H100 80GB HBM3", "NVIDIA H200", "NVIDIA B200", "NVIDIA L40S"}
)

// Run returns the nth run of one fixed series, named "setup-" and n/RunsPerName.
// It has three points of 16 requests, with 2% of noise between runs.
func Run(n int) schema.Bundle {
	group := n / RunsPerName
	random := rand.New(rand.NewPCG(uint64(n), 0))
	seqs := strconv.Itoa(64 << (group % 5))
	model := models[group/20%len(models)]
	base := template(schema.HashID("testbed", n), "setup-"+strconv.Itoa(group), epoch.Add(time.Duration(n)*time.Minute))
	base.Tags = map[string]string{"pr": strconv.Itoa(n)}
	base.Setup = schema.Setup{
		Model: model, ServedModel: model, Quantization: schema.PrecisionInName(model),
		Engine: schema.EngineSim, EngineVersion: "1.0.0", EngineCommit: schema.HashID("commit", group/5),
		GPU: gpus[group/5%len(gpus)], GPUCount: new(2), TP: new(2), DP: new(1), PP: new(1),
		LaunchCmd: fmt.Sprintf("perfdb sim %s --tensor-parallel-size 2 --max-num-seqs %s", model, seqs),
		Flags:     map[string]string{"tensor-parallel-size": "2", "max-num-seqs": seqs},
	}
	base.LaunchID = schema.HashID("launch", n)
	var bundle schema.Bundle
	for point, concurrency := range []int{4, 16, 64} {
		tpot := (8 + 0.2*float64(concurrency)) / (1 + 0.05*float64(group%5)) * math.Exp(0.02*random.NormFloat64())
		requests := Requests(random, 16, tpot)
		bundle.Results = append(bundle.Results, measured(base, point, concurrency, tpot, requests))
		bundle.Requests = append(bundle.Requests, requests...)
	}
	return bundle
}

func template(id, name string, start time.Time) schema.Result {
	return schema.Result{Run: schema.Run{
		RunID: id, Name: name, RunStatus: schema.RunComplete, StartedAt: start,
		Source: schema.SourcePerfdb, Host: "bench", URL: "http://localhost:8000",
		Spec: `{"input_tokens":[1024],"output_tokens":[128],"concurrency":[4,16,64]}`,
	}}
}

// measured returns the row that sums up some requests, and marks them as its point's.
func measured(row schema.Result, point, concurrency int, tpot float64, requests []schema.Request) schema.Result {
	row.Point = point
	row.Workload = schema.Workload{
		Phase: schema.PhaseServe, API: schema.APICompletions, Dataset: "random",
		InputTokens: new(1024), OutputTokens: new(128), Concurrency: new(concurrency),
	}
	var summary schema.Summary
	for i := range requests {
		requests[i].Point = point
		summary.Add(&requests[i], nil)
	}
	summary.Fill(&row, float64(len(requests))*128*tpot/1000/float64(concurrency))
	row.TokenSource = schema.TokensFromUsage
	row.Derive()
	return row
}

// Requests returns successful requests of 128 tokens, at about tpot milliseconds each.
func Requests(random *rand.Rand, count int, tpot float64) []schema.Request {
	microseconds := func(ms float64) *float64 { return new(math.Round(ms*1000) / 1000) }
	requests := make([]schema.Request, count)
	for i := range requests {
		ttft, pace := 5*tpot*math.Exp(0.2*random.NormFloat64()), tpot*math.Exp(0.03*random.NormFloat64())
		requests[i] = schema.Request{
			Index: i, Status: schema.StatusOK, FinishReason: "length",
			StartMS: microseconds(float64(i) * (1 + random.Float64()/float64(i+1))), ScheduleLag: microseconds(random.Float64() / 5),
			TTFT: microseconds(ttft), TPOT: microseconds(pace), E2E: microseconds(ttft + 127*pace), ITLMax: microseconds(pace * (1 + random.Float64())),
			InputTokens: new(1024), OutputTokens: new(128), Chunks: new(128),
		}
	}
	return requests
}

// Fill stores the first count runs of the series, without their requests, in the warehouse in dir.
func Fill(dir string, count int) error {
	warehouse, err := store.Open(dir)
	if err != nil {
		return err
	}
	numbers := make([]int, count)
	for n := range numbers {
		numbers[n] = n
	}
	for chunk := range slices.Chunk(numbers, 2000) {
		bundles := make([]schema.Bundle, len(chunk))
		for i, n := range chunk {
			bundles[i].Results = Run(n).Results
		}
		if _, err := warehouse.Put(bundles...); err != nil {
			return err
		}
	}
	return nil
}
