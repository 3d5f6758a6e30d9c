package spec

import (
	"cmp"
	"slices"
	"time"

	"perfdb/internal/text/input"
	"perfdb/runner"
	"perfdb/schema"
)

const (
	defaultURL          = "http://localhost:8000"
	defaultReadyTimeout = 20 * time.Minute
	leastSequential     = 3 // launches of each setup; fewer do not show the noise
)

// A Job is a spec with every value parsed.
type Job struct {
	runner.Plan
	Setup Setup
	// PerGPU has the streams for each GPU of the points whose concurrency was
	// given so, by their place in Points. See ForGPUs.
	PerGPU map[int]int
	// StartFrom becomes runner.Options.StartFrom. No key sets it.
	StartFrom []schema.Workload

	Telemetry Telemetry

	Pause        time.Duration // between points
	ReadyTimeout time.Duration // for a started server
	Check        string        // what the run is gated against, if anything
	Push         Push

	// These are for launches that are chosen as they go: by --repeat auto, tune or bisect.
	Sequential bool           // --repeat auto; Repeat is then the least
	Budget     int            // launches in all; 0 leaves it to the command
	Metric     *schema.Metric // what decides; nil leaves it to the workload
}

// Telemetry says where the GPUs' power is read, and which of them count.
type Telemetry struct {
	URLs     []string // of exporters
	Selected []string
}

// IsOff reports whether the GPUs are not to be read at all. YAML may spell off as false.
func (t Telemetry) IsOff() bool {
	return slices.ContainsFunc(t.URLs, func(url string) bool {
		on, err := input.ParseSwitch(url)
		return err == nil && !on
	})
}

// Push says whether a run is uploaded when it ends.
type Push struct {
	Wanted bool
	URL    string // empty for the remembered remote
}

// Job parses every value, and lists the points for the stated number of GPUs,
// or else for one. It does no I/O. A sweep's values must be filled in first.
func (s Spec) Job() (Job, error) {
	var job Job
	keys := slices.Concat(endpointKeys(&job), runKeys(&job), SetupKeys(&job.Setup), experimentKeys(&job))
	if err := s.top.apply(keys); err != nil {
		return Job{}, err
	}
	for _, value := range job.Headers { // only now, since a flag may have replaced a stored one
		if _, err := unredacted(value); err != nil {
			return Job{}, s.top[keyHeader].errorf("%w", err)
		}
	}
	if job.FindMax && len(job.SLO) == 0 {
		return Job{}, s.top[keyFindMax].errorf("needs limits to hold; add --slo, as --slo 'ttft_p99_ms<=500'")
	}
	if len(job.URLs) == 0 {
		job.URLs = []string{defaultURL}
	}
	job.Repeat = cmp.Or(job.Repeat, 1)
	job.ReadyTimeout = cmp.Or(job.ReadyTimeout, defaultReadyTimeout)
	if err := job.addPoints(s.inherited()); err != nil {
		return Job{}, err
	}
	job = job.ForGPUs(max(1, job.Setup.GPUs))
	return job, job.Validate()
}

// ForGPUs returns the job for a setup with that many GPUs.
func (j Job) ForGPUs(gpus int) Job {
	j.Points = slices.Clone(j.Points)
	for index, streams := range j.PerGPU {
		j.Points[index].Concurrency = streams * gpus
	}
	return j
}

// OnlyPoint returns the job with just one of its points.
func (j Job) OnlyPoint(index int) Job {
	j.Points = []runner.Point{j.Points[index]}
	streams, isPerGPU := j.PerGPU[index]
	j.PerGPU = nil
	if isPerGPU {
		j.PerGPU = map[int]int{0: streams}
	}
	return j
}
