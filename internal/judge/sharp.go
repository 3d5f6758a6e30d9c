package judge

import (
	"math"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// requireSharp fails where throughput could drop by a share and still pass more than one time in ten.
// The answers are the run's own, by which a rule is judged.
func (f *findings) requireSharp(points []point, answers []answer, drop float64) {
	var blunt digest
	for _, p := range points {
		if p.status() != schema.StatusOK {
			continue
		}
		sharpest, itsGap := math.Inf(1), 0.0
		for i := range f.rows {
			row := &f.rows[i]
			share, ok := row.catches()
			if !ok || row.WorkloadID != p.WorkloadID {
				continue
			}
			gap := usualGap(answers, p.WorkloadID)
			if row.limit != nil {
				gap = row.limit.GapPct / 100
			}
			pct := -acrossGap(-100*share, gap)
			if pct < sharpest {
				sharpest, itsGap = pct, gap
			}
		}
		const tooBlunt = "the gate is too blunt: it finds a drop in throughput of %.1f%%, and --must-catch asks for %.4g%%"
		switch {
		case math.IsInf(sharpest, 1):
			blunt.addf(p.Label(), "the gate has no limit on throughput, so it cannot catch a drop of %.4g%%", 100*drop)
		case sharpest <= 100*drop:
		case itsGap > 0:
			blunt.addf(p.Label(), tooBlunt+"; %s", sharpest, 100*drop, sharpening(itsGap))
		default:
			blunt.addf(p.Label(), tooBlunt, sharpest, 100*drop)
		}
	}
	f.problems = append(f.problems, blunt.lines()...)
}

// catches returns the smallest drop that fails a floor nine times in ten. It is
// worked out afresh, since a file's limit may have been edited, or outgrown.
func (r *CheckRow) catches() (share float64, ok bool) {
	metric, err := schema.MetricNamed(r.Metric)
	if err != nil || !metric.HigherIsBetter || r.Min == nil || r.Value == nil {
		return 0, false
	}
	level, noise := *r.Value, measureOf(metric).assumedNoise()
	if r.limit != nil && r.limit.Center > 0 {
		noise = r.limit.NoisePct / 100
		// The run's own value counts where it is further above the center than luck goes.
		const luck = 3
		level = max(r.limit.Center, *r.Value*math.Exp(-luck*noise))
	}
	bound := stats.Bound{Distance: math.Log(level / *r.Min), Noise: noise}
	return -math.Expm1(-bound.Catches()), true
}
