package judge

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"perfdb/internal/judge/stats"
	"perfdb/internal/slo"
	"perfdb/internal/text/gpu"
	"perfdb/schema"
)

// ErrNoSLO means that no run has an SLO to be read by.
var ErrNoSLO = errors.New("measured without an SLO")

// CapacityOptions adjusts NewCapacities. The zero value says only what each setup holds.
type CapacityOptions struct {
	SLO      []schema.Rule // in place of the runs' own
	Peak     float64       // requests a second to be served
	Headroom float64       // the share to add to Peak: 0.2 is 20%
	Price    float64       // of one GPU for an hour
}

// Capacities is what some setups hold within an SLO, cheapest first at each workload.
type Capacities struct {
	Options CapacityOptions
	Rows    []Capacity
	Remarks
}

// A Capacity is what one replica of a setup holds at one workload, and what follows from it.
type Capacity struct {
	Name string `json:"name"` // the setup's name
	schema.Workload
	SLOText string `json:"slo"` // the SLO
	// OutputTokS is the output tokens a second within the SLO: the geometric mean over the launches, or 0 where no load holds.
	OutputTokS  *float64 `json:"slo_output_tok_s"`
	RequestPerS *float64 `json:"slo_request_per_s"` // the same in requests a second
	LowPct      *float64 `json:"low_pct"`           // the low end of their 95% interval
	HighPct     *float64 `json:"high_pct"`          // the high end
	Launches    int      `json:"launches"`          // the launches that they rest on
	Provisional bool     `json:"provisional"`       // the noise is assumed, not measured
	LowerBound  bool     `json:"lower_bound"`       // the highest load tried held, so more may hold
	// LessWork says how the setup does less of the traffic than another. It then has no fleet and no costs.
	LessWork *string `json:"less_work"`
	// BrokenAnswers says why the setup's answers are broken. It then has no fleet and no costs either.
	BrokenAnswers *string `json:"broken_answers"`

	Replicas             *int     `json:"replicas"`                 // the replicas that the peak needs
	GPUs                 *int     `json:"gpus"`                     // the GPUs of all those replicas
	CostPerMOutputTokens *float64 `json:"cost_per_m_output_tokens"` // the cost of a million output tokens, on a replica kept at this load
	CostPerMTokens       *float64 `json:"cost_per_m_tokens"`        // the same, counting prompt tokens too
	CostPerHour          *float64 `json:"cost_per_hour"`            // the cost of all replicas for an hour
	KWPerReplica         *float64 `json:"kw_per_replica"`           // the power of one replica's GPUs, at the load that held
	KW                   *float64 `json:"kw"`                       // the power of all replicas' GPUs

	GPU      *string  `json:"gpu"`       // the GPU's name
	GPUCount *int     `json:"gpu_count"` // the GPUs of one replica
	SetupID  string   `json:"setup_id"`  // the setup
	RunIDs   []string `json:"run_ids"`   // the runs that were read

	Setup    schema.Setup `json:"-"`
	UserTokS *float64     `json:"-"`
	// Held is the load that held in the newest launch, or nil.
	Held *schema.Workload `json:"-"`

	traffic schema.Workload
	work    work
	probed  ProbedRun // with the launches of all its runs
}

// NewCapacities reads each setup of the selections within an SLO. It assumes that replicas scale evenly.
func NewCapacities(selections []schema.Selection, options CapacityOptions) (*Capacities, error) {
	c := &Capacities{Options: options, Rows: []Capacity{}, Remarks: noRemarks()}
	var doubts digest
	var withoutSLO []string
	var answers []answer
	for _, r := range c.runsOf(selections) {
		own := answersOf(r, options.SLO)
		if len(options.SLO) == 0 && len(own) == 0 {
			withoutSLO = appendNew(withoutSLO, nameOf(r))
		}
		answers = append(answers, usable(own, &doubts)...)
	}
	for _, alike := range groupBy(answers, func(a answer) [3]string { return [3]string{a.Name, a.ConfigID, a.WorkloadID} }) {
		c.add(c.present(alike), &doubts)
	}
	switch {
	case len(c.Rows) == 0 && len(withoutSLO) > 0:
		return nil, fmt.Errorf("%s: %w; %s", some(withoutSLO), ErrNoSLO, giveAnSLO)
	case len(c.Rows) == 0:
		why := cmp.Or(some(doubts.lines()), "there is no point with a load to read")
		return nil, fmt.Errorf("no run has a throughput within the SLO: %s", why)
	case len(withoutSLO) > 0:
		c.warnf("left out %s, %v; --slo holds every setup to one", some(withoutSLO), ErrNoSLO)
	}
	c.barBroken()
	c.barLessWork()
	slices.SortStableFunc(c.Rows, cheaperFirst)
	c.Warn(doubts...)
	c.doubtRanking()
	return c, nil
}

// CapacitiesOf returns only the rows of NewCapacities, and none where that has nothing to read.
func CapacitiesOf(selections []schema.Selection, options CapacityOptions) []Capacity {
	c, err := NewCapacities(selections, options)
	if err != nil {
		return nil
	}
	return c.Rows
}

func nameOf(r run) string { return cmp.Or(r[0].Name, r.id()) }

// runsOf returns each run once, oldest first, with the loads of a sweep joined.
func (c *Capacities) runsOf(selections []schema.Selection) []run {
	var runs []run
	taken := map[string]bool{}
	for _, selection := range selections {
		side := Side{Ref: selection.Ref, runs: sortedRuns(selection)}
		side.dropExcluded(&c.Remarks)
		for _, r := range side.runs {
			if !taken[r.id()] {
				runs = append(runs, r)
			}
			taken[r.id()] = true
		}
	}
	slices.SortStableFunc(runs, compareRuns)
	return slo.JoinLoads(unified(runs))
}

// add takes the answers of one setup at one workload, oldest first.
func (c *Capacities) add(answers []answer, doubts *digest) {
	newest := answers[len(answers)-1]
	name := cmp.Or(newest.Name, newest.RunID)
	row := Capacity{
		Name: name, Workload: newest.Workload, SLOText: newest.SLO(), Setup: newest.Setup,
		GPU: nullable([]string{newest.GPU})[0], GPUCount: newest.GPUCount, SetupID: newest.SetupID,
		traffic: trafficOf(newest.Workload), work: workOf(answers), probed: probedOf(answers),
	}
	p := point{Workload: newest.Workload}
	for i := range answers {
		a := &answers[i]
		p.rows = append(p.rows, &a.Result)
		row.LowerBound = row.LowerBound || a.isLowerBound()
		row.RunIDs = appendNew(row.RunIDs, a.RunID)
		if a.Best != nil {
			row.Held = &a.Best.Workload
		}
	}
	p.addWarnings(doubts, Place{Side: name})
	outputs, requests := p.launches(sloMeasures[0]), p.launches(sloMeasures[1])
	row.UserTokS = center(p.launches(userSpeed))
	row.OutputTokS, row.RequestPerS = center(outputs), center(requests)
	if len(outputs) == 0 {
		outputs = requests
	}
	row.setInterval(averages(outputs))
	c.size(&row, p, doubts)
	row.addPower(p)
	c.Rows = append(c.Rows, row)
}

func (row *Capacity) setInterval(launches []float64) {
	row.Launches = len(launches)
	if !positive(launches) {
		return
	}
	noise := stats.Noise{Assumed: sloOutput.assumedNoise(), Least: LeastNoise(sloOutput.Metric)}
	half, provisional := stats.MeanMargin(logs(launches), noise)
	row.LowPct, row.HighPct = new(stats.Percent(-half)), new(stats.Percent(half))
	row.Provisional = provisional
}

// size works out the replicas and the costs. A setup that sometimes holds no load gets neither.
func (c *Capacities) size(row *Capacity, p point, doubts *digest) {
	o := c.Options
	if p.holdsNoLoad() {
		return
	}
	perReplica := gpus(&row.Setup)
	if perReplica == 0 && (o.Peak > 0 || o.Price > 0) {
		doubts.rankf(Ordinary, Place{Side: row.Name}, "the GPU count is unknown, and so are the GPUs and the cost; "+
			"`perfdb tag REF gpu_count=N` sets it")
	}
	switch {
	case o.Peak > 0 && orZero(row.RequestPerS) == 0:
		doubts.rankf(Ordinary, Place{Side: row.Name}, "the requests a second are unknown, and so are the replicas")
	case o.Peak > 0:
		const slack = 1e-9 // 110 / 10 is 11, not a hair above it
		row.Replicas = new(max(int(math.Ceil(o.Peak*(1+o.Headroom) / *row.RequestPerS - slack)), 1))
		if perReplica > 0 {
			row.GPUs = new(*row.Replicas * perReplica)
		}
	}
	if o.Price == 0 || perReplica == 0 {
		return
	}
	perMillion := func(tokS *float64) *float64 {
		if orZero(tokS) <= 0 {
			return nil
		}
		return new(o.Price * float64(perReplica) / (*tokS * 3600) * 1e6)
	}
	row.CostPerMOutputTokens = perMillion(row.OutputTokS)
	row.CostPerMTokens = perMillion(center(p.launches(totalThroughput)))
	if row.GPUs != nil {
		row.CostPerHour = new(o.Price * float64(*row.GPUs))
	}
}

// Contest is the same for the rows that can be ranked against each other: those of one SLO and one kind of traffic.
func (row *Capacity) Contest() string {
	shape := row.traffic
	if shape.InputTokens != nil && shape.OutputTokens != nil { // tools name random prompts in their own ways
		shape.Dataset = ""
	}
	return fmt.Sprintln(row.SLOText, shape.Phase, orZero(shape.InputTokens), orZero(shape.OutputTokens),
		shape.Dataset, shape.Options)
}

// cheaperFirst orders the setups of each workload by the GPUs that the peak needs, and then by output for each GPU.
// Those that do less work or answer wrongly come last.
func cheaperFirst(a, b Capacity) int {
	barred := func(c Capacity) int {
		if c.IsBarred() {
			return 1
		}
		return 0
	}
	needed := func(c Capacity) int { return cmp.Or(orZero(c.GPUs), math.MaxInt) }
	perGPU := func(c Capacity) float64 {
		if gpus(&c.Setup) == 0 {
			return 0
		}
		return orZero(c.OutputTokS) / float64(gpus(&c.Setup))
	}
	return cmp.Or(strings.Compare(b.Phase, a.Phase),
		compareKnown(a.traffic.InputTokens, b.traffic.InputTokens),
		compareKnown(a.traffic.OutputTokens, b.traffic.OutputTokens),
		strings.Compare(a.Contest(), b.Contest()), cmp.Compare(barred(a), barred(b)), cmp.Compare(needed(a), needed(b)),
		cmp.Compare(perGPU(b), perGPU(a)), compareKnown(b.OutputTokS, a.OutputTokS))
}

// doubtRanking warns of what makes the rows unlike.
func (c *Capacities) doubtRanking() {
	first := c.Rows[0]
	for _, row := range c.Rows {
		if row.SLOText != first.SLOText {
			c.warnf("the setups have different SLOs, and each is ranked only among those with its own; " +
				"--slo holds all to one")
		}
		if c.Options.Price > 0 && !agree(row.Setup.GPU, first.Setup.GPU, gpu.Same) {
			c.warnf("one --price stands for different GPUs; run capacity for each kind, as with gpu=…")
		}
		if c.Options.Peak > 0 && row.Held != nil {
			c.doubtClosedLoop(row.Held)
		}
	}
}

func (c *Capacities) doubtClosedLoop(held *schema.Workload) {
	const noBursts = " has no bursts, so real traffic holds the SLO at fewer requests a second"
	switch {
	case held.Options["arrival"] == slo.AfterReplies:
		c.warnf("agents wait for their replies, and such a closed loop" + noBursts)
	case held.Rate == nil:
		c.warnf("a sweep over concurrency" + noBursts + "; `perfdb run --find-max --rate …` measures that")
	}
}
