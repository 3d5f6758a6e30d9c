package ingest

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"perfdb/schema"
)

const (
	inSeconds      = 1000.0 // as a factor to milliseconds
	inMilliseconds = 1.0
	maxCount       = 1 << 50
)

// stats are a latency's mean, p50, p90, p95 and p99, in milliseconds.
type stats [5]*float64

// orNothing drops a distribution of zeros, which tools write for an empty set.
func (s stats) orNothing() (mean, p50, p90, p95, p99 *float64) {
	if !slices.ContainsFunc(s[:], func(x *float64) bool { return positive(x) != nil }) {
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

// settle gives a row its status, and turns the zeros that stand for "not
// measured" into NULL. A point with no completed request failed, except in the
// decode phase, whose streams are cut off.
func settle(row *schema.Result) {
	for _, x := range []**float64{
		&row.OutputTokS, &row.InputTokS, &row.TotalTokS, &row.RequestPerS, &row.UserTokS,
		&row.MeanInputTokens, &row.MeanOutputTokens, &row.DurationS, &row.Rate,
	} {
		*x = positive(*x)
	}
	for _, n := range []**int{&row.Concurrency, &row.OutputTokens, &row.GPUCount, &row.TP, &row.DP, &row.PP} {
		*n = positive(*n)
	}
	if valueOr(row.GoodputPerS, 0) < 0 { // zero is a result
		row.GoodputPerS = nil
	}
	row.Engine = strings.ToLower(row.Engine)
	if row.Status == "" {
		row.Status = schema.StatusOK
		noneCompleted := row.Completed != nil && *row.Completed == 0 && row.Phase != schema.PhaseDecode
		if noneCompleted || !hasMetric(row) {
			row.Status = schema.StatusFailed
		}
	}
	if row.Status != schema.StatusOK {
		row.Throughput, row.Latency = schema.Throughput{}, schema.Latency{}
		row.MeanInputTokens, row.MeanOutputTokens, row.AvgActive = nil, nil, nil
	}
}

var metrics = schema.Metrics()

func hasMetric(row *schema.Result) bool {
	return slices.ContainsFunc(metrics, func(metric schema.Metric) bool {
		value, ok := metric.Of(row)
		return ok && value > 0
	})
}

// nominal returns a configured length where the measured mean bears it out.
// In the tools that need this, the setting may be an upper bound, or unused.
func nominal(configured *int, mean *float64) *int {
	if configured == nil || mean == nil || math.Abs(*mean-float64(*configured)) > 0.1*float64(*configured) {
		return nil
	}
	return configured
}

func finite(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}

func positive[T int | float64](x *T) *T {
	if x == nil || *x <= 0 {
		return nil
	}
	return x
}

// scaled multiplies, and rounds off the binary noise that makes 1.1 s 1100.0000000000002 ms.
func scaled(x *float64, factor float64) *float64 {
	if x == nil || factor == 1 {
		return x
	}
	product, _ := strconv.ParseFloat(strconv.FormatFloat(*x*factor, 'g', 15, 64), 64) // out of range is infinite
	return finite(product)
}

func rounded(x *float64) *int {
	if x == nil || math.Abs(*x) > maxCount {
		return nil
	}
	return new(int(math.Round(*x)))
}

func ratio[T int | float64](total *float64, per *T) *float64 {
	if total == nil || positive(per) == nil {
		return nil
	}
	return finite(*total / float64(*per))
}

func sum(a, b *float64) *float64 {
	if a == nil || b == nil {
		return nil
	}
	return finite(*a + *b)
}

// remainder is whole minus part, where that is not negative.
func remainder[T int | float64](whole, part *T) *T {
	if whole == nil || part == nil || *whole < *part {
		return nil
	}
	return new(*whole - *part)
}

func valueOr[T any](x *T, otherwise T) T {
	if x == nil {
		return otherwise
	}
	return *x
}

func unixTime(seconds float64) time.Time {
	if seconds > 1e11 { // milliseconds
		seconds /= 1000
	}
	if seconds <= 0 || seconds > 1e11 {
		return time.Time{}
	}
	return storable(time.UnixMicro(int64(math.Round(seconds * 1e6))))
}

// storable returns the zero time for a year in which nothing was measured.
func storable(t time.Time) time.Time {
	if t = t.UTC(); t.Year() < 1970 || t.Year() > 9999 {
		return time.Time{}
	}
	return t.Truncate(time.Microsecond)
}

func (s stats) or(other stats) stats {
	if s == (stats{}) {
		return other
	}
	return s
}
