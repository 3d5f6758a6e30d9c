package schema

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

const kibi = 1024

// ParseTokens reads a count such as "128", "8K" or "1M". In either letter case,
// K is 1,024 and M is 1,024 K.
func ParseTokens(text string) (int, error) {
	digits, scale := strings.ToUpper(strings.TrimSpace(text)), 1.0
	if rest, ok := strings.CutSuffix(digits, "K"); ok {
		digits, scale = rest, kibi
	} else if rest, ok := strings.CutSuffix(digits, "M"); ok {
		digits, scale = rest, kibi*kibi
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	count := number * scale
	if err != nil || count < 0 || count > math.MaxInt32 || count != math.Trunc(count) {
		return 0, fmt.Errorf("%q is not a whole count such as 128 or 8K", text)
	}
	return int(count), nil
}

// FormatTokens writes whole multiples of 1,024 from 4K up as ParseTokens reads
// them, and any other count in digits.
func FormatTokens(count int) string {
	if count >= 4*kibi && count%kibi == 0 {
		return strconv.Itoa(count/kibi) + "K"
	}
	return strconv.Itoa(count)
}

// Label names a workload in a few characters, as "128→2048 c=960" or
// "decode 8K→4K c=32". A length that is unknown is "?".
func (w Workload) Label() string {
	var words []string
	if w.Phase != "" && w.Phase != PhaseServe {
		words = append(words, w.Phase)
	}
	length := func(count *int) string {
		if count == nil {
			return "?"
		}
		return FormatTokens(*count)
	}
	if w.Phase == PhasePrefill {
		words = append(words, length(w.InputTokens))
	} else {
		words = append(words, length(w.InputTokens)+"→"+length(w.OutputTokens))
	}
	if depth := w.Options["depth"]; depth != "" { // the context before the prompt, in llama.cpp's tests
		words = append(words, "depth="+depth)
	}
	if w.HasTurns() {
		words = append(words, "turns="+w.Options[OptionTurns])
	}
	if w.Concurrency != nil && (w.Rate != nil || w.SLO() != "") {
		words = append(words, concurrencyLabel(*w.Concurrency))
	}
	if load := w.LoadLabel(); load != "" {
		words = append(words, load)
	}
	return strings.Join(words, " ")
}

// LoadLabel is what the label has beyond that of the Shape, as "c=32" or "5/s". It is empty if that is unknown.
func (w Workload) LoadLabel() string {
	switch {
	case w.SLO() != "":
		return "max " + w.Options[sweptOption]
	case w.Rate != nil:
		return strconv.FormatFloat(math.Round(*w.Rate*1000)/1000, 'f', -1, 64) + "/s" + w.speedLabel()
	case w.Concurrency != nil:
		return concurrencyLabel(*w.Concurrency)
	}
	return ""
}

func concurrencyLabel(concurrency int) string { return "c=" + strconv.Itoa(concurrency) }

// OptionTurns names the workload option that holds the mean turns of a conversation, or "all"
// of a file's.
const OptionTurns = "turns"

// HasTurns reports whether the workload's rate and concurrency count conversations.
func (w Workload) HasTurns() bool { return w.Options[OptionTurns] != "" }

// OptionTraceRate names the workload option that holds a trace's mean rate at its own pace.
const OptionTraceRate = "trace_rate"

// speedLabel is empty unless the rate is that of a replayed trace.
func (w Workload) speedLabel() string {
	own, err := strconv.ParseFloat(w.Options[OptionTraceRate], 64)
	if err != nil || own <= 0 {
		return ""
	}
	speed, _ := strconv.ParseFloat(strconv.FormatFloat(*w.Rate/own, 'g', 4, 64), 64) // without the division's noise
	return " (" + strconv.FormatFloat(speed, 'f', -1, 64) + "×)"
}
