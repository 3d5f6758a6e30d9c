package spec

import (
	"fmt"
	"slices"
	"strings"

	"perfdb/runner"
	"perfdb/schema"
)

func (j *Job) addPoints(workloads []settings) error {
	for _, workload := range workloads {
		g, err := parseGrid(withDefaults(workload))
		if err != nil {
			return err
		}
		for _, phase := range g.phases {
			alone := len(g.phases) == 1 && len(workloads) == 1
			if err := j.addGrid(g.inPhase(phase, alone)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *Job) addGrid(g grid) error {
	if float64(len(j.Points))+g.size() > runner.MaxPoints {
		return fmt.Errorf("the lists make more than the limit of %d points in a run", runner.MaxPoints)
	}
	for _, point := range g.points() {
		if len(g.perGPU) > 0 && point.Concurrency > 0 {
			if j.PerGPU == nil {
				j.PerGPU = map[int]int{}
			}
			j.PerGPU[len(j.Points)] = point.Concurrency
		}
		j.Points = append(j.Points, point)
	}
	return nil
}

// withDefaults spells out what decides a workload's identity, so that a stored
// spec means the same to a later release.
func withDefaults(workload settings) settings {
	defaults := settings{}
	set := func(name, text string) { defaults[name] = setting{texts: []string{text}} }
	set(keyPhase, schema.PhaseServe)
	if workload.has(keyTrace) { // it has its own lengths and load
		return workload.over(defaults)
	}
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
	phases          []string
	inputs, outputs []runner.Length
	concurrencies   []int
	perGPU          []int // where given, the concurrencies too
	rates, speeds   []float64
}

func parseGrid(workload settings) (grid, error) {
	var g grid
	if err := workload.apply(workloadKeys(&g)); err != nil {
		return grid{}, err
	}
	if len(g.perGPU) > 0 && len(g.concurrencies) > 0 {
		return grid{}, workload[keyPerGPU].errorf("give either this or the concurrency")
	}
	g.concurrencies = append(g.concurrencies, g.perGPU...)
	if g.base.Burstiness > 0 && g.base.Arrival == "" {
		g.base.Arrival = runner.ArrivalGamma
	}
	return g, nil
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
		g.rates = nil
		g.base.Arrival = ""
		g.base.Burstiness = 0
		g.base = withoutTurns(g.base)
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
	for _, n := range []int{len(g.inputs), len(g.outputs), len(g.concurrencies), len(g.rates), len(g.speeds)} {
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
					for _, point.Speed = range orZero(g.speeds) {
						points = append(points, point)
					}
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
