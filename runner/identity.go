package runner

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"perfdb/datasets"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// Workload returns the workload columns of the point's rows. It reads no file,
// so for a dataset file or a trace it lacks what Plan.Preview adds.
func (p Point) Workload(plan Plan) schema.Workload {
	p = p.WithDefaults()
	w := schema.Workload{
		Phase:        p.Phase,
		API:          plan.withDefaults().API,
		Dataset:      filepath.Base(p.Dataset),
		InputTokens:  unlessZero(p.input().Nominal()),
		OutputTokens: unlessZero(p.output().Nominal()),
		Concurrency:  unlessZero(p.Concurrency),
		Rate:         unlessZero(p.Rate),
		Options:      p.options(),
	}
	if p.Trace != "" { // it is known by its content, not its name
		w.Dataset = "trace"
	}
	if len(plan.ExtraBody) > 0 {
		body, _ := json.Marshal(plan.ExtraBody) // Validate has tried it
		w.Options["extra_body"] = string(secret.RedactJSON(body))
	}
	w.Identify()
	return w
}

const datasetHashOption = "dataset_hash"

// options lists what shapes the load beyond the workload's own columns.
func (p Point) options() map[string]string {
	options := map[string]string{}
	if p.input().Varies() {
		options["input_distribution"] = p.input().Describe()
	}
	if p.output().Varies() {
		options["output_distribution"] = p.output().Describe()
	}
	if p.Dataset == DatasetText {
		options[datasetHashOption] = datasets.ProseHash()
	}
	if p.SharePrefixes {
		options["share_prefixes"] = "true"
	}
	if p.SessionHeader != "" {
		options["session_header"] = strings.ToLower(p.SessionHeader)
	}
	kindOf(p).identify(p, options)
	return options
}

func unlessZero[T int | float64](value T) *T {
	if value == 0 {
		return nil
	}
	return &value
}
