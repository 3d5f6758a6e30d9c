package runner

import (
	"context"
	"fmt"
	"slices"

	"perfdb/schema"
)

// spareFiles are left for the warehouse, /metrics and the runtime.
const spareFiles = 64

func (r *Runner) checkOpenFiles(context.Context) error {
	limit := openFileLimit()
	r.maxOpen = max(min(limit-spareFiles, MaxConcurrency), 1)
	for _, point := range r.plan.Points {
		if streams := point.WithDefaults().Concurrency; streams > r.maxOpen {
			return fmt.Errorf("--concurrency %d needs %d open files, but the limit is %d; raise it with `ulimit -n %[2]d`", streams, streams+spareFiles, limit)
		}
	}
	return nil
}

// checkLengths refuses the lengths that the user spelt out and the model cannot
// take. The generator trims the rest: a prefill at the limit, and the far tail
// of a distribution.
func (r *Runner) checkLengths(context.Context) error {
	if r.contextLimit == 0 {
		return nil
	}
	for _, point := range r.plan.Points {
		point = point.WithDefaults()
		switch input, output := point.Input.promised(), point.Output.promised(); {
		case point.readsFile():
		case r.isTrimmed(point):
			r.note("%s", r.trimNote())
		case input+output > r.contextLimit:
			return fmt.Errorf("%d input + %d output tokens are past the context limit of %s, which is %d; lower --input-tokens or --output-tokens, or raise the server's --max-model-len",
				input, output, r.model, r.contextLimit)
		case point.Input.longest()+point.Output.longest() > r.contextLimit:
			r.note("drawn lengths are cut to the context limit of %d tokens", r.contextLimit)
		}
	}
	return nil
}

func (r *Runner) isTrimmed(point Point) bool {
	return point.Phase == schema.PhasePrefill && point.Input.nominal() == r.contextLimit
}

func (r *Runner) trimNote() string {
	return fmt.Sprintf("the %s prefill prompt is trimmed to %d tokens, to leave room for one output token", schema.FormatTokens(r.contextLimit), r.contextLimit-1)
}

func (r *Runner) settleCapacity() {
	switch decodes := slices.ContainsFunc(r.plan.Points, func(p Point) bool { return p.Phase == schema.PhaseDecode }); {
	case r.plan.KVTokens > 0:
		r.cache.Tokens = r.plan.KVTokens
	case !decodes || r.plan.IgnoreCapacity:
	case r.cache.Tokens == 0:
		r.note("the server's KV capacity is unknown, so every decode cell is run; give it with --kv-tokens")
	case r.cache.MayBeHigh:
		r.note("the KV capacity of %d tokens is a sum over data-parallel engines; if each reports the total, as vLLM 0.10 does, give the true one with --kv-tokens", r.cache.Tokens)
	}
}

// overCapacity says why a decode cell is not run, or returns "".
func (r *Runner) overCapacity(point Point) string {
	needed := point.Concurrency * (point.Input.nominal() + point.Output.nominal())
	if point.Phase != schema.PhaseDecode || r.plan.IgnoreCapacity || r.cache.Tokens == 0 || needed <= r.cache.Tokens {
		return ""
	}
	return fmt.Sprintf("not run: it needs %d tokens of KV cache and the server has %d; --ignore-capacity runs it anyway", needed, r.cache.Tokens)
}
