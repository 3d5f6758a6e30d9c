package watch

import (
	"perfdb/internal/measure/endpoint"
	"perfdb/schema"
)

// speculation counts the steps that verified a draft, and the tokens that they gave.
type speculation struct{ specSteps, specTokens *int }

var (
	specSteps  counter = func(r *reading) *int { return r.specSteps }
	specTokens counter = func(r *reading) *int { return r.specTokens }
)

// vllmSpeculation adds to the accepted tokens the one that the model itself gives in each step.
func vllmSpeculation(page endpoint.Metrics) speculation {
	steps := sum(page["vllm:spec_decode_num_drafts_total"])
	accepted := sum(page["vllm:spec_decode_num_accepted_tokens_total"])
	if steps == nil || accepted == nil {
		return speculation{}
	}
	return speculation{steps, plus(steps, accepted)}
}

// sglangSpeculation leaves out each request's first token, which comes from the prefill.
// The gauge sglang:spec_accept_length covers only the last few steps, so it is not used.
func sglangSpeculation(page endpoint.Metrics) speculation {
	made, steps := sum(page["sglang:generation_tokens_total"]), sum(page["sglang:spec_verify_calls_total"])
	if made == nil || orZero(steps) == 0 { // a replica that drafts nothing must not add its tokens to the others'
		return speculation{}
	}
	requests := orZero(sum(page["sglang:num_requests_total"]))
	return speculation{steps, new(*made - requests)}
}

func (s *Sampler) explainSpeculation(row *schema.Result, traffic Traffic) {
	steps, tokens := orZero(s.growth(specSteps)), orZero(s.growth(specTokens))
	if steps <= 0 || tokens < steps {
		return
	}
	row.SpecAcceptLength = new(float64(tokens) / float64(steps))
	if traffic.RandomPrompts {
		warn(row, "random prompts distort how many drafted tokens are accepted, and so the speed of speculative "+
			"decoding; give --dataset a file of real prompts")
	}
}
