package judge

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"perfdb/internal/judge/fidelity"
)

// A ShiftLimit is how far answers may lie from their reference. The zero value sets no limit.
type ShiftLimit struct {
	Changed float64 // if above zero, the share of first choices that may change: 0.02 is 2%
	KL      float64 // if above zero, in nats a token
}

// ParseShiftLimit reads "2%", "kl=0.01" or "2%,kl=0.01".
func ParseShiftLimit(text string) (ShiftLimit, error) {
	errForm := errors.New("give the share of first choices that may change, as 2%, a KL divergence, as kl=0.01, or both")
	var limit ShiftLimit
	for part := range strings.SplitSeq(strings.ToLower(strings.ReplaceAll(text, " ", "")), ",") {
		digits, isKL := strings.CutPrefix(part, "kl=")
		digits, isShare := strings.CutSuffix(digits, "%")
		value, err := strconv.ParseFloat(digits, 64)
		switch {
		case err != nil || !(value > 0) || math.IsInf(value, 0):
			return ShiftLimit{}, errForm
		case isKL && !isShare && limit.KL == 0:
			limit.KL = value
		case isShare && !isKL && limit.Changed == 0 && value < 100:
			limit.Changed = value / 100
		default:
			return ShiftLimit{}, errForm
		}
	}
	return limit, nil
}

// IsSet reports whether there is a limit.
func (l ShiftLimit) IsSet() bool { return l != ShiftLimit{} }

// String writes what ParseShiftLimit reads.
func (l ShiftLimit) String() string {
	var parts []string
	if l.Changed > 0 {
		parts = append(parts, fmt.Sprintf("%.6g%%", 100*l.Changed))
	}
	if l.KL > 0 {
		parts = append(parts, fmt.Sprintf("kl=%.6g", l.KL))
	}
	return strings.Join(parts, ",")
}

// breach says how a result that is not broken fails the limit, or is "". The replies
// stand in for the short texts where a server scores none.
func (l ShiftLimit) breach(result fidelity.Result, reference ProbedRun) string {
	const unchecked = "--max-shift cannot be checked, since "
	switch {
	case !l.IsSet():
		return ""
	case result.Verdict == fidelity.Unknown:
		return unchecked + result.Reason
	case result.Short == nil && reference.best().ProbeLoss != nil:
		return unchecked + "only the reference scored the short texts"
	case result.Long == nil && reference.best().ProbeLongLoss != nil:
		return unchecked + "the long text was not scored as by the reference; give both the same --max-model-len"
	case result.Short == nil:
		return l.breachIn("the replies", result.Replies)
	}
	return cmp.Or(l.breachIn("the short texts", result.Short), l.breachIn("the long context", result.Long))
}

// breachIn lets no shift within noise fail, however small the limit.
func (l ShiftLimit) breachIn(texts string, part *fidelity.Part) string {
	if part == nil || part.Verdict == fidelity.Same {
		return ""
	}
	if changed := 1 - *part.Top1Agreement; l.Changed > 0 && changed > l.Changed {
		return fmt.Sprintf("%.3g%% of the first choices changed in %s, and --max-shift allows %.6g%%",
			100*changed, texts, 100*l.Changed)
	}
	if l.KL > 0 && *part.KL > l.KL {
		return fmt.Sprintf("the KL divergence in %s is %.3g, and --max-shift allows %.6g", texts, *part.KL, l.KL)
	}
	return ""
}
