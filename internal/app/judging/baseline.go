package judging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"perfdb/internal/app"
	"perfdb/internal/judge"
	"perfdb/internal/judge/aicr"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// A BaselineRequest names the runs to derive limits from, and what to limit.
type BaselineRequest struct {
	Ref         string
	Metrics     []schema.Metric
	SLO         []schema.Rule
	Margin      float64
	Since       string // an age, a date or a REF
	Concurrency []int
	MaxShift    judge.ShiftLimit
	Now         time.Time
}

// Baseline returns the limits that the next run of a series is held to.
func Baseline(ctx context.Context, runs warehouse.Reader, request BaselineRequest) (*judge.Baseline, error) {
	d, err := derive(ctx, runs, request)
	return d.baseline, err
}

// A derivation is a baseline with what it was made from.
type derivation struct {
	runs      warehouse.Reader
	selection schema.Selection
	options   judge.BaselineOptions
	baseline  *judge.Baseline
}

func derive(ctx context.Context, runs warehouse.Reader, request BaselineRequest) (derivation, error) {
	runs, err := forGate(runs)
	if err != nil {
		return derivation{}, err
	}
	selection, err := selectPulled(ctx, runs, request.Ref)
	if err != nil {
		return derivation{}, err
	}
	options := judge.BaselineOptions{
		Metrics: request.Metrics, SLO: request.SLO, Margin: request.Margin,
		MaxShift: request.MaxShift, Probes: new(judge.Probes),
	}
	options.Since, err = parseSince(ctx, runs, request.Since, request.Now)
	if err != nil {
		return derivation{}, err
	}
	if len(request.Concurrency) > 0 {
		options.Points = func(w schema.Workload) bool {
			return w.Concurrency != nil && slices.Contains(request.Concurrency, *w.Concurrency)
		}
	}
	baseline, err := BaselineOf(ctx, runs, selection, options)
	if err != nil {
		return derivation{}, err
	}
	for _, wanted := range request.Concurrency {
		if !slices.ContainsFunc(baseline.Limits, func(l judge.Limit) bool { return *l.Concurrency == wanted }) {
			return derivation{}, fmt.Errorf("%s has nothing to limit at concurrency %d; `perfdb show %[1]s` lists its points",
				request.Ref, wanted)
		}
	}
	return derivation{runs, selection, options, baseline}, nil
}

// BaselineOf sets limits from runs that are selected already. It adds to the options' Probes,
// which must not be nil, the token rows that the limits depend on.
func BaselineOf(
	ctx context.Context, runs warehouse.Reader, selection schema.Selection, options judge.BaselineOptions,
) (*judge.Baseline, error) {
	return withProbes(ctx, runs, options.Probes, func() (*judge.Baseline, error) {
		return judge.NewBaseline(selection, options)
	})
}

// An AicrRequest says how to write limits as aicr's thresholds.
type AicrRequest struct {
	Overlay  string // the file to edit; may be empty
	Tight    bool
	NodeGPUs int // 0 takes them from the runs
}

// AicrThresholds is a baseline of aicr's one point, as a block of YAML and within an overlay.
type AicrThresholds struct {
	Baseline      *judge.Baseline
	Block         string
	Before, After []byte // the overlay's text
}

// Aicr derives aicr's thresholds. It writes no file.
func Aicr(ctx context.Context, runs warehouse.Reader, request BaselineRequest, target AicrRequest) (AicrThresholds, error) {
	for _, metric := range request.Metrics {
		if !aicr.Gates(metric.Name) {
			return AicrThresholds{}, app.UsageErrorf("aicr would never read a limit on %s; it gates output_tok_s and ttft_p99_ms", metric.Name)
		}
	}
	d, err := derive(ctx, runs, request)
	if err != nil {
		return AicrThresholds{}, err
	}
	if target.Overlay == "" {
		return d.thresholds(ctx, &aicr.Overlay{}, nil, target)
	}
	overlay, text, err := readOverlay(target.Overlay)
	if err != nil {
		return AicrThresholds{}, err
	}
	thresholds, err := d.thresholds(ctx, overlay, text, target)
	if err != nil {
		return AicrThresholds{}, fmt.Errorf("%s is unchanged: %w", target.Overlay, err)
	}
	return thresholds, nil
}

func (d derivation) thresholds(
	ctx context.Context, overlay *aicr.Overlay, text []byte, target AicrRequest,
) (AicrThresholds, error) {
	if d.baseline.Setup.Engine == schema.EngineSim {
		return AicrThresholds{}, errors.New("the runs are simulated, and say nothing of what aicr will measure; use runs of a real server")
	}
	baseline, err := d.narrowTo(ctx, overlay)
	if err != nil {
		return AicrThresholds{}, err
	}
	lastGood := slices.DeleteFunc(slices.Clone(d.selection.Rows), func(row schema.Result) bool {
		return row.RunID != baseline.LastRunID
	})
	block, err := aicr.NewBlock(baseline, target.Tight, aicr.NodeOf(lastGood, target.NodeGPUs))
	if err != nil {
		return AicrThresholds{}, err
	}
	result := AicrThresholds{Baseline: baseline, Before: text}
	var warnings []string
	result.Block, warnings = block.YAML()
	if target.Overlay != "" {
		result.After, warnings, err = block.Update(text)
	}
	baseline.Warnings = slices.Concat(baseline.Warnings, block.Warnings, warnings)
	return result, err
}

// narrowTo derives the limits again for aicr's one point and two metrics, since fewer limits are tighter.
func (d derivation) narrowTo(ctx context.Context, overlay *aicr.Overlay) (*judge.Baseline, error) {
	if err := overlay.RunsInference(); err != nil {
		return nil, err
	}
	var workloads []schema.Workload
	for _, limit := range d.baseline.Limits {
		workloads = append(workloads, limit.Workload)
	}
	point, err := overlay.ChoosePoint(d.baseline.Setup, workloads)
	if err != nil {
		return nil, err
	}
	options := d.options
	options.Points = func(w schema.Workload) bool { return w.WorkloadID == point.WorkloadID }
	options.Metrics = nil
	for _, metric := range schema.Metrics() {
		isLimited := func(l judge.Limit) bool { return l.WorkloadID == point.WorkloadID && l.Metric == metric.Name }
		if aicr.Gates(metric.Name) && slices.ContainsFunc(d.baseline.Limits, isLimited) {
			options.Metrics = append(options.Metrics, metric)
		}
	}
	return BaselineOf(ctx, d.runs, d.selection, options)
}

// IsOverlay reports whether a path holds an aicr overlay. A file that cannot be read is none.
func IsOverlay(path string) bool {
	text, _ := readGateFile(path)
	return aicr.IsOverlay(text)
}
