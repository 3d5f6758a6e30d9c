package judge

import (
	"cmp"
	"math"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// Paces holds the timing of some runs' requests, which shows how steady the
// machine was. The zero value is ready.
type Paces struct {
	streams  map[measurement][]stats.Stream // since the last EndRun
	scatters map[measurement]float64        // of the rows that can tell
}

// A measurement is one row of results.
type measurement struct {
	runID         string
	point, repeat int
}

// Add takes the requests that were served and timed.
func (p *Paces) Add(requests ...schema.Request) {
	if p.streams == nil {
		p.streams = map[measurement][]stats.Stream{}
	}
	for _, r := range requests {
		if r.Status != schema.StatusOK || r.StartMS == nil || r.TTFT == nil || r.E2E == nil || r.OutputTokens == nil {
			continue
		}
		key := measurement{r.RunID, r.Point, r.Repeat}
		p.streams[key] = append(p.streams[key], stats.Stream{
			Sent: *r.StartMS, First: *r.StartMS + *r.TTFT, Last: *r.StartMS + *r.E2E,
			Input: orZero(r.InputTokens), Output: *r.OutputTokens,
			Cached: orZero(cmp.Or(r.CachedTokens, r.IdealCachedTokens)),
		})
	}
}

// EndRun says that the runs given so far are whole. It keeps a figure for each row, in place of its requests.
func (p *Paces) EndRun() {
	if p.scatters == nil {
		p.scatters = map[measurement]float64{}
	}
	for key, streams := range p.streams {
		if sd, ok := stats.Unsteadiness(streams); ok {
			p.scatters[key] = sd
		}
		delete(p.streams, key)
	}
}

// Empty reports whether no run that has ended was of use.
func (p *Paces) Empty() bool { return len(p.scatters) == 0 }

// unsteadiness pools the rows of both sides that can tell. It is 0 where none can.
func (p *Paces) unsteadiness(both pair) float64 {
	var variances []float64
	for _, side := range []point{both.reference, both.candidate} {
		for _, row := range side.rows {
			if sd, ok := p.scatters[measurement{row.RunID, row.Point, row.Repeat}]; ok {
				variances = append(variances, sd*sd)
			}
		}
	}
	if len(variances) == 0 {
		return 0
	}
	return math.Sqrt(stats.Mean(variances))
}
