package tool

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/secret"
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

func (f *File) requestLog(source string) *requestLog {
	if f.requests == nil {
		f.requests = &requestLog{source: source}
	}
	return f.requests
}

func (l *requestLog) add(request schema.Request, gaps *schema.Gaps) {
	l.summary.Add(&request, gaps)
	l.requests = append(l.requests, request)
}

// SummarizeRequests makes a file of requests a run of one point, which stands
// unless the tool's own summary lies beside them.
func (f *File) SummarizeRequests() {
	l := f.requests
	if l == nil || len(l.requests) == 0 {
		return
	}
	inOrder(l.requests, 0)
	endMS := 0.0
	for _, request := range l.requests {
		endMS = max(endMS, record.ValueOr(request.StartMS, 0)+record.ValueOr(request.E2E, 0))
	}
	row := l.evidence
	row.Source = l.source
	l.summary.Fill(&row, endMS/1000)
	row.Warnings = append(row.Warnings, "computed by perfdb from the requests alone; any stages of the load are pooled")
	f.Add(l.requests, row)
}

// inOrder numbers a point's requests as they were sent, and starts its clock at the first.
func inOrder(requests []schema.Request, point int) []schema.Request {
	slices.SortStableFunc(requests, func(a, b schema.Request) int {
		return cmp.Compare(record.ValueOr(a.StartMS, math.Inf(1)), record.ValueOr(b.StartMS, math.Inf(1)))
	})
	for i := len(requests) - 1; i >= 0; i-- {
		requests[i].Point, requests[i].Index = point, i
		if start := requests[i].StartMS; start != nil {
			*start -= *requests[0].StartMS
		}
	}
	return requests
}

// AttachRequests moves each file of requests to the run of the same tool in its
// folder that counts as many. Stages drain in turn, so the counts divide them.
func AttachRequests(folder []*File) {
	for _, f := range folder {
		if f.requests == nil || len(f.Runs) != 1 {
			continue
		}
		requests := f.requests.requests
		for _, other := range folder {
			if other.requests != nil || len(other.Runs) != 1 || other.Runs[0].Rows[0].Source != f.requests.source {
				continue
			}
			if takeRequests(other.Runs[0], requests) {
				f.absorb()
				break
			}
			f.Withdraw("its %d requests do not add up to the counts in %s", len(requests), other.ShownPath())
		}
	}
}

func takeRequests(r *record.Run, requests []schema.Request) bool {
	counts, total := make([]int, len(r.Rows)), 0
	for i, row := range r.Rows {
		counts[i] = record.ValueOr(row.Completed, 0) + record.ValueOr(row.Failed, 0)
		total += counts[i]
	}
	if total != len(requests) || r.Requests != nil {
		return false
	}
	r.Requests = requests
	for point, count := range counts {
		inOrder(requests[:count], point)
		requests = requests[count:]
	}
	return true
}

// setTPOT derives a request's TPOT from its other figures.
func setTPOT(request *schema.Request) {
	gaps := record.ValueOr(request.OutputTokens, 0) - 1
	if request.Status == schema.StatusOK {
		request.TPOT = ratio(remainder(request.E2E, request.TTFT), &gaps)
	}
}

// failureCause cuts an error to its last line, where a traceback has the cause.
func failureCause(text string) string {
	text = strings.TrimSpace(text)
	return fmt.Sprintf("%.300s", secret.Redact(strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])))
}
