package bisecting

import (
	"math"
	"slices"

	"perfdb/internal/app/study"
	"perfdb/internal/judge"
	"perfdb/internal/judge/bisect"
	"perfdb/schema"
)

// readings are the launches so far, each as one number.
type readings struct {
	metric   schema.Metric
	search   bisect.Search
	launches []study.Launch // beside search.Launches
	values   []float64      // beside them too; NaN where there is none
	faults   []string       // and why the answers are broken, or ""
	used     int
	usual    []schema.Result // the rows of the first launch that served
}

// read takes the first so many launches to be an earlier process's. An end that
// failed then is tried again, since the user may have mended its cause.
func (b *Bisection) read(launches []study.Launch, earlier int) readings {
	r := readings{metric: b.metric, used: len(launches)}
	r.search = bisect.Search{Commits: len(b.Commits), Budget: b.budget, LeastNoise: judge.LeastNoise(r.metric)}
	workloads := workloadsOf(launches, r.metric)
	if at := slices.IndexFunc(launches, served); at >= 0 {
		r.usual = launches[at].Rows
	}
	sound := b.soundAnswers(launches)
	for i, launch := range launches {
		value := valueOf(launch, r.metric, workloads)
		fault := probedOf(launch).FaultAgainst(sound)
		if fault != "" || judge.OtherWork(r.usual, launch.Rows) != "" {
			value = math.NaN()
		}
		place := b.placeOf(launch)
		hasFailed := math.IsNaN(value) && (fault == "" || place == 0)
		if place < 0 || i < earlier && launch.Stage == schema.StageEnds && hasFailed {
			r.search.Budget--
			continue
		}
		r.launches = append(r.launches, launch)
		r.values = append(r.values, value)
		r.faults = append(r.faults, fault)
		r.search.Launches = append(r.search.Launches, bisect.Launch{Commit: place, Stage: launch.Stage, Failed: hasFailed})
	}
	r.setGains()
	return r
}

func served(launch study.Launch) bool {
	return slices.ContainsFunc(launch.Rows, func(row schema.Result) bool { return row.Status == schema.StatusOK })
}

// workloadsOf returns those at which the good end has given a value. The others, such
// as a decode cell that is over capacity, would leave every launch without one.
func workloadsOf(launches []study.Launch, metric schema.Metric) []string {
	var workloads []string
	for _, launch := range launches {
		if launch.Label != launches[0].Label {
			continue
		}
		for _, reading := range judge.Readings(launch.Rows, metric, nil) {
			if reading.Value != nil && !slices.Contains(workloads, reading.WorkloadID) {
				workloads = append(workloads, reading.WorkloadID)
			}
		}
	}
	return workloads
}

// valueOf is the geometric mean over the workloads, or NaN unless the launch has them all.
func valueOf(launch study.Launch, metric schema.Metric, workloads []string) float64 {
	sum, found := 0.0, 0
	for _, reading := range judge.Readings(launch.Rows, metric, nil) {
		if reading.Value != nil && slices.Contains(workloads, reading.WorkloadID) {
			sum += math.Log(*reading.Value)
			found++
		}
	}
	if found == 0 || found < len(workloads) {
		return math.NaN()
	}
	return math.Exp(sum / float64(found))
}

// setGains takes a zero, as where no load holds, for a tenth of the least other value.
// Broken answers count as ten times worse than the worst value, however fast they came.
func (r *readings) setGains() {
	floor := 1.0
	if positive := slices.DeleteFunc(slices.Clone(r.values), func(v float64) bool { return !(v > 0) }); len(positive) > 0 {
		floor = slices.Min(positive) / 10
	}
	worst := math.Inf(1)
	for i, value := range r.values {
		if !math.IsNaN(value) {
			r.search.Launches[i].Gain = r.gain(math.Log(max(value, floor)))
			worst = min(worst, r.search.Launches[i].Gain)
		}
	}
	if math.IsInf(worst, 1) {
		worst = 0
	}
	for i, fault := range r.faults {
		if fault != "" {
			r.search.Launches[i].Gain = worst - math.Log(10)
		}
	}
}

// gain turns a logarithm so that higher is better, and back.
func (r *readings) gain(x float64) float64 {
	if r.metric.HigherIsBetter {
		return x
	}
	return -x
}

func (r *readings) valuesAt(commit int) []float64 {
	var values []float64
	for i, launch := range r.search.Launches {
		if launch.Commit == commit && !math.IsNaN(r.values[i]) {
			values = append(values, r.values[i])
		}
	}
	return values
}

// whyFailed says why a commit's last failed launch gave no value.
func (r *readings) whyFailed(commit int) string {
	for i, launch := range slices.Backward(r.search.Launches) {
		if launch.Commit != commit || !launch.Failed {
			continue
		}
		if r.faults[i] != "" {
			return judge.BrokenAnswers + r.faults[i]
		}
		if reason := judge.OtherWork(r.usual, r.launches[i].Rows); reason != "" {
			return reason
		}
		for _, row := range r.launches[i].Rows {
			if row.Status == schema.StatusFailed && len(row.Warnings) > 0 {
				return row.Warnings[0]
			}
		}
		return "its points lack " + r.metric.Name + "; --metric chooses another"
	}
	return "the budget ran out"
}
