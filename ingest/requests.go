package ingest

import (
	"cmp"
	"math"
	"slices"

	"perfdb/schema"
)

// A requestLog is a file of requests without their summary.
type requestLog struct {
	source   string
	requests []schema.Request // StartMS is on the tool's own clock
	summary  schema.Summary
	gaps     schema.Gaps   // of the request at hand
	evidence schema.Result // what the requests say of the run
}

func (d *draft) requestLog(source string) *requestLog {
	if d.requests == nil {
		d.requests = &requestLog{source: source}
	}
	return d.requests
}

func (l *requestLog) add(request schema.Request, gaps *schema.Gaps) {
	l.summary.Add(&request, gaps)
	l.requests = append(l.requests, request)
}

// summarize makes the requests a run of one point, which stands unless the
// tool's own summary lies beside them.
func (l *requestLog) summarize(d *draft) {
	if len(l.requests) == 0 {
		return
	}
	inOrder(l.requests, 0)
	endMS := 0.0
	for _, request := range l.requests {
		endMS = max(endMS, valueOr(request.StartMS, 0)+valueOr(request.E2E, 0))
	}
	row := l.evidence
	row.Source = l.source
	l.summary.Fill(&row, endMS/1000)
	row.Warnings = append(row.Warnings, "computed by perfdb from the requests alone; any stages of the load are pooled")
	d.add(l.requests, row)
}

// inOrder numbers a point's requests as they were sent, and starts its clock at the first.
func inOrder(requests []schema.Request, point int) []schema.Request {
	slices.SortStableFunc(requests, func(a, b schema.Request) int {
		return cmp.Compare(valueOr(a.StartMS, math.Inf(1)), valueOr(b.StartMS, math.Inf(1)))
	})
	for i := len(requests) - 1; i >= 0; i-- {
		requests[i].Point, requests[i].Index = point, i
		if start := requests[i].StartMS; start != nil {
			*start -= *requests[0].StartMS
		}
	}
	return requests
}

// attachRequests moves each file of requests to the run of the same tool in its
// folder that counts as many. Stages drain in turn, so the counts divide them.
func attachRequests(folder []*draft) {
	for _, d := range folder {
		if d.requests == nil || len(d.runs) != 1 {
			continue
		}
		requests := d.requests.requests
		for _, other := range folder {
			if other.requests != nil || len(other.runs) != 1 || other.runs[0].rows[0].Source != d.requests.source {
				continue
			}
			if other.runs[0].take(requests) {
				d.absorb()
				break
			}
			d.withdraw("its %d requests do not add up to the counts in %s", len(requests), other.shownPath())
		}
	}
}

func (r *run) take(requests []schema.Request) bool {
	counts, total := make([]int, len(r.rows)), 0
	for i, row := range r.rows {
		counts[i] = valueOr(row.Completed, 0) + valueOr(row.Failed, 0)
		total += counts[i]
	}
	if total != len(requests) || r.requests != nil {
		return false
	}
	r.requests = requests
	for point, count := range counts {
		inOrder(requests[:count], point)
		requests = requests[count:]
	}
	return true
}

// setTPOT derives a request's TPOT from its other figures.
func setTPOT(request *schema.Request) {
	gaps := valueOr(request.OutputTokens, 0) - 1
	if request.Status == schema.StatusOK && gaps > 0 && request.TTFT != nil && request.E2E != nil && *request.E2E >= *request.TTFT {
		request.TPOT = finite((*request.E2E - *request.TTFT) / float64(gaps))
	}
}
