package judge

import (
	"fmt"
	"slices"
	"strings"
)

// A GateResult says whether a comparison is free of regressions.
type GateResult struct {
	Passed  bool     `json:"passed"`  // whether the gate passed
	Reasons []string `json:"reasons"` // why it did not
	// Throttling says what held a worse candidate's GPUs back, if anything did.
	Throttling *string `json:"throttling,omitempty"`
}

// gate judges a comparison that has its verdicts. unchecked is what it should have tested and could not.
func (c *Comparison) gate(options CompareOptions, unchecked []string) *GateResult {
	reasons := []string{}
	for _, side := range c.Sides[1:] {
		reasons = append(reasons, c.failedAnswers(side.Ref, options.MaxShift)...)
		reasons = append(reasons, c.regressions(side.Ref)...)
		if options.MustCatch > 0 {
			reasons = append(reasons, c.blindness(side.Ref, options.MustCatch)...)
		}
	}
	reasons = append(reasons, unchecked...)
	return &GateResult{Passed: len(reasons) == 0, Reasons: reasons}
}

// regressions names a candidate's metrics that are worse anywhere.
func (c *Comparison) regressions(ref string) []string {
	var metrics, reasons []string
	for _, row := range c.Rows {
		if row.Ref == ref && row.Verdict == Worse {
			metrics = appendNew(metrics, row.Metric)
		}
	}
	for _, overall := range c.Overall {
		if overall.Ref == ref && overall.Verdict == Worse {
			metrics = appendNew(metrics, overall.Metric)
		}
	}
	if len(metrics) > 0 {
		reasons = append(reasons, fmt.Sprintf("%s is worse in %s", ref, strings.Join(metrics, ", ")))
	}
	for _, recheck := range c.Rechecks {
		if recheck.Ref == ref && recheck.Verdict == Worse && !slices.Contains(metrics, recheck.Metric) {
			metrics = append(metrics, recheck.Metric)
			reasons = append(reasons, fmt.Sprintf("%s is worse in %s %s", ref, recheck.Metric, recheck.Where()))
		}
	}
	return reasons
}

// blindness says where a candidate's throughput could fall by drop, and the gate might still pass.
func (c *Comparison) blindness(ref string, drop float64) []string {
	demand := fmt.Sprintf("it must catch a drop of %.3g%% in the throughput of %s", 100*drop, ref)
	var bluntest *Row
	watched := map[string]bool{}
	for i := range c.Rows {
		row := &c.Rows[i]
		if row.Ref != ref || !row.measure.HigherIsBetter || row.DetectablePct == nil {
			continue
		}
		watched[row.WorkloadID] = true
		if bluntest == nil || *row.DetectablePct < *bluntest.DetectablePct {
			bluntest = row
		}
	}
	if bluntest == nil {
		return []string{demand + ", and compares none"}
	}

	var reasons, unwatched []string
	if -*bluntest.DetectablePct > 100*drop {
		reasons = append(reasons, fmt.Sprintf("%s, and could miss one of %.1f%% (%s at %s); %s",
			demand, -*bluntest.DetectablePct, bluntest.Metric, bluntest.Label(), sharpening(bluntest.gap)))
	}
	for _, p := range c.Sides[0].points {
		if !watched[p.WorkloadID] && len(p.launches(defaultMeasures(p.Workload)[0])) > 0 {
			unwatched = append(unwatched, p.Label())
		}
	}
	if len(unwatched) > 0 {
		reasons = append(reasons, fmt.Sprintf("%s, and compares none at %s", demand, some(unwatched)))
	}
	return reasons
}
