package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"perfdb/ingest/internal/meaning"
	"perfdb/ingest/internal/record"
	"perfdb/schema"
)

// So many rows are enough to show what a column holds.
const maxWeighedRows = 200

// sample reads the first rows, and leaves no note.
func (t *rowReader) sample() []entry {
	trial := *t
	trial.notes = nil
	var read []entry
	for _, row := range t.source.Rows[:min(len(t.source.Rows), maxWeighedRows)] {
		for _, part := range t.partsOf(&row, t.variants()) {
			read = append(read, trial.read(&schema.Result{}, part, t.fields))
		}
	}
	return read
}

// weighColumns corrects the readings that the rows' own figures show to be wrong.
func (t *rowReader) weighColumns() {
	rows := t.sample()
	for _, column := range []string{"output_tokens", "input_tokens"} {
		for i, f := range t.candidates {
			if f.Column() == column && !f.Mapped && !f.Lengths && t.source.fields == nil && t.isSum(i, rows) {
				sum := meaning.KeyOf("mean_" + column)
				t.candidates[i] = meaning.Field{Heading: f.Heading, Key: sum, Summed: true, Later: f.Later}
			}
		}
	}
	t.fields = meaning.Claim(t.candidates)
	rows = t.sample()
	if contradictions := countContradicted(rows); contradictions > 0 && t.titled.Text() != "" {
		titled := t.titled
		t.titled = meaning.Label{}
		if countContradicted(t.sample()) == 0 {
			t.notef("its title seems to give %s, which its figures contradict", titled.Text())
			rows = t.sample()
		} else {
			t.titled = titled
		}
	}
	t.weighTotal(rows)
	for i, f := range t.fields {
		if f.Column() != "output_tok_s" || f.Stated || f.Variant != "" {
			continue
		}
		if column, why := speedShown(rows, f); column != "" && !t.has(column) {
			t.fields[i] = f.As(column, meaning.Vague)
			t.notef("%q is taken for %s, since %s", f.Heading, column, why)
		}
	}
}

// dropImplausible unreads a speed that was only guessed to be the total, where that
// would leave most rows' requests with next to no tokens.
func (t *rowReader) dropImplausible() error {
	const (
		leastTokens = 4
		highestRate = 500 // a higher one stands for no limit
	)
	starved := inMost(t.sample(), func(e *entry) (applies, holds bool) {
		rate, speed := record.ValueOr(cmp.Or(e.RequestPerS, e.Rate), 0), record.ValueOr(e.OutputTokS, 0)
		holds = speed < leastTokens*rate && record.ValueOr(e.OutputTokens, math.MaxInt) > leastTokens
		return speed > 0 && rate > 0 && rate <= highestRate, holds
	})
	var doubt error
	for i, f := range t.fields {
		if starved && f.Column() == "output_tok_s" && f.IsGuess() {
			doubt = record.OptionErrorf("%.60q is too low to be the total at its rate of requests; "+
				"if it is each request's speed, give --map '%[1]s=user_tok_s'", f.Heading)
			t.notef("kept a column in extra, since %v", doubt)
			t.fields[i] = f.Unread()
		}
	}
	if t.firstMetric() < 0 {
		return doubt
	}
	return nil
}

// weighTotal looks at a "total" that stands alone, which may be over all users, and not over both lengths.
func (t *rowReader) weighTotal(rows []entry) {
	i := slices.IndexFunc(t.fields, func(f meaning.Field) bool { return f.Column() == "total_tok_s" && !f.Stated })
	if i < 0 || t.has("output_tok_s") || t.has("phase") {
		return
	}
	t.fields[i].Doubt = meaning.Vague
	isOutput := func(e *entry) (applies, holds bool) {
		total := record.ValueOr(e.TotalTokS, 0)
		return true, near(total, record.Implied(e.Result, "output_tok_s"), 0.05) ||
			near(total, usersOf(e)*record.ValueOr(e.UserTokS, 0), 0.1)
	}
	if inMost(rows, isOutput) {
		t.fields[i].Key, t.fields[i].Later = meaning.KeyOf("output_tok_s"), true
		t.notef("%q is taken for output_tok_s, since it leaves no room for the prompts", t.fields[i].Heading)
	}
}

func countContradicted(rows []entry) (count int) {
	for i := range rows {
		if record.Contradicted(rows[i].Result) != nil {
			count++
		}
	}
	return count
}

func near(x, y, share float64) bool { return y > 0 && math.Abs(x-y) <= share*y }

// inMost reports whether a test holds in most of the rows that it applies to.
func inMost(rows []entry, test func(e *entry) (applies, holds bool)) bool {
	lead := 0
	for i := range rows {
		switch applies, holds := test(&rows[i]); {
		case applies && holds:
			lead++
		case applies:
			lead--
		}
	}
	return lead > 0
}

// isSum reports whether a column of lengths counts the tokens of all requests.
func (t *rowReader) isSum(i int, rows []entry) bool {
	return inMost(rows, func(e *entry) (applies, holds bool) {
		count := t.countIn(*e, i)
		return count > 0, count > 0 && t.addsUp(*e, i, count)
	})
}

func (t *rowReader) countIn(e entry, i int) float64 {
	trial := rowReader{numbers: t.numbers}
	count, _ := trial.numberIn(t.candidates[i], t.cellText(e.from.Cells, t.candidates, i)) // 0 for no number
	return count
}

func (t *rowReader) addsUp(e entry, i int, count float64) bool {
	f, requests := t.candidates[i], float64(record.ValueOr(e.Completed, 0))
	speed := e.OutputTokS
	if f.Column() == "input_tokens" {
		speed = e.InputTokS
	}
	// With nothing to count the requests by, the row may be that of one.
	listedOutput := f.Column() == "output_tokens" && !f.Later
	several := requests > 1 || requests == 0 && (usersOf(&e) > 1 || listedOutput)
	if several && near(count, record.ValueOr(speed, 0)*record.ValueOr(e.DurationS, 0), 0.05) {
		return true
	}
	if requests < 2 {
		return false
	}
	for j, other := range t.candidates {
		if j != i && other.Column() == f.Column() && other.Doubt == meaning.Certain {
			return near(count, requests*t.countIn(e, j), 0.25)
		}
	}
	// Prompts are counted as replies are, unless the figure is a usual length.
	_, exponent := math.Frexp(count)
	usual := count == math.Ldexp(0.5, exponent) || count < 16*requests
	return f.Column() == "input_tokens" && !usual && strings.Contains(strings.ToLower(f.Heading), "token") &&
		slices.ContainsFunc(t.candidates, func(other meaning.Field) bool {
			return other.Summed && !strings.Contains(strings.ToLower(other.Heading), "total")
		})
}

// speedShown returns the column that the figures show a speed to be, if not output_tok_s.
func speedShown(rows []entry, f meaning.Field) (column, why string) {
	fits := func(column string, leastUsers int) bool {
		return inMost(rows, func(e *entry) (applies, holds bool) {
			speed, implied := record.ValueOr(e.OutputTokS, 0), record.Implied(e.Result, column)
			return speed > 0 && implied > 0 && usersOf(e) >= float64(leastUsers), near(speed, implied, 0.15)
		})
	}
	switch {
	case fits("output_tok_s", 0):
	case fallsWithLoad(rows) && !meaning.IsAggregate(f.Heading):
		return "user_tok_s", "it falls as the concurrency rises"
	case f.Doubt == meaning.Certain:
	case inMost(rows, isShareOfTotal):
		return "user_tok_s", "it is the total divided by the concurrency"
	case fits("total_tok_s", 0):
		return "total_tok_s", "it is the request rate times both lengths"
	case fits("user_tok_s", 2):
		return "user_tok_s", "it is 1000 / TPOT at any concurrency"
	}
	return "", ""
}

func usersOf(e *entry) float64 { return float64(record.ValueOr(e.Concurrency, 0)) }

func isShareOfTotal(e *entry) (applies, holds bool) {
	total := record.ValueOr(e.OutputTokS, 0) * usersOf(e)
	applies = total > 0 && e.MeanOutputTokens != nil && usersOf(e) > 1
	return applies, near(total, record.Implied(e.Result, "output_tok_s"), 0.15)
}

// fallsWithLoad reports whether many users together get clearly less than one alone,
// which a throughput hardly does.
func fallsWithLoad(rows []entry) bool {
	alone := map[string]float64{}
	curve := func(e entry) string {
		shape := e.Workload
		shape.Concurrency = nil
		shape.Identify()
		return record.RunKey(e.Result) + shape.WorkloadID
	}
	for _, e := range rows {
		if e.OutputTokS != nil && record.ValueOr(e.Concurrency, 0) == 1 {
			alone[curve(e)] = min(*e.OutputTokS, cmp.Or(alone[curve(e)], math.Inf(1)))
		}
	}
	var slower, all int
	for _, e := range rows {
		if e.OutputTokS == nil || record.ValueOr(e.Concurrency, 0) < 2 || alone[curve(e)] == 0 {
			continue
		}
		if *e.OutputTokS > 1.05*alone[curve(e)] {
			return false
		}
		all++
		if *e.OutputTokS < 0.8*alone[curve(e)] {
			slower++
		}
	}
	return slower >= 2 && 2*slower >= all
}

// withoutContradictions reads a row again without the most doubtful of the figures that
// contradict each other. A column that is named or mapped is believed, and its row gets a warning.
func (t *rowReader) withoutContradictions(e entry) entry {
	fields := t.fields
	for {
		found := record.Contradicted(e.Result)
		if found == nil {
			return e
		}
		i := suspect(e, fields, found.Columns)
		if i < 0 {
			return e
		}
		cell := cellError{fmt.Errorf("%.40q under %q is contradicted by its row, where %s",
			e.from.Cells[i], fields[i].Heading, found.Reason), i}
		fields = slices.Clone(fields)
		fields[i] = fields[i].Unread()
		odd := append(slices.Clone(e.odd), cell)
		e = t.read(e.Result, e.from, fields)
		e.odd = odd
	}
}

func suspect(e entry, fields []meaning.Field, columns []string) int {
	found := -1
	for _, column := range columns {
		for i, f := range fields {
			value := meaning.KeyOf(column).Column.Get(e.Result)
			gives := f.Column() == column || f.Lengths && column == "output_tokens"
			if !gives || value == nil || f.Stated || e.from.Cells[i] == "" {
				continue
			}
			if found < 0 || f.Suspicion() > fields[found].Suspicion() {
				found = i
			}
		}
	}
	return found
}
