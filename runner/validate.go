package runner

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/net/http/httpguts"

	"perfdb/schema"
)

const (
	minRate, maxRate             = 0.0001, 100_000
	minBurstiness, maxBurstiness = 0.01, 1e6
)

// Validate reports the first thing in the plan that no server could make right.
// It does no I/O.
func (p Plan) Validate() error {
	p = p.withDefaults()
	switch {
	case p.API != schema.APICompletions && p.API != schema.APIChat:
		return fmt.Errorf("unknown --api %q; use completions or chat", p.API)
	case p.StallTimeout < 0:
		return errors.New("--stall-timeout must be above 0")
	case p.Repeat < 0:
		return errors.New("--repeat must be 1 or more")
	case p.KVTokens < 0:
		return errors.New("--kv-tokens must be 1 or more")
	case len(p.Points) == 0:
		return errors.New("there is no workload to measure")
	case len(p.Points) > MaxPoints:
		return fmt.Errorf("%d points are over the limit of 10,000 in a run; shorten the lists", len(p.Points))
	}
	if err := cmp.Or(p.validateEndpoint(), p.validateExtraBody(), p.validateSearch()); err != nil {
		return err
	}
	for _, point := range p.Points {
		point = p.startingPoint(point)
		if err := cmp.Or(point.validateLoad(), point.WithDefaults().validatePrompts()); err != nil {
			return err
		}
	}
	return nil
}

func (p Plan) validateEndpoint() error {
	if len(p.URLs) == 0 {
		return errors.New("there is no --url to measure")
	}
	if !httpguts.ValidHeaderFieldValue(p.APIKey) {
		return errors.New("the API key holds a line break or another control character")
	}
	for name, value := range p.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return errors.New("a --header has a character that HTTP forbids; write it as 'Name: value'")
		}
	}
	_, err := p.clients(nil)
	return err
}

// ownFields would make a row describe another request than the one sent.
var ownFields = map[string]string{
	"model":                 "use --model",
	"prompt":                "use --dataset",
	"messages":              "use --dataset",
	"max_tokens":            "use --output-tokens",
	"max_completion_tokens": "use --output-tokens",
}

func (p Plan) validateExtraBody() error {
	if _, err := json.Marshal(p.ExtraBody); err != nil {
		return fmt.Errorf("--extra-body is not JSON: %w", err)
	}
	for _, key := range slices.Sorted(maps.Keys(p.ExtraBody)) {
		switch value := fmt.Sprint(p.ExtraBody[key]); {
		case ownFields[key] != "":
			return fmt.Errorf("--extra-body cannot set %q; %s", key, ownFields[key])
		case key == "stream" && value != "true":
			return errors.New(`--extra-body cannot turn "stream" off: tokens are timed as they arrive`)
		case key == "n" && value != "1", key == "echo" && value == "true":
			return fmt.Errorf("--extra-body cannot set %q: a stream must hold one answer and nothing else", key)
		}
	}
	return nil
}

func (p Plan) validateSearch() error {
	if !p.FindMax {
		return nil
	}
	if len(p.SLO) == 0 {
		return errors.New("--find-max needs an --slo to hold, as --slo 'ttft_p99_ms<=500'")
	}
	for _, rule := range p.SLO {
		worsensWithLoad := !rule.Metric.HigherIsBetter || rule.Metric.Name == "user_tok_s"
		if !worsensWithLoad || rule.AtMost == rule.Metric.HigherIsBetter {
			return fmt.Errorf("--find-max cannot search on %s, which more load does not break; use a ceiling on a latency or a floor on user_tok_s", rule)
		}
	}
	return nil
}

func (p Point) validateLoad() error {
	switch {
	case !slices.Contains([]string{"", schema.PhaseServe, schema.PhasePrefill, schema.PhaseDecode}, p.Phase):
		return fmt.Errorf("unknown --phase %q; use serve, prefill or decode", p.Phase)
	case p.Rate != 0 && !(p.Rate >= minRate && p.Rate <= maxRate):
		return fmt.Errorf("--rate %g is outside the limits of 0.0001 to 100,000 requests a second", p.Rate)
	case p.Concurrency < 0, p.Concurrency == 0 && p.Rate == 0 && p.Phase != schema.PhasePrefill:
		return errors.New("--concurrency must be 1 or more")
	case p.Concurrency > MaxConcurrency:
		return fmt.Errorf("--concurrency %d is over the limit of 100,000", p.Concurrency)
	case p.Rate > 0 && p.Phase == schema.PhaseDecode:
		return errors.New("the decode phase holds a number of streams open; use --concurrency, not --rate")
	case !slices.Contains([]string{"", ArrivalPoisson, ArrivalConstant, ArrivalGamma}, p.Arrival):
		return fmt.Errorf("unknown arrival shape %q; use poisson, constant or gamma", p.Arrival)
	case p.Burstiness != 0 && !(p.Burstiness >= minBurstiness && p.Burstiness <= maxBurstiness):
		return fmt.Errorf("burstiness %g is outside the limits of 0.01 to 1,000,000", p.Burstiness)
	case p.Burstiness != 0 && p.Burstiness != 1 && p.Arrival != "" && p.Arrival != ArrivalGamma:
		return fmt.Errorf("burstiness shapes gamma arrivals, not %s ones", p.Arrival)
	case p.Requests < 0:
		return errors.New("--requests must be 1 or more")
	case p.Duration < 0:
		return errors.New("--duration must be above 0")
	case p.Warmup != nil && *p.Warmup < 0:
		return errors.New("--warmup must be 0 or more")
	}
	return nil
}

func (p Point) validatePrompts() error {
	if p.Output != (Length{}) || !p.readsFile() {
		if err := p.Output.validate(); err != nil {
			return fmt.Errorf("--output-tokens: %w", err)
		}
	}
	if p.readsFile() {
		if p.Input != (Length{}) || p.PrefixTokens != 0 || p.Phase != schema.PhaseServe {
			return fmt.Errorf("--dataset %s is a file, whose prompts are sent as they are; --input-tokens, a shared prefix and the prefill and decode phases need --dataset random or text", p.Dataset)
		}
		return nil
	}
	if err := p.Input.validate(); err != nil {
		return fmt.Errorf("--input-tokens: %w", err)
	}
	switch {
	case p.PrefixTokens < 0 || p.PrefixGroups < 0:
		return errors.New("a shared prefix needs a length and a number of groups of 1 or more")
	case p.PrefixTokens >= p.Input.nominal():
		return fmt.Errorf("the shared prefix of %d tokens is part of the prompt, so --input-tokens must be above it, not %d", p.PrefixTokens, p.Input.nominal())
	case p.Phase != schema.PhaseServe && (p.PrefixTokens > 0 || p.Input.varies() || p.Output.varies()):
		return fmt.Errorf("the %s phase takes fixed lengths and no shared prefix; use --phase serve for those", p.Phase)
	}
	return nil
}
