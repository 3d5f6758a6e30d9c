package spec

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"perfdb/runner"
	"perfdb/schema"
)

func (s Spec) points(gpus int) ([]runner.Point, error) {
	workloads := s.inherited()
	var points []runner.Point
	for _, workload := range workloads {
		r := &reader{settings: withDefaults(workload)}
		phases := all(r, keyPhase, oneOf(schema.PhaseServe, schema.PhasePrefill, schema.PhaseDecode))
		grid := r.grid(gpus)
		if r.err != nil {
			return nil, r.err
		}
		for _, phase := range phases {
			cells := grid.inPhase(phase, len(phases) == 1 && len(workloads) == 1)
			if float64(len(points))+cells.size() > runner.MaxPoints {
				return nil, fmt.Errorf("the lists make more than the limit of %d points in a run", runner.MaxPoints)
			}
			points = append(points, cells.points()...)
		}
	}
	return points, nil
}

// withDefaults spells out what decides a workload's identity, so that a stored
// spec means the same to a later release.
func withDefaults(workload settings) settings {
	defaults := settings{}
	set := func(name, text string) { defaults[name] = setting{texts: []string{text}} }
	set(keyPhase, schema.PhaseServe)
	prefillOnly := workload.has(keyPhase) && !slices.ContainsFunc(workload[keyPhase].texts,
		func(phase string) bool { return !strings.EqualFold(phase, schema.PhasePrefill) })
	if !isFile(strings.Join(workload[keyDataset].texts, "")) { // a file has its own lengths
		set(keyInput, "1024")
		if !prefillOnly {
			set(keyOutput, "128")
		}
	}
	if !prefillOnly && !workload.has(keyRate) && !workload.has(keyPerGPU) {
		set(keyConcurrency, "16")
	}
	return workload.over(defaults)
}

func isFile(dataset string) bool {
	return !slices.Contains([]string{"", runner.DatasetRandom, runner.DatasetText}, dataset)
}

// A grid is the lists whose product is a workload's points.
type grid struct {
	base            runner.Point
	inputs, outputs []runner.Length
	concurrencies   []int
	rates           []float64
}

func (r *reader) grid(gpus int) grid {
	g := grid{
		base: runner.Point{
			Arrival:         one(r, "arrival", oneOf(runner.ArrivalPoisson, runner.ArrivalConstant, runner.ArrivalGamma)),
			Burstiness:      one(r, "burstiness", parsePositive),
			Requests:        one(r, keyRequests, countFrom(1)),
			Duration:        one(r, keyDuration, parseDuration),
			Dataset:         one(r, keyDataset, parseText),
			PrefixTokens:    one(r, "prefix-tokens", countFrom(0)),
			PrefixGroups:    one(r, "prefix-groups", countFrom(1)),
			DistinctPrompts: one(r, "distinct-prompts", ParseSwitch),
		},
		inputs:        all(r, keyInput, parseLength),
		outputs:       all(r, keyOutput, parseLength),
		concurrencies: all(r, keyConcurrency, parseConcurrency),
		rates:         all(r, keyRate, parseRate),
	}
	if r.has("warmup") {
		g.base.Warmup = new(one(r, "warmup", countFrom(0)))
	}
	if g.base.Burstiness > 0 && g.base.Arrival == "" {
		g.base.Arrival = runner.ArrivalGamma
	}
	for _, streams := range all(r, keyPerGPU, parseConcurrency) {
		g.concurrencies = append(g.concurrencies, streams*gpus)
	}
	if r.has(keyPerGPU) && r.has(keyConcurrency) {
		r.fail(keyPerGPU, errors.New("give either this or the concurrency"))
	}
	return g
}

func parseConcurrency(text string) (int, error) {
	streams, err := countFrom(1)(text)
	if streams > runner.MaxConcurrency {
		err = fmt.Errorf("%d is over the limit of %d", streams, runner.MaxConcurrency)
	}
	return streams, err
}

// inPhase drops what the phase has no use for, since one set of flags may
// serve several phases. A phase that is alone keeps its load, so that the runner
// can refuse a decode at a rate.
func (g grid) inPhase(phase string, alone bool) grid {
	g.base.Phase = phase
	if phase == schema.PhasePrefill {
		g.outputs, g.concurrencies, g.rates = nil, nil, nil // one request at a time, for one token
	}
	if alone {
		return g
	}
	if phase != schema.PhaseDecode {
		g.base.DistinctPrompts = false
	}
	if phase != schema.PhaseServe {
		g.rates, g.base.Arrival, g.base.Burstiness = nil, "", 0
	}
	switch phase {
	case schema.PhasePrefill:
		g.base.Duration = 0
	case schema.PhaseDecode:
		g.base.Requests = 0
	}
	return g
}

func (g grid) size() float64 {
	size := 1.0
	for _, n := range []int{len(g.inputs), len(g.outputs), len(g.concurrencies), len(g.rates)} {
		size *= float64(max(1, n))
	}
	return size
}

func (g grid) points() []runner.Point {
	var points []runner.Point
	point := g.base
	for _, point.Input = range orZero(g.inputs) {
		for _, point.Output = range orZero(g.outputs) {
			for _, point.Concurrency = range orZero(g.concurrencies) {
				for _, point.Rate = range orZero(g.rates) {
					points = append(points, point)
				}
			}
		}
	}
	return points
}

func orZero[T any](values []T) []T {
	if len(values) == 0 {
		return make([]T, 1)
	}
	return values
}
