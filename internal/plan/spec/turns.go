package spec

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"perfdb/internal/text/lazy"
	"perfdb/runner"
)

func turnsKey(point *runner.Point, usage string) Key {
	return Key{Name: keyTurns, Kind: Number, Usage: usage, set: func(text string) error {
		if strings.EqualFold(text, "all") {
			point.AllTurns = true
			return nil
		}
		turns, err := parseLength(text)
		if err != nil && strings.Contains(text, ",") {
			return fmt.Errorf("%q is a list; give each its own --stage, as --stage turns=2 --stage turns=8", text)
		} else if err != nil {
			return fmt.Errorf("%q is not a number of turns such as 8, 4..12, normal:8:2 or all", text)
		}
		point.Turns = turns
		return nil
	}}
}

// timeInLength matches each time in a distribution of them.
var timeInLength = lazy.MustCompile(`(\d*\.?\d+ *[a-zµ]*)+`)

// parseThinkTime reads a length whose numbers are times, and gives it in milliseconds.
func parseThinkTime(text string) (runner.Length, error) {
	if span, err := parseSpan(text); err == nil && span == 0 {
		return runner.Length{}, nil
	}
	bounds := strings.Split(strings.ToLower(text), "..")
	for i, bound := range bounds {
		bounds[i] = timeInLength.ReplaceAllStringFunc(bound, inMilliseconds)
	}
	length, err := parseLength(strings.Join(bounds, ".."))
	if err != nil {
		return length, fmt.Errorf("%q is not a time such as 2s, 1s..5s, normal:2s:500ms or lognormal:2s:3s:0s..60s, "+
			"with its mean inside its range", text)
	}
	return length, nil
}

// inMilliseconds gives at least 1, as a length must be, or else nothing, which is no length.
func inMilliseconds(text string) string {
	span, err := parseSpan(text)
	if err != nil {
		return ""
	}
	return strconv.FormatInt(max(span.Round(time.Millisecond).Milliseconds(), 1), 10)
}

func withoutTurns(p runner.Point) runner.Point {
	if !p.HasTurns() {
		return p
	}
	p.Turns = runner.Length{}
	p.AllTurns = false
	p.Conversations = 0
	p.ThinkTime = runner.Length{}
	p.ContextTokens = runner.Length{}
	p.SessionHeader = ""
	p.PrefixTokens = 0
	return p
}
