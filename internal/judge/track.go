package judge

import (
	"cmp"
	"math"
	"slices"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// A track is the level of one measure at one point.
type track struct {
	measure *measure
	level   stats.HeldLevel
	// handedOn is what a new config is held to in place of level, while level rests
	// on one fast run of a config that may be an experiment.
	handedOn *stats.HeldLevel
}

// A launchLog holds the launches that a walk has learnt from. An observation's ID is its place here.
type launchLog []loggedLaunch

type loggedLaunch struct {
	rows  []*schema.Result
	value float64
}

// observe logs a run's launches at a point. A launch that spans runs is logged
// for each, since its runs are still separate in time.
func (log *launchLog) observe(run int, p point, m *measure) []stats.Observation {
	var observations []stats.Observation
	p.eachLaunch(m, func(value float64, rows []*schema.Result) {
		observations = append(observations, stats.Observation{Value: m.gain(math.Log(value)), Run: run, ID: len(*log)})
		*log = append(*log, loggedLaunch{rows: slices.Clone(rows), value: value})
	})
	return observations
}

func (log launchLog) runIDs(observations []stats.Observation) []string {
	var ids []string
	for _, o := range observations {
		ids = appendNew(ids, log[o.ID].rows[0].RunID)
	}
	return ids
}

// usual sums a shortfall over launches, less those that fell clearly shorter than the rest.
func (log launchLog) usual(s shortfall, launches []stats.Observation) stats.Tally {
	var usual stats.Tally
	var failing []stats.Tally
	for _, o := range launches {
		tally := s.tally(log[o.ID].rows)
		usual.Total += tally.Total
		usual.Failed += tally.Failed
		if tally.Failed > 0 {
			failing = append(failing, tally)
		}
	}
	slices.SortFunc(failing, func(a, b stats.Tally) int { return cmp.Compare(b.Rate(), a.Rate()) })
	for _, worst := range failing {
		rest := stats.Tally{Failed: usual.Failed - worst.Failed, Total: usual.Total - worst.Total}
		if !s.exceeds(worst, rest) {
			break
		}
		usual = rest
	}
	return usual
}

func (log launchLog) otherShortfalls(launches []stats.Observation) map[string]stats.Tally {
	var all map[string]stats.Tally
	for _, s := range otherShortfalls {
		usual := log.usual(s, launches)
		if usual.Total == 0 {
			continue
		}
		if all == nil {
			all = map[string]stats.Tally{}
		}
		all[s.metric] = usual
	}
	return all
}

// limit is crossed by chance with probability alpha or, with a margin, lies that far from the center.
func (t *track) limit(log launchLog, alpha, margin float64) Limit {
	m, kept := t.measure, t.level.Kept()
	bound := t.level.Bound(alpha)
	limit := Limit{
		Metric: m.Name, measure: m, N: len(kept),
		Provisional: bound.Provisional && margin == 0, NoisePct: 100 * bound.Noise,
	}
	// From the first value, so that equal values give exactly that center.
	limit.Center = log[kept[0].ID].value * math.Exp(m.gain(t.level.Center()-kept[0].Value))
	usual := log.usual(failedRequests, kept)
	limit.Requests, limit.FailedRequests = usual.Total, usual.Failed
	limit.Shortfalls = log.otherShortfalls(kept)
	factor := math.Exp(m.gain(-bound.Distance))
	if margin > 0 {
		factor = 1 + m.gain(-margin)
	}
	edge := stats.RoundOutward(limit.Center*factor, !m.HigherIsBetter)
	limit.Bound = BoundOf(schema.Rule{AtMost: !m.HigherIsBetter, Bound: edge})
	bound.Distance = math.Abs(math.Log(edge / limit.Center))
	limit.CatchesPct = m.lossPct(bound.Catches())
	return limit
}
