package record

import (
	"cmp"
	"fmt"

	"perfdb/schema"
)

// contradictory starts the warning by which the SQL view points knows a row to leave out.
const contradictory = "its figures contradict each other: "

const (
	// Rounding, ramps, and medians in place of means stay within this factor. A sum
	// taken for a length, or one kind of speed for another, seldom does.
	slack = 1.5
	// Two decimals say too little of a lower request rate.
	leastRequestRate = 0.05
	// In a shorter reply, the first token is too much of the whole for TPOT to give its speed.
	leastReplyTokens = 8
)

// A Contradiction is a figure that the rest of its row rules out.
type Contradiction struct {
	Columns []string // those involved; the first is the likeliest to be wrong
	Reason  string
}

// Contradicted checks a row against its own arithmetic. It returns nil if the figures can all be true.
func Contradicted(row *schema.Result) *Contradiction {
	if row.Phase == schema.PhasePrefill {
		return disorder(row)
	}
	return cmp.Or(tokensAgainstRequests(row), requestsAgainstDuration(row), totalAgainstUsers(row),
		disorder(row), idleServer(row))
}

// Implied returns the speed that a row's other figures give for one of the columns
// of tokens a second, or 0 if they give none.
func Implied(row *schema.Result, column string) float64 {
	input := length(row.MeanInputTokens, row.InputTokens)
	output := length(row.MeanOutputTokens, row.OutputTokens)
	switch {
	case column == "user_tok_s":
		return speedOfTPOT(row)
	case column == "output_tok_s":
		return requestRate(row) * output
	case column == "input_tok_s":
		return requestRate(row) * input
	case column == "total_tok_s" && input > 0 && output > 0:
		return requestRate(row) * (input + output)
	}
	return 0
}

func length(measured *float64, nominal *int) float64 {
	return ValueOr(measured, float64(ValueOr(nominal, 0)))
}

// requestRate is 0 in the decode phase, whose streams are cut off and not counted.
func requestRate(row *schema.Result) float64 {
	switch {
	case row.Phase == schema.PhaseDecode:
		return 0
	case ValueOr(row.RequestPerS, 0) >= leastRequestRate:
		return *row.RequestPerS
	case ValueOr(row.DurationS, 0) > 0:
		return float64(ValueOr(row.Completed, 0)) / *row.DurationS
	}
	return 0
}

func speedOfTPOT(row *schema.Result) float64 {
	if tpot := Positive(cmp.Or(row.TPOTP50, row.TPOTMean)); tpot != nil {
		return 1000 / *tpot
	}
	return 0
}

func tokensAgainstRequests(row *schema.Result) *Contradiction {
	speed, implied := ValueOr(row.OutputTokS, 0), Implied(row, "output_tok_s")
	// A nominal length is only a limit, which replies may fall far short of.
	tooLow := row.MeanOutputTokens != nil && speed*slack < implied
	if speed == 0 || implied == 0 || speed <= implied*slack && !tooLow {
		return nil
	}
	return &Contradiction{
		Columns: []string{
			"output_tok_s", "mean_output_tokens", "output_tokens", "request_per_s", "completed", "duration_s",
		},
		Reason: fmt.Sprintf("%.3g requests a second of %.0f tokens make %.0f tok/s, not %.0f",
			requestRate(row), implied/requestRate(row), implied, speed),
	}
}

func requestsAgainstDuration(row *schema.Result) *Contradiction {
	rate, duration := ValueOr(row.RequestPerS, 0), ValueOr(row.DurationS, 0)
	completed := ValueOr(row.Completed, 0)
	if rate < leastRequestRate || duration <= 0 || completed == 0 || row.Phase == schema.PhaseDecode {
		return nil
	}
	sent := completed + ValueOr(row.Failed, 0) // some tools count the failures in
	if rate*duration*slack >= float64(completed) && rate*duration <= float64(sent)*slack {
		return nil
	}
	return &Contradiction{
		Columns: []string{"duration_s", "completed", "request_per_s"},
		Reason:  fmt.Sprintf("%d requests in %.4g s are not %.3g a second", completed, duration, rate),
	}
}

func totalAgainstUsers(row *schema.Result) *Contradiction {
	speed, users := ValueOr(row.OutputTokS, 0), ValueOr(row.Concurrency, 0)
	each := max(ValueOr(row.UserTokS, 0), speedOfTPOT(row))
	if row.TPOTMean != nil && *row.TPOTMean > 0 {
		each = max(each, 1000 / *row.TPOTMean)
	}
	reply := length(row.MeanOutputTokens, row.OutputTokens)
	if users == 0 || each == 0 || reply > 0 && reply < leastReplyTokens || speed <= float64(users)*each*slack {
		return nil
	}
	return &Contradiction{
		Columns: []string{"output_tok_s", "concurrency", "user_tok_s", "tpot_p50_ms", "tpot_mean_ms"},
		Reason: fmt.Sprintf("a concurrency of %d at %.1f tok/s each makes at most %.0f tok/s, not %.0f",
			users, each, float64(users)*each, speed),
	}
}

// disorder finds a part that is larger than its whole, or a median above its own tail.
func disorder(row *schema.Result) *Contradiction {
	for _, pair := range []struct {
		small, large *float64
		columns      []string
	}{
		{row.OutputTokS, row.TotalTokS, []string{"total_tok_s", "output_tok_s"}},
		{row.TTFTMean, row.E2EMean, []string{"e2e_mean_ms", "ttft_mean_ms"}},
		{row.TTFTP50, row.E2EP50, []string{"e2e_p50_ms", "ttft_p50_ms"}},
		{row.TTFTP50, row.TTFTP99, []string{"ttft_p50_ms", "ttft_p99_ms"}},
		{row.TPOTP50, row.TPOTP99, []string{"tpot_p50_ms", "tpot_p99_ms"}},
		{row.E2EP50, row.E2EP99, []string{"e2e_p50_ms", "e2e_p99_ms"}},
	} {
		small, large := ValueOr(pair.small, 0), ValueOr(pair.large, 0)
		if large > 0 && small > large*slack {
			return &Contradiction{
				Columns: pair.columns,
				Reason: fmt.Sprintf("of %s and %s, the one that must be smaller is %.6g and the other %.6g",
					pair.columns[0], pair.columns[1], small, large),
			}
		}
	}
	return nil
}

// idleServer finds replies so fast that they take up next to none of the run, as when
// seconds are labelled as milliseconds. Only a low request rate could explain that.
func idleServer(row *schema.Result) *Contradiction {
	const leastBusyShare = 0.01
	speed, each := ValueOr(row.OutputTokS, 0), max(ValueOr(row.UserTokS, 0), speedOfTPOT(row))
	busy := requestRate(row) * ValueOr(cmp.Or(row.E2EMean, row.E2EP50), 0) / 1000
	if row.Rate != nil || speed == 0 || busy == 0 || busy >= leastBusyShare || speed >= each*leastBusyShare {
		return nil
	}
	return &Contradiction{
		Columns: []string{"tpot_p50_ms", "tpot_mean_ms", "user_tok_s", "e2e_mean_ms", "e2e_p50_ms", "output_tok_s"},
		Reason:  fmt.Sprintf("%.0f tok/s for one user, and %.0f tok/s in all", each, speed),
	}
}

// warnOfContradictions keeps the figures, since nothing says which of them is the wrong one.
func (r *Run) warnOfContradictions() {
	for i := range r.Rows {
		row := &r.Rows[i]
		if found := Contradicted(row); found != nil && !r.Exported {
			row.Warnings = append(row.Warnings, contradictory+found.Reason)
		}
	}
}
