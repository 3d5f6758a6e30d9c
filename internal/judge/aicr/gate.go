package aicr

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/judge"
	"perfdb/schema"
)

// A threshold is one of the two constraints that the check enforces.
type threshold struct {
	name, metric string
	label, unit  string
	operator     string
	tolerance    float64 // aicr multiplies the written value by this, and has no setting for it
}

var thresholds = []threshold{
	{throughputName, "output_tok_s", "throughput", "tok/s", ">=", 0.9},
	{ttftName, "ttft_p99_ms", "TTFT p99", "ms", "<=", 1.1},
}

// scale is what aicr multiplies the written value by for the GPUs in use. It never scales a latency.
func (t threshold) scale(node Node) float64 {
	if t.name == throughputName {
		return node.share()
	}
	return 1
}

// Gates reports whether aicr has a threshold for a metric.
func Gates(metric string) bool {
	return slices.ContainsFunc(thresholds, func(t threshold) bool { return t.metric == metric })
}

// parse reads a value as aicr does: the number ends at the first space.
func (t threshold) parse(value string) (number float64, unread string, err error) {
	rest, hasOperator := strings.CutPrefix(strings.TrimSpace(value), t.operator)
	digits, unread, _ := strings.Cut(strings.TrimSpace(rest), " ")
	number, err = strconv.ParseFloat(digits, 64)
	if !hasOperator || err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, "", fmt.Errorf("%s is %q, which aicr rejects; write %s, a space and a plain number of %s", t.name, value, t.operator, t.unit)
	}
	return number, unread, nil
}

// Validate refuses an overlay with which aicr would check nothing, or fail on its own values.
func (o *Overlay) Validate() error {
	found := 0
	for _, t := range thresholds {
		if value, ok := o.performance.value(t.name); ok {
			if _, _, err := t.parse(value); err != nil {
				return err
			}
			found++
		}
	}
	const remedy = "perfdb baseline REF --update OVERLAY adds it (what the overlay inherits from its base is not read)"
	if !slices.Contains(o.performance.Checks, checkName) {
		return errors.New("spec.validation.performance.checks lacks inference-perf, so aicr would check nothing and pass; " + remedy)
	}
	if found == 0 {
		return errors.New("there is no inference-throughput or inference-ttft-p99, so aicr would skip the check and pass; " + remedy)
	}
	_, err := o.concurrencyPerGPU()
	return err
}

// Limits returns what aicr would enforce on a run, its tolerance included. The
// overlay must be valid. The error says why the run is not what aicr would measure.
func (o *Overlay) Limits(run []schema.Result, node Node) (*judge.Baseline, error) {
	var workloads []schema.Workload
	for _, row := range run {
		workloads = append(workloads, row.Workload)
	}
	workload, err := o.ChoosePoint(run[0].Setup, workloads)
	if err != nil {
		return nil, err
	}
	limits := &judge.Baseline{}
	limits.Notes = []string{"the limits are the overlay's values with aicr's 10% tolerance"}
	if err := o.unverifiable(run[0].Setup, workload); err != nil {
		limits.Warnings = append(limits.Warnings, err.Error())
	}
	if _, pinned := o.performance.value(modelName); !pinned {
		limits.Warnings = append(limits.Warnings, "the overlay names no inference-model, so aicr may measure another model than the run's")
	}
	if node.share() < 1 {
		limits.Notes = append(limits.Notes, "the floor on throughput is scaled to "+node.String())
	}
	if err := node.Doubt(); err != nil {
		limits.Warnings = append(limits.Warnings, err.Error())
	}
	if _, pinned := o.performance.value(concurrencyName); !pinned && !mayBeLoad(workload, run[0].Setup, defaultConcurrency) {
		limits.Warnings = append(limits.Warnings, fmt.Sprintf("the overlay names no %s, so aicr uses its default, now %d, and the run has %s",
			concurrencyName, defaultConcurrency, workload.Label()))
	}
	limits.Warnings = append(limits.Warnings, otherMethod(workload, []string{run[0].Source})...)
	for _, t := range thresholds {
		value, ok := o.performance.value(t.name)
		if !ok {
			limits.Warnings = append(limits.Warnings, fmt.Sprintf("the overlay has no %s, so %s is not checked", t.name, t.label))
			continue
		}
		number, unread, err := t.parse(value)
		if err != nil {
			return nil, err
		} else if unread != "" {
			limits.Warnings = append(limits.Warnings, fmt.Sprintf("aicr reads %s %q as %g %s", t.name, value, number, t.unit))
		}
		bound := judge.BoundOf(schema.Rule{AtMost: t.operator == "<=", Bound: number * t.scale(node) * t.tolerance})
		limits.Limits = append(limits.Limits, judge.Limit{Workload: workload, Metric: t.metric, Bound: bound})
	}
	return limits, nil
}
