package meaning

import (
	"slices"
	"strings"

	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
)

// A role is what a word of a heading adds to the name of a speed.
type role int

const (
	other role = iota
	ofOutput
	ofDecode
	ofInput
	ofTotal
	ofAll
	perUser
	perGPU
	peak
	speed
	tokens
	requests
	minutes
	kilo
	filler
	derived
)

var (
	roles = spelling.Index(map[role]string{
		ofOutput: "output out generation generated gen completion",
		ofDecode: "decode decoding tg eval",
		ofInput:  "input in prompt prefill pp",
		ofTotal:  "total",
		ofAll:    "aggregate agg overall wall e2e system combined",
		perUser:  "user req request stream single",
		perGPU:   "gpu",
		peak:     "peak max best",
		speed:    "throughput tput thpt speed rate",
		tokens:   "toks",
		requests: "reqs",
		minutes:  "tpm",
		kilo:     "k thousands",
		filler: `avg average mean median p50 approx approximate measured achieved actual observed sustained
			token tokens tok per s processing the of higher lower is better`,
		// The figure is about a measurement, and is not one.
		derived: `value values change delta δ gain speedup ratio std stddev stdev dev sd cv σ variance
			error % vs diff difference
			improvement slo sla target limit threshold budget theoretical expected predicted projected ceiling
			min minimum p5 p10 p25 p75 p90 p95 p99 w watt cost price gap notes note offered`,
	})
	perMinute = lazy.MustCompile(`(?i)\btok(en)?s? ?(/|per ) ?min(ute)?\b`)
)

// speedField reads the name of a throughput word by word.
func speedField(text string) Field {
	words := spelling.Words(perMinute.ReplaceAllString(text, " tpm "))
	has := map[role]bool{}
	var variant []string
	for _, word := range words {
		has[roles[word]] = true
		if roles[word] == other {
			variant = append(variant, word)
		}
	}
	column, doubt := speedColumn(has)
	if column == "" || has[derived] || len(variant) > 3 || hasOtherDivisor(text) {
		return Field{}
	}
	f := Field{Key: KeyOf(column), Doubt: doubt, Unit: UnitIn(column), Variant: strings.Join(variant, " ")}
	if !has[tokens] && !has[requests] && !has[minutes] {
		if f.Variant != "" {
			return Field{} // "Prompt cache hit rate"
		}
		f.Doubt = max(f.Doubt, Loose)
	}
	if has[peak] {
		f.Doubt = remote
	}
	if has[minutes] {
		f.Unit.Factor /= 60
	}
	if has[kilo] {
		f.Unit.Factor *= 1000
	}
	return f
}

func speedColumn(has map[role]bool) (string, Doubt) {
	generated := has[ofOutput] || has[ofDecode]
	switch {
	case has[requests] && !has[tokens] && !has[perGPU] && !has[other] && !generated && !has[ofInput]:
		return "request_per_s", Likely
	case has[requests], !has[tokens] && !has[minutes] && (!has[speed] || !generated && !has[ofInput]):
		return "", Certain
	case has[ofInput] && (has[ofOutput] || has[perUser] || has[perGPU]):
		return "", Certain
	case has[ofInput]:
		return "input_tok_s", Certain
	case has[perGPU] && (has[ofDecode] || has[perUser] || has[ofTotal] && !generated):
		return "", Certain // of some GPUs only, or with the prompts
	case has[perGPU] && generated:
		return "output_tok_s_per_gpu", Certain
	case has[perGPU]:
		return "output_tok_s_per_gpu", Vague
	case has[perUser]:
		return "user_tok_s", Certain
	case has[ofOutput], generated && (has[ofAll] || has[ofTotal]):
		return "output_tok_s", Certain
	case has[ofDecode]:
		return "output_tok_s", Loose
	case has[ofAll], has[ofTotal] && has[tokens] && !has[speed]: // "t/s (total)" is over all users
		return "output_tok_s", Likely
	case has[ofTotal]:
		return "total_tok_s", Likely
	}
	return "output_tok_s", Vague
}

// IsAggregate reports whether a heading says outright that its speed is that of all users together.
func IsAggregate(heading string) bool {
	return slices.ContainsFunc(spelling.Words(heading), func(word string) bool {
		return roles[word] == ofAll && word != "e2e" && word != "wall" // one request has those too
	})
}

// hasOtherDivisor finds a divisor that no column has, as in "tok/s per node".
func hasOtherDivisor(text string) bool {
	plain := strings.NewReplacer("_", " ", "-", " ", "s/", "s per ").Replace(strings.ToLower(text))
	for _, match := range perDivisor.FindAllStringSubmatch(plain, -1) {
		if !slices.Contains(divisors, match[1]) {
			return true
		}
	}
	return false
}

var (
	perDivisor = lazy.MustCompile(`\bper +(\pL+)`)
	divisors   = strings.Fields("s sec second min minute user req request stream gpu")
)
