package tool

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

const (
	inSeconds      = 1000.0 // as a factor to milliseconds
	inMilliseconds = 1.0
)

// stats are a latency's mean, p50, p90, p95 and p99, in milliseconds.
type stats [5]*float64

// orNothing drops a distribution of zeros, which tools write for an empty set.
func (s stats) orNothing() (mean, p50, p90, p95, p99 *float64) {
	if !slices.ContainsFunc(s[:], func(x *float64) bool { return record.Positive(x) != nil }) {
		return nil, nil, nil, nil, nil
	}
	for i, x := range s {
		if x != nil && *x < 0 {
			s[i] = nil
		}
	}
	return s[0], s[1], s[2], s[3], s[4]
}

// latencies are a point's four distributions, under perfdb's definitions.
type latencies struct{ ttft, tpot, itl, e2e stats }

func (l latencies) columns() (c schema.Latency) {
	c.TTFTMean, c.TTFTP50, c.TTFTP90, c.TTFTP95, c.TTFTP99 = l.ttft.orNothing()
	c.TPOTMean, c.TPOTP50, c.TPOTP90, c.TPOTP95, c.TPOTP99 = l.tpot.orNothing()
	c.ITLMean, c.ITLP50, c.ITLP90, c.ITLP95, c.ITLP99 = l.itl.orNothing()
	c.E2EMean, c.E2EP50, c.E2EP90, c.E2EP95, c.E2EP99 = l.e2e.orNothing()
	return c
}

// TPOT is a mean of ratios, so it differs a little from a ratio of means.
const tpotTolerance = 0.05

// bearOutTPOT reports whether the mean TPOT is (E2E − TTFT) / (tokens − 1).
func (l latencies) bearOutTPOT(tokens *float64) bool {
	return agree(l.tpot[0], ratio(remainder(l.e2e[0], l.ttft[0]), remainder(tokens, new(1.0))), tpotTolerance)
}

// agree reports whether both are known, and a is within that share of b.
func agree(a, b *float64, share float64) bool {
	return a != nil && b != nil && math.Abs(*a-*b) <= share**b
}

// nominal returns a configured length where the measured mean bears it out.
// In the tools that need this, the setting may be an upper bound, or unused.
func nominal(configured *int, mean *float64) *int {
	if configured == nil || mean == nil || math.Abs(*mean-float64(*configured)) > 0.1*float64(*configured) {
		return nil
	}
	return configured
}

func ratio[T int | float64](total *float64, per *T) *float64 {
	if total == nil || record.Positive(per) == nil {
		return nil
	}
	return record.Finite(*total / float64(*per))
}

func sum(a, b *float64) *float64 {
	if a == nil || b == nil {
		return nil
	}
	return record.Finite(*a + *b)
}

// remainder is whole minus part, where that is not negative.
func remainder[T int | float64](whole, part *T) *T {
	if whole == nil || part == nil || *whole < *part {
		return nil
	}
	return new(*whole - *part)
}

func (s stats) or(other stats) stats {
	if s == (stats{}) {
		return other
	}
	return s
}

// statsOf reads a distribution whose keys follow pattern, as "%s_ttft_ms". Each
// value is multiplied by toMS.
func statsOf(n *jsondoc.Value, pattern string, toMS float64) stats {
	var found stats
	for i, names := range [...][]string{{"mean", "avg"}, {"median", "p50"}, {"p90"}, {"p95"}, {"p99"}} {
		paths := make([]string, len(names))
		for j, name := range names {
			paths[j] = strings.Replace(pattern, "%s", name, 1)
		}
		found[i] = record.Scaled(n.Number(paths...), toMS)
	}
	return found
}

// statsIn reads a distribution whose unit is its member of that name.
func statsIn(n *jsondoc.Value, unitKey string) stats {
	if !n.IsObject() {
		return stats{}
	}
	name := strings.TrimSuffix(n.Text(unitKey), "/token")
	unit, ok := spelling.UnitNamed(name)
	if !ok || unit.Kind != spelling.KindTime {
		n.Fail(fmt.Errorf("a latency's %s is %.20q, not a unit of time", unitKey, name))
		return stats{}
	}
	return statsOf(n, "%s", unit.Factor)
}
