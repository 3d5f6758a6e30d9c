package watch

import (
	"fmt"
	"testing"
	"time"

	"perfdb/internal/measure/endpoint"
	"perfdb/schema"
)

func TestTheAcceptanceLengthIsThatOfThePoint(t *testing.T) {
	vllm := func(made, drafts, accepted int) string {
		return fmt.Sprintf("vllm:generation_tokens_total %d\nvllm:spec_decode_num_drafts_total %d\n"+
			"vllm:spec_decode_num_accepted_tokens_total %d\n", made, drafts, accepted)
	}
	const sglang = "sglang:generation_tokens_total 310\nsglang:num_requests_total 10\nsglang:spec_verify_calls_total 120\n"
	for name, c := range map[string]struct {
		before, after  string
		length, others float64
	}{
		"vLLM":             {vllm(900, 800, 100), vllm(1210, 900, 300), 3, 0},
		"a fresh SGLang":   {"sglang:num_running_reqs 0\n", sglang, 2.5, 0},
		"no drafts":        {vllm(0, 50, 50), vllm(310, 50, 50), 0, 0},
		"a restart":        {vllm(900, 800, 100), vllm(310, 100, 200), 0, 0},
		"beside other use": {vllm(0, 0, 0), vllm(620, 300, 300), 0, 0.5},
	} {
		e := newEngine(t, routes{"/metrics": c.before}, "")
		s := &Sampler{
			Server:  Server{pages: []*endpoint.Client{e.Client}},
			Traffic: func() Traffic { return Traffic{AtLeast: 310, AtMost: 310} },
		}
		s.Prepare(t.Context())
		s.Start(t.Context(), time.Now())
		e.show(c.after)
		s.Stop(t.Context())
		var row schema.Result
		s.Explain(&row)
		length := 0.0
		if row.SpecAcceptLength != nil {
			length = *row.SpecAcceptLength
		}
		if length != c.length || s.OthersShare() != c.others || length > 0 && len(row.Warnings) > 0 {
			t.Errorf("%s: the length is %g, the others' share %g, and the warnings %q", name, length, s.OthersShare(), row.Warnings)
		}
	}
}

func TestAReplicaThatDraftsNothingAddsNoAcceptedTokens(t *testing.T) {
	const plain = "sglang:generation_tokens_total 310\nsglang:num_requests_total 10\n"
	var total reading
	for _, text := range []string{plain + "sglang:spec_verify_calls_total 120\n", plain} {
		page, err := endpoint.ParseMetrics([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		total.add(readPage(page))
	}
	if *total.specTokens != 300 || *total.specSteps != 120 {
		t.Errorf("got %d tokens in %d steps, want 300 in 120", *total.specTokens, *total.specSteps)
	}
}
