package runner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/net/http/httpguts"

	"perfdb/runner/internal/api"
)

const (
	minRate, maxRate             = 0.0001, 100_000
	minBurstiness, maxBurstiness = 0.01, 1e6
)

// Validate reports the first thing in the plan that no server could make right.
// It does no I/O.
func (p Plan) Validate() error {
	p = p.withDefaults()
	if _, err := api.Find(p.API); err != nil {
		return err
	}
	switch {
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
	if err := cmp.Or(p.validateEndpoint(), api.ValidateExtraBody(p.ExtraBody), p.validateSearch()); err != nil {
		return err
	}
	for _, point := range p.Points {
		if err := p.validateSessionHeader(point.SessionHeader); err != nil {
			return err
		}
		point = p.startingPoint(point)
		if err := cmp.Or(point.validateLoad(), kindOf(point).validate(point.WithDefaults())); err != nil {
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

func (p Plan) validateSearch() error {
	if !p.FindMax {
		return nil
	}
	if len(p.SLO) == 0 {
		return errors.New("--find-max needs an --slo to hold, as --slo 'ttft_p99_ms<=500'")
	}
	for _, rule := range p.SLO {
		worsensWithLoad := rule.Metric.IsLatency() || rule.Metric.Name == "user_tok_s" || rule.Metric.Name == "gpu_power_w"
		if !worsensWithLoad || rule.AtMost == rule.Metric.HigherIsBetter {
			return fmt.Errorf("--find-max cannot search on %s, which more load does not break; "+
				"use a ceiling on a latency or a floor on user_tok_s", rule)
		}
	}
	return nil
}

var errNoConcurrency = errors.New("--concurrency must be 1 or more")

// validateLoad refuses the values that no kind takes, before defaults can hide them.
func (p Point) validateLoad() error {
	switch {
	case p.Rate != 0 && !(p.Rate >= minRate && p.Rate <= maxRate):
		return fmt.Errorf("--rate %g is outside the limits of 0.0001 to 100,000 requests a second", p.Rate)
	case p.Concurrency < 0:
		return errNoConcurrency
	case p.Concurrency > MaxConcurrency:
		return fmt.Errorf("--concurrency %d is over the limit of 100,000", p.Concurrency)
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
	return cmp.Or(p.validateTraceFlags(), p.validateSharing())
}

// validatePrompts is for the kinds whose prompts are generated or read from a file.
func (p Point) validatePrompts() error {
	if err := p.validateNoTurns(); err != nil {
		return err
	}
	if p.Output != (Length{}) || !p.readsFile() {
		if err := p.output().Validate(); err != nil {
			return fmt.Errorf("--output-tokens: %w", err)
		}
	}
	if p.readsFile() {
		if p.Input != (Length{}) || p.PrefixTokens != 0 {
			return p.fileError()
		}
		return nil
	}
	if err := p.input().Validate(); err != nil {
		return fmt.Errorf("--input-tokens: %w", err)
	}
	switch {
	case p.PrefixTokens < 0 || p.PrefixGroups < 0:
		return errors.New("a shared prefix needs a length and a number of groups of 1 or more")
	case p.PrefixTokens >= p.input().Nominal():
		return fmt.Errorf("the shared prefix of %d tokens is part of the prompt, "+
			"so --input-tokens must be above it, not %d", p.PrefixTokens, p.input().Nominal())
	}
	return nil
}

// validateFixedPrompts is for the kinds whose requests are all of one size.
func (p Point) validateFixedPrompts() error {
	if err := p.validatePrompts(); err != nil {
		return err
	}
	switch {
	case p.readsFile():
		return p.fileError()
	case p.PrefixTokens > 0 || p.input().Varies() || p.output().Varies():
		return fmt.Errorf("the %s phase takes fixed lengths and no shared prefix; use --phase serve for those", p.Phase)
	}
	return nil
}

func (p Point) fileError() error {
	return fmt.Errorf("--dataset %s is a file, whose prompts are sent as they are; "+
		"--input-tokens, a shared prefix and the prefill and decode phases need --dataset random or text", p.Dataset)
}
