package judge

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"perfdb/schema"
)

// doubtPair warns of whatever besides the setup could explain a change at one point.
func (c *comparer) doubtPair(p pair, onlyPair bool) {
	at := p.reference.Label()
	if onlyPair {
		at = ""
	}
	if p.otherRows {
		c.doubts.rankf(Serious, Place{Point: at}, "%s and %s sent different rows of the trace, "+
			"so their metrics are not compared; give both the same --max-model-len, or take the long rows out of the trace",
			c.reference.Ref, c.candidate.Ref)
		return
	}
	p.reference.addWarnings(&c.doubts, Place{c.reference.Ref, at})
	p.candidate.addWarnings(&c.doubts, Place{c.candidate.Ref, at})
	mismatches := c.pairing.mismatches(&p.reference.Workload, &p.candidate.Workload)
	for _, caveat := range pairingCaveats(mismatches, c.reference.Ref, c.candidate.Ref) {
		c.doubts.rankf(Serious, Place{}, "paired although %s", caveat)
	}
	place := c.placeOf(at)
	before, after := tallyOf(p.reference.rows), tallyOf(p.candidate.rows)
	if before.Total > 0 && after.Total > 0 {
		a, b := float64(before.Total)/float64(len(p.reference.rows)), float64(after.Total)/float64(len(p.candidate.rows))
		if !c.options.PerGPU && p.reference.SLO() == "" && apart(a, b, 0.25) {
			c.doubts.rankf(Ordinary, place,
				"the request counts differ (%.0f against %.0f), and the slow start and end weigh more in a short run", a, b)
		}
		if math.Abs(before.Rate()-after.Rate()) >= 0.001 {
			c.doubts.rankf(Serious, place,
				"the failure rates differ (%.1f%% against %.1f%%), and failed requests count in no latency",
				100*before.Rate(), 100*after.Rate())
		}
	}
	if a, b, ok := p.means(func(r *schema.Result) *float64 { return r.PrefixHitRate }); ok && math.Abs(a-b) > 0.05 {
		c.doubts.rankf(Serious, place, "the prefix cache hits differ (%.0f%% against %.0f%% of prompt tokens)", 100*a, 100*b)
	}
	if a, b, ok := p.means(func(r *schema.Result) *float64 { return r.MeanOutputTokens }); ok && apart(a, b, lengthTolerance) {
		c.doubts.rankf(Serious, place, "the replies differ in length (%.0f against %.0f tokens)", a, b)
	}
	if keepsUp(p.reference) && keepsUp(p.candidate) {
		c.doubts.rankf(Ordinary, place, "both sides keep up with the offered rate, so throughput says little; go by latency")
	}
}

// placeOf names the candidate too, where there are several.
func (c *comparer) placeOf(point string) Place {
	if len(c.Sides) > 2 {
		return Place{c.candidate.Ref, point}
	}
	return Place{Point: point}
}

func (p pair) means(column func(*schema.Result) *float64) (reference, candidate float64, ok bool) {
	reference, hasReference := p.reference.mean(column)
	candidate, hasCandidate := p.candidate.mean(column)
	return reference, candidate, hasReference && hasCandidate
}

func apart(a, b, share float64) bool { return math.Abs(a-b) > share*max(a, b) }

// keepsUp allows for the drain at the end, which lowers the rate that is served.
func keepsUp(p point) bool {
	served, ok := p.mean(func(r *schema.Result) *float64 { return r.RequestPerS })
	return ok && p.Rate != nil && !p.HasTurns() && served >= 0.9**p.Rate
}

// doubtSides warns where the two sides were not measured or recorded alike.
func (c *comparer) doubtSides() {
	differ := func(column func(*schema.Result) string) (a, b string, differs bool) {
		a, b = c.reference.distinct(column), c.candidate.distinct(column)
		return a, b, a != b && a != "" && b != ""
	}
	if a, b, differs := differ(func(r *schema.Result) string { return r.Source }); differs {
		c.doubts.rankf(Serious, c.placeOf(""),
			"the source tools differ (%s against %s); tools make prompts and time requests in their own ways", a, b)
	}
	if a, b, differs := differ(func(r *schema.Result) string { return r.TokenSource }); differs {
		c.doubts.rankf(Serious, c.placeOf(""),
			"token_source differs (%s against %s), so the sides count tokens differently", a, b)
	}
	if a, b, differs := differ(warmupOf); differs {
		c.doubts.rankf(Ordinary, c.placeOf(""), "the warm-ups differ (%s against %s), and a cold server is slower", a, b)
	}
	for _, sides := range [][2]*Side{{c.reference, c.candidate}, {c.candidate, c.reference}} {
		if !flagsKnown(&sides[0].Setup) && flagsKnown(&sides[1].Setup) {
			c.doubts.rankf(Minor, Place{Side: sides[0].Ref},
				"the flags are unknown, so the setups may differ in more than is listed")
		}
	}
}

// warmupOf describes the warm-ups in a row's spec, or returns "" if it has none.
func warmupOf(row *schema.Result) string {
	var spec struct {
		Workloads []struct{ Warmup json.Number }
	}
	_ = json.Unmarshal([]byte(row.Spec), &spec) // an import has no spec
	var warmups []string
	for _, workload := range spec.Workloads {
		if workload.Warmup == "" {
			warmups = appendNew(warmups, "the default")
		} else {
			warmups = appendNew(warmups, "--warmup "+workload.Warmup.String())
		}
	}
	slices.Sort(warmups)
	return strings.Join(warmups, ", ")
}

func (s *Side) distinct(column func(*schema.Result) string) string {
	var values []string
	for _, p := range s.points {
		for _, row := range p.rows {
			if value := column(row); value != "" {
				values = appendNew(values, value)
			}
		}
	}
	slices.Sort(values)
	return strings.Join(values, " and ")
}
