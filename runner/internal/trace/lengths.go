package trace

import (
	"errors"
	"math"
	"strconv"

	"perfdb/internal/text/spelling"
)

// lengths are a row's tokens. One that it lacks is 0, as in a failed request.
type lengths struct {
	input, output int
	cached        int // of input, or unknown
}

const unknown = -1

func (l *log) lengths() ([]lengths, error) {
	all := make([]lengths, len(l.rows))
	apart := make([]int, len(l.rows)) // tokens that may not be in the input's count
	leavesOut := map[uint8]bool{}     // by the input's heading, since a log may mix providers
	for i := range l.rows {
		r := &l.rows[i]
		var tokens [fields]int
		for _, f := range lengthFields {
			var err error
			tokens[f], err = l.tokens(r.cells[f])
			if err != nil {
				return nil, l.cellError(r, f, err)
			}
		}
		all[i] = lengths{input: tokens[fieldInput], output: tokens[fieldOutput], cached: tokens[fieldCached]}
		if spelling.IsBlank(r.cells[fieldCached]) {
			all[i].cached = unknown
		}
		apart[i] = tokens[fieldCacheWrite]
		if r.ranks[fieldCached] < cacheReadNames {
			apart[i] += tokens[fieldCached]
		}
		if apart[i] > all[i].input && !spelling.IsBlank(r.cells[fieldInput]) {
			leavesOut[r.ranks[fieldInput]] = true
		}
	}
	// Anthropic's input_tokens leaves out the cache's. Gateways copy its keys beside a count that has them.
	for i := range all {
		if leavesOut[l.rows[i].ranks[fieldInput]] {
			all[i].input = min(all[i].input+apart[i], maxTokens)
		}
	}
	return all, nil
}

var errNotTokens = errors.New("is not a number of tokens: a whole number from 0 to 16,777,216")

func (l *log) tokens(cell string) (int, error) {
	if spelling.IsBlank(cell) {
		return 0, nil
	}
	whole, err := strconv.Atoi(cell)
	if err == nil {
		return asTokens(float64(whole))
	}
	quantity, ok := spelling.ParseQuantity(spelling.Plain(cell))
	isCount := quantity.Unit.Kind == "" || quantity.Unit.Kind == spelling.KindCount
	if !ok || !isCount || quantity.Multiplier != "" || quantity.OutOf {
		return 0, errNotTokens
	}
	value, err := l.numbers.Value(quantity, true)
	if err != nil {
		return 0, err
	}
	return asTokens(value)
}

func asTokens(value float64) (int, error) {
	if value < 0 || value > maxTokens || value != math.Trunc(value) {
		return 0, errNotTokens
	}
	return int(value), nil
}
