package schema

import (
	"strings"
	"testing"
)

func TestParseTokens(t *testing.T) {
	for text, want := range map[string]int{"128": 128, "8K": 8192, "251 k": 257024, "1M": 1 << 20, "0.5K": 512} {
		if got, err := ParseTokens(text); err != nil || got != want {
			t.Errorf("%q: %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "K", "-1", "1.5", "NaN", "Inf", "1e30", "8KB"} {
		if got, err := ParseTokens(text); err == nil {
			t.Errorf("%q: %d", text, got)
		}
	}
}

func TestParseRules(t *testing.T) {
	rules, err := ParseRules("TTFT_p99_ms <= 1.5s, output_tok_s≥9000")
	if err != nil || rules[0].String() != "ttft_p99_ms<=1500" || rules[1].String() != "output_tok_s>=9000" {
		t.Fatalf("%v, %v", rules, err)
	}
	if !rules[0].Holds(1500) || rules[0].Holds(1500.1) || !rules[1].Holds(9000) || rules[1].Holds(8999) {
		t.Error("the bound itself must pass, and nothing beyond it")
	}
	for text, cause := range map[string]string{
		"ttft_p99<=5": "did you mean ttft_p99_ms", "output_tok_s>=9,000": "without separators",
		"output_tok_s>=9ms": "is in tok/s", "": "cannot read",
	} {
		if _, err := ParseRules(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: %v, want %q", text, err, cause)
		}
	}
}

func TestParseKey(t *testing.T) {
	for text, want := range map[string]string{
		"Engine-Commit": "engine_commit", "gpus": "gpu_count", "flag.--max_num_seqs": "flags.max-num-seqs",
		"tags.A.b": "tags.A.b", "baseline": "tags.baseline",
	} {
		if key, err := ParseKey(text); err != nil || key.String() != want {
			t.Errorf("%q: %v, %v", text, key, err)
		}
	}
	for text, cause := range map[string]string{"pr": "tags.pr", "flags": "name an entry", "gpu.x": "has no entries"} {
		if _, err := ParseKey(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: %v, want %q", text, err, cause)
		}
	}
}
