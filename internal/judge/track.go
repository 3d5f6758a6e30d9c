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
	row   *schema.Result // the first
	value float64
	tally stats.Tally
}

// observe logs a run's launches at a point. A launch that spans runs is logged
// for each, since its runs are still separate in time.
func (log *launchLog) observe(run int, p point, m *measure) []stats.Observation {
	var observations []stats.Observation
	p.eachLaunch(m, func(value float64, rows []*schema.Result) {
		observations = append(observations, stats.Observation{Value: m.gain(math.Log(value)), Run: run, ID: len(*log)})
		*log = append(*log, loggedLaunch{row: rows[0], value: value, tally: tallyOf(rows)})
	})
	return observations
}

func (log launchLog) runIDs(observations []stats.Observation) []string {
	var ids []string
	for _, o := range observations {
		ids = appendNew(ids, log[o.ID].row.RunID)
	}
	return ids
}

// usualFailures counts the requests of launches, less those in which clearly more failed than in the rest.
func (log launchLog) usualFailures(launches []stats.Observation) stats.Tally {
	var usual stats.Tally
	var failing []stats.Tally
	for _, o := range launches {
		tally := log[o.ID].tally
		usual.Total += tally.Total
		usual.Failed += tally.Failed
		if tally.Failed > 0 {
			failing = append(failing, tally)
		}
	}
	slices.SortFunc(failing, func(a, b stats.Tally) int { return cmp.Compare(b.Rate(), a.Rate()) })
	for _, worst := range failing {
		rest := stats.Tally{Failed: usual.Failed - worst.Failed, Total: usual.Total - worst.Total}
		if !worst.ClearlyAbove(rest) {
			break
		}
		usual = rest
	}
	return usual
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
	usual := log.usualFailures(kept)
	limit.Requests, limit.FailedRequests = usual.Total, usual.Failed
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
