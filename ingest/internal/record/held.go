package record

import (
	"cmp"

	"perfdb/schema"
)

const (
	// No engine makes tokens this fast, so such a time is that of reading a buffer.
	instantMS = 0.05
	// Chunks closer than this came together.
	togetherMS = 0.1
)

// dropIfHeld reports whether a point's replies were held back.
func dropIfHeld(row *schema.Result) bool {
	sign := holdSign(row)
	if sign == "" {
		return false
	}
	DropTimings(row, sign+", as when a proxy or a parser is buffering the replies")
	return true
}

// DropTimings makes NULL what only a timely stream can show, for a reason.
func DropTimings(row *schema.Result, reason string) {
	row.DropStreamTimings()
	row.GoodputPerS = nil // its limits are unknown, and may be on those timings
	row.Warnings = append(row.Warnings, "no TTFT, TPOT or ITL: "+reason)
}

func holdSign(row *schema.Result) string {
	tpot := cmp.Or(row.TPOTP50, row.TPOTMean)
	switch {
	case row.Phase == schema.PhasePrefill || ValueOr(row.MeanOutputTokens, 2) < 2:
		return ""
	case tpot != nil && (*tpot < instantMS || cameAtOnce(row, *tpot)):
		return "the file's TPOT is next to 0"
	case row.TTFTP50 != nil && *row.TTFTP50 == 0:
		return "the file's median TTFT is 0, so most replies had no text"
	case inBursts(row):
		return "the file's chunks came in bursts"
	}
	return ""
}

// cameAtOnce sees replies that were kept whole, and then read event by event.
func cameAtOnce(row *schema.Result, tpot float64) bool {
	ttft := cmp.Or(row.TTFTP50, row.TTFTMean)
	if ttft == nil || row.MeanOutputTokens == nil {
		return false
	}
	return tpot < 5*togetherMS && 50*tpot*(*row.MeanOutputTokens-1) < *ttft
}

// inBursts looks for more chunks at a time than a speculative step makes, since
// some tools give each token of a chunk its own gap.
func inBursts(row *schema.Result) bool {
	mean := cmp.Or(row.ITLMean, row.TPOTMean, row.TPOTP50)
	if row.ITLP50 == nil || mean == nil || *row.ITLP50 >= min(togetherMS, *mean/10) {
		return false
	}
	if row.ITLP90 != nil {
		return *row.ITLP90 < *mean
	}
	// The wait for a burst of n is n mean gaps, and is the p99 up to an n of 100.
	return row.ITLP99 == nil || *row.ITLP99 >= 8**mean || *row.ITLP99 < *mean
}

// dropHeldTimings leaves alone the rows that perfdb wrote. A request's TPOT goes with its point's.
func (r *Run) dropHeldTimings() {
	if r.Exported {
		return
	}
	untimed := make([]bool, len(r.Rows))
	for i := range r.Rows {
		row := &r.Rows[i]
		untimed[i] = dropIfHeld(row)
		if untimed[i] && !HasMetric(row) {
			row.Status = schema.StatusFailed
		}
	}
	for i := range r.Requests {
		request := &r.Requests[i]
		if request.Point < len(untimed) && untimed[request.Point] || ValueOr(request.TPOT, instantMS) < instantMS {
			request.TPOT = nil
		}
	}
}
