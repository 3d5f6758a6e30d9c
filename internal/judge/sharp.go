package judge

import (
	"math"
	"slices"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// requireSharp fails where throughput could drop by a share and still pass more than one time in ten.
func (f *findings) requireSharp(points []point, drop float64) {
	var blunt digest
	for _, p := range points {
		if p.status() != schema.StatusOK {
			continue
		}
		var catches []float64
		for i := range f.rows {
			if share, ok := f.rows[i].catches(); ok && f.rows[i].WorkloadID == p.WorkloadID {
				catches = append(catches, share)
			}
		}
		switch {
		case len(catches) == 0:
			blunt.addf(p.Label(), "the gate has no limit on throughput, so it cannot catch a drop of %.4g%%", 100*drop)
		case slices.Min(catches) > drop:
			blunt.addf(p.Label(), "the gate is too blunt: it finds a drop in throughput of %.1f%%, and --must-catch asks for %.4g%%",
				100*slices.Min(catches), 100*drop)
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
