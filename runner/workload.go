package runner

import (
	"cmp"
	"encoding/json"
	"math"
	"path/filepath"
	"strconv"
	"time"

	"perfdb/datasets"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

const (
	defaultStallTimeout = 10 * time.Minute
	defaultWindow       = 30 * time.Second

	fewestRequests  = 32
	fewestWaves     = 4
	arrivalSeconds  = 10 // long enough for a queue to show
	prefillRequests = 3  // one can take minutes
)

func (p Plan) withDefaults() Plan {
	p.API = cmp.Or(p.API, schema.APICompletions)
	p.StallTimeout = cmp.Or(p.StallTimeout, defaultStallTimeout)
	p.Repeat = cmp.Or(p.Repeat, 1)
	return p
}

// WithDefaults returns the point as it is measured. A prefill point always has
// one stream and one output token. Requests is the number that will be sent, or
// 0 where only Duration ends the point.
func (p Point) WithDefaults() Point {
	p.Phase = cmp.Or(p.Phase, schema.PhaseServe)
	p.Dataset = cmp.Or(p.Dataset, DatasetRandom)
	p.Arrival = cmp.Or(p.Arrival, ArrivalPoisson)
	p.Burstiness = cmp.Or(p.Burstiness, 1)
	p.PrefixGroups = cmp.Or(p.PrefixGroups, 1)
	switch p.Phase {
	case schema.PhasePrefill:
		p.Concurrency, p.Rate, p.Output = 1, 0, Length{Tokens: 1}
	case schema.PhaseDecode:
		p.Requests, p.Duration = 0, cmp.Or(p.Duration, defaultWindow)
	}
	p.Requests = p.requestCount()
	return p
}

func (p Point) requestCount() int {
	arrivals := func(seconds float64) int { return int(min(math.Ceil(p.Rate*seconds-1e-9), math.MaxInt32)) }
	switch {
	case p.Rate > 0 && p.Duration > 0:
		return min(max(arrivals(p.Duration.Seconds()), 1), cmp.Or(p.Requests, math.MaxInt))
	case p.Requests > 0 || p.Duration > 0:
		return p.Requests
	case p.Phase == schema.PhasePrefill:
		return prefillRequests
	case p.Concurrency <= 0:
		return max(fewestRequests, arrivals(arrivalSeconds))
	}
	waves := max(fewestWaves, (fewestRequests+p.Concurrency-1)/p.Concurrency)
	return max(waves*p.Concurrency, arrivals(arrivalSeconds))
}

func (p Point) readsFile() bool {
	return p.Dataset != "" && p.Dataset != DatasetRandom && p.Dataset != DatasetText
}

// Workload returns the workload columns of the point's rows. It reads no file,
// so for a dataset file the stored rows differ by the file's hash and the id.
func (p Point) Workload(plan Plan) schema.Workload {
	p = p.WithDefaults()
	w := schema.Workload{
		Phase:        p.Phase,
		API:          plan.withDefaults().API,
		Dataset:      filepath.Base(p.Dataset),
		InputTokens:  unlessZero(p.Input.nominal()),
		OutputTokens: unlessZero(p.Output.nominal()),
		Concurrency:  unlessZero(p.Concurrency),
		Rate:         unlessZero(p.Rate),
		Options:      p.options(),
	}
	if len(plan.ExtraBody) > 0 {
		body, _ := json.Marshal(plan.ExtraBody) // Validate has tried it
		w.Options["extra_body"] = string(secret.RedactJSON(body))
	}
	w.Identify()
	return w
}

const datasetHashOption = "dataset_hash"

// options lists what shapes the load beyond the workload's own columns, and
// leaves out defaults so that spelling one out changes no id.
func (p Point) options() map[string]string {
	options := map[string]string{}
	switch {
	case p.Rate > 0 && p.Arrival == ArrivalConstant:
		options["arrival"] = ArrivalConstant
	case p.Rate > 0 && p.Burstiness != 1:
		options["arrival"], options["burstiness"] = ArrivalGamma, strconv.FormatFloat(p.Burstiness, 'g', -1, 64)
	}
	if p.Input.varies() {
		options["input_distribution"] = p.Input.describe()
	}
	if p.Output.varies() {
		options["output_distribution"] = p.Output.describe()
	}
	if p.PrefixTokens > 0 {
		options["prefix_tokens"], options["prefix_groups"] = strconv.Itoa(p.PrefixTokens), strconv.Itoa(p.PrefixGroups)
	}
	if p.DistinctPrompts && p.Phase == schema.PhaseDecode {
		options["distinct_prompts"] = "true"
	}
	if p.Dataset == DatasetText {
		options[datasetHashOption] = datasets.ProseHash()
	}
	return options
}

func unlessZero[T int | float64](value T) *T {
	if value == 0 {
		return nil
	}
	return &value
}
