package bisecting

import (
	"fmt"

	"perfdb/internal/app/study"
	"perfdb/internal/slo"
	"perfdb/schema"
)

// work is what a launch did. One that does less of it looks faster, or slower, than it is.
type work struct {
	requests, failed int
	replyTokens      float64 // the mean; 0 is unknown
}

func workOf(launch study.Launch) work {
	var w work
	points := 0.0
	for _, row := range launch.Rows {
		if row.Status != schema.StatusOK || row.Completed == nil {
			continue
		}
		w.requests += *row.Completed
		if row.Failed != nil && !slo.IsSearch(&row) { // a search overloads the server on purpose
			w.requests += *row.Failed
			w.failed += *row.Failed
		}
		if row.MeanOutputTokens != nil {
			points++
			w.replyTokens += (*row.MeanOutputTokens - w.replyTokens) / points
		}
	}
	return w
}

func (w work) failedShare() float64 { return float64(w.failed) / float64(max(w.requests, 1)) }

// otherWork says how a launch did other work than the good end, or returns "".
func (r *readings) otherWork(launch study.Launch) string {
	const moreFailures, otherLength = 0.05, 1.25
	did := workOf(launch)
	if did.failedShare() > r.usual.failedShare()+moreFailures {
		return fmt.Sprintf("%d of its %d requests failed, so its speed is that of other work", did.failed, did.requests)
	}
	shorter, longer := min(did.replyTokens, r.usual.replyTokens), max(did.replyTokens, r.usual.replyTokens)
	if shorter > 0 && longer > otherLength*shorter {
		return fmt.Sprintf("its replies have %.0f tokens and the first launch's had %.0f, "+
			"so its speed is that of other work", did.replyTokens, r.usual.replyTokens)
	}
	return ""
}
