package judge

import (
	"errors"
	"fmt"
	"slices"

	"perfdb/schema"
)

// CompareOptions adjusts Compare. The zero value gives the defaults.
type CompareOptions struct {
	Metrics []schema.Metric // by default throughput, TTFT p50 and p99, and TPOT p50
	SLO     []schema.Rule   // if set, sweeps are compared within it, whatever their own
	Ignore  []string        // workload parts that need not agree, from ParseIgnore
	PerGPU  bool            // pair on load per GPU, and divide throughput by GPUs
	Noise   float64         // if above zero, the scatter between launches: 0.02 is 2%
	Gate    bool            // correct over all rows at once, and fill Comparison.Gate
	// MustCatch, if above zero, fails a gate that could miss such a drop in throughput: 0.1 is 10%.
	MustCatch float64
	MaxShift  ShiftLimit // fails a gate, and keeps a setup from winning
	Probes    *Probes    // the token rows of the probed sides
	// Paces holds the requests of the runs that Comparison.ProvisionalRuns names.
	Paces Paces
	// History is other rows of the warehouse, to learn the noise from. Those of
	// other models, GPUs or workloads, and the sides' own, are skipped. A search must be there whole.
	History []schema.Result
}

// A Comparison holds one or more candidates against a reference.
type Comparison struct {
	Sides        []Side        `json:"sides"`            // the setups, with the reference first
	Differences  []Difference  `json:"differences"`      // what differs between them
	Rows         []Row         `json:"rows"`             // a row for each candidate, point and metric
	Overall      []Overall     `json:"overall"`          // each metric's geometric mean over several points
	Rechecks     []Recheck     `json:"rechecks"`         // rows that get another verdict on a part of their launches
	NoiseSources []NoiseSource `json:"noise_sources"`    // other runs that the noise was measured on
	EqualSpeed   []EqualSpeed  `json:"equal_user_speed"` // the throughputs where both sides give a user the same speed
	Unpaired     []Unpaired    `json:"unpaired"`         // points that only one side has
	Fidelity     []Fidelity    `json:"fidelity"`         // the verdict on each candidate's answers; empty if no side was probed
	Summary      []string      `json:"summary"`          // a sentence for each candidate
	Winner       *Winner       `json:"winner,omitempty"` // the setup with the most throughput within the SLO
	Gate         *GateResult   `json:"gate,omitempty"`   // the gate's verdict, where one was asked for
	NoiseGiven   bool          `json:"-"`
	Remarks

	energy *Comparison // see compareEnergy
}

// A Row is one metric of one candidate at one of the reference's points.
type Row struct {
	Ref string `json:"ref"` // the candidate
	schema.Workload
	PairedWith *schema.Workload `json:"candidate_workload,omitempty"` // the candidate's workload, where it is not the same
	Estimate
}

// Overall is a metric's geometric mean over several points.
type Overall struct {
	Ref    string `json:"ref"`    // the candidate
	Points int    `json:"points"` // the number of points in the mean
	Estimate
}

// Unpaired is a point that one side has and the other lacks.
type Unpaired struct {
	Ref     string `json:"ref"`     // the side that has the point
	Against string `json:"against"` // the side that lacks it
	schema.Workload
}

type pair struct {
	reference, candidate point
	unsteady             float64 // how much the machine's speed varied there; 0 is unknown
	// otherRows means that the sides sent different rows of a trace, so their metrics do not compare.
	otherRows bool
}

// A comparer holds one candidate against the reference.
type comparer struct {
	*Comparison
	options              CompareOptions
	scope                scope
	reference, candidate *Side
	pairing              pairing
	sequential           bool // the sides were launched until their verdict was reached
	past                 past
	noiseRuns            map[string]bool // those of the past that gave any noise
	doubts               digest
	frontiers            []frontierPair
	unchecked            []string // what a gate should have tested and could not
}

// Compare holds each later selection against the first.
func Compare(selections []schema.Selection, options CompareOptions) (*Comparison, error) {
	if len(selections) < 2 {
		return nil, errors.New("a comparison needs a reference and at least one candidate")
	}
	c := &Comparison{
		Rows: []Row{}, Overall: []Overall{}, EqualSpeed: []EqualSpeed{}, Unpaired: []Unpaired{},
		NoiseSources: []NoiseSource{}, NoiseGiven: options.Noise > 0, Remarks: noRemarks(),
	}
	var err error
	if c.Sides, err = chooseSides(selections, options.Gate, &c.Remarks); err != nil {
		return nil, err
	}
	setups := make([]schema.Setup, len(c.Sides))
	for i, side := range c.Sides {
		setups[i] = side.Setup
		if options.PerGPU && gpus(&side.Setup) == 0 {
			return nil, fmt.Errorf("--per-gpu needs the GPU count of %s; set it with: perfdb tag %[1]s gpu_count=N",
				side.Ref)
		}
	}
	c.Differences = Differences(setups...)
	scope, err := c.readSides(options)
	if err != nil {
		return nil, err
	}
	options.History = scope.pastRows(options.History)
	var unchecked []string
	var frontiers []frontierPair
	for i := range c.Sides[1:] {
		one := comparer{Comparison: c, options: options, scope: scope, reference: &c.Sides[0], candidate: &c.Sides[i+1]}
		if err := one.run(); err != nil {
			return nil, err
		}
		unchecked = append(unchecked, one.unchecked...)
		frontiers = append(frontiers, one.frontiers...)
	}
	c.EqualSpeed = equalSpeeds(frontiers)
	c.decide(options.Gate)
	c.decideRechecks()
	c.decideEnergy()
	c.addFidelity(options)
	for _, side := range c.Sides[1:] {
		c.Summary = append(c.Summary, c.sentence(side.Ref))
	}
	c.Winner = c.winner()
	if options.Gate {
		c.doubtDates(selections)
		c.Gate = c.gate(options, unchecked)
		if c.Gate.Passed {
			c.doubtReference()
		} else {
			c.doubtRepeats()
			c.Gate.Throttling = c.throttling()
		}
	}
	c.showEnergy()
	return c, nil
}

// ProvisionalRuns returns the runs whose requests could correct a noise that is
// assumed: none where it is measured or given.
func (c *Comparison) ProvisionalRuns() []string {
	const mostRuns = 4 // of a side; one long-lived launch may have hundreds
	if c.NoiseGiven {
		return nil
	}
	var ids []string
	for _, row := range c.Rows {
		if !row.Provisional {
			continue
		}
		for _, p := range []point{row.pair.reference, row.pair.candidate} {
			runs := p.runs(row.measure)
			for _, r := range runs[max(0, len(runs)-mostRuns):] {
				ids = append(ids, r.key)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (c *comparer) run() error {
	if err := c.otherSLOs(); err != nil {
		return err
	}
	pairs, err := c.pairPoints()
	if err != nil && c.options.Gate && c.candidate.newest().RunStatus == schema.RunInterrupted {
		c.unchecked = append(c.unchecked, fmt.Sprintf("the newest run of %s was interrupted", c.candidate.Ref))
		return nil
	}
	if err != nil {
		return err
	}
	c.sequential = launchedTogether(c.reference, c.candidate)
	if !c.sequential { // history that came later would change a verdict on which the launches stopped
		c.past = newPast(c.options.History, []Side{*c.reference, *c.candidate})
	}
	c.noiseRuns = map[string]bool{}
	first := len(c.Rows)
	for _, p := range pairs {
		c.doubtPair(p, len(pairs) == 1)
		c.addRows(p)
	}
	rows := c.Rows[first:]
	if err := c.requireData(rows); err != nil {
		return err
	}
	if len(rows) > 0 && !slices.ContainsFunc(rows, func(r Row) bool { return r.Verdict != NoVerdict }) {
		c.unchecked = append(c.unchecked, "no column that was compared has a verdict; add a metric")
	}
	c.addOverall(rows)
	c.compareEnergy(pairs)
	c.addNoiseSources(c.past, c.noiseRuns)
	c.frontiers = c.frontierPairs()
	c.doubtSides()
	c.Warn(c.doubts...)
	if c.candidate.newest().RunStatus == schema.RunInterrupted {
		c.unchecked = append(c.unchecked, fmt.Sprintf("the newest run of %s was interrupted", c.candidate.Ref))
	}
	return nil
}

func (c *comparer) pairPoints() ([]pair, error) {
	as, bs := c.reference.points, c.candidate.points
	c.pairing = pairing{ignore: c.options.Ignore, anyDataset: true}
	if c.options.PerGPU {
		c.pairing.gpus = [2]int{gpus(&c.reference.Setup), gpus(&c.candidate.Setup)}
	}
	var pairs []pair
	taken := make([]bool, len(bs))
	partners := c.pairing.match(as, bs)
	skipping := matchSkipping(as, bs, partners)
	for i, j := range partners {
		if j < 0 {
			c.Unpaired = append(c.Unpaired, Unpaired{c.reference.Ref, c.candidate.Ref, as[i].Workload})
			if c.options.Gate {
				c.doubts.rankf(Serious, Place{Point: as[i].Label()},
					"the gate skips the points that %s lacks; `perfdb check` demands them", c.candidate.Ref)
			}
			continue
		}
		p := pair{reference: as[i], candidate: bs[j], otherRows: slices.Contains(skipping, i)}
		p.unsteady = c.options.Paces.unsteadiness(p)
		pairs = append(pairs, p)
		taken[j] = true
	}
	for j := range bs {
		if !taken[j] {
			c.Unpaired = append(c.Unpaired, Unpaired{c.candidate.Ref, c.reference.Ref, bs[j].Workload})
		}
	}
	if len(pairs) == 0 {
		return nil, c.noPairError()
	}
	return pairs, nil
}

func (c *comparer) noPairError() error {
	for _, side := range []*Side{c.reference, c.candidate} {
		if len(side.points) == 0 && side.newest().RunStatus == schema.RunInterrupted {
			return fmt.Errorf("%s was interrupted before it had a result; `perfdb run --resume %s` finishes it",
				side.Ref, side.newest().RunID)
		}
	}
	start := fmt.Sprintf("%s and %s have no workload in common", c.reference.Ref, c.candidate.Ref)
	obstacles := c.pairing.obstacles(c.reference.points, c.candidate.points)
	if len(obstacles) == 0 {
		return fmt.Errorf("%s: with what is unknown or ignored, their points (%s against %s) "+
			"could pair in more than one way; measure both at the same workload",
			start, labels(c.reference.points), labels(c.candidate.points))
	}
	text, parts := describeMismatches(obstacles)
	perGPU := c.pairing
	perGPU.gpus = [2]int{gpus(&c.reference.Setup), gpus(&c.candidate.Setup)}
	if c.gpuCountsDiffer() && len(perGPU.obstacles(c.reference.points, c.candidate.points)) == 0 {
		return fmt.Errorf("%s: they differ in %s; their load per GPU is the same, "+
			"so try --per-gpu, or --ignore %s", start, text, parts)
	}
	return fmt.Errorf("%s: they differ in %s; --ignore %s compares them anyway", start, text, parts)
}

func labels(points []point) string {
	texts := make([]string, len(points))
	for i, p := range points {
		texts[i] = p.Label()
	}
	return some(texts)
}

func (c *comparer) gpuCountsDiffer() bool {
	a, b := gpus(&c.reference.Setup), gpus(&c.candidate.Setup)
	return a != b && a > 0 && b > 0
}

func (c *comparer) measures(w schema.Workload) []measure {
	measures := slices.Clone(c.scope.measures(w))
	if len(c.options.Metrics) == 0 && c.gpuCountsDiffer() && !c.options.PerGPU {
		return slices.Insert(measures, 0, measures[0].overGPUs())
	}
	if c.options.PerGPU {
		for i := range measures {
			measures[i] = measures[i].overGPUs()
		}
	}
	return slices.CompactFunc(measures, func(a, b measure) bool { return a.Name == b.Name })
}
