package study

import (
	"perfdb/internal/judge"
	"perfdb/internal/plan/spec"
	"perfdb/schema"
)

// Workloads returns those of a job's points, as far as they are known before any file is read.
func Workloads(job spec.Job) []schema.Workload {
	var workloads []schema.Workload
	for _, point := range job.Points {
		workloads = append(workloads, point.Workload(job.Plan))
	}
	return workloads
}

// DefaultMetric returns the metric of a job that names none, and a note where that is no throughput.
func DefaultMetric(job spec.Job) (metric schema.Metric, notes []string) {
	isPaced := false
	for _, point := range job.Points {
		isPaced = isPaced || point.Rate > 0 || point.Trace != ""
	}
	metric = judge.DefaultMetric(Workloads(job), job.FindMax, isPaced)
	if !metric.HigherIsBetter {
		notes = append(notes, "a rate or a trace sets the throughput, so the metric is "+metric.Name+
			"; --metric chooses another, and --find-max with --slo measures the highest load that holds")
	}
	return metric, notes
}
