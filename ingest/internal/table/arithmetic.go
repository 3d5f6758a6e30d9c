package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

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
	for _, row := range t.source.rows[:min(len(t.source.rows), maxWeighedRows)] {
		for _, part := range t.variantsOf(row) {
			read = append(read, trial.read(part, t.fields))
		}
	}
	return read
}

// weighColumns corrects the readings that the rows' own figures show to be wrong.
func (t *rowReader) weighColumns() {
	rows := t.sample()
	for _, column := range []string{"output_tokens", "input_tokens"} {
		for i, f := range t.candidates {
			if f.column() == column && !f.mapped && !f.lengths && t.source.fields == nil && t.isSum(i, rows) {
				t.candidates[i] = field{heading: f.heading, key: keyOf("mean_" + column), summed: true, later: f.later}
			}
		}
	}
	t.fields = claim(t.candidates)
	rows = t.sample()
	if contradictions := countContradicted(rows); contradictions > 0 && t.titled.text() != "" {
		titled := t.titled
		t.titled = label{}
		if countContradicted(t.sample()) == 0 {
			t.notef("its title seems to give %s, which its figures contradict", titled.text())
			rows = t.sample()
		} else {
			t.titled = titled
		}
	}
	t.weighTotal(rows)
	for i, f := range t.fields {
		if f.column() != "output_tok_s" || f.stated || f.variant != "" {
			continue
		}
		if column, why := speedShown(rows, f); column != "" && !t.has(column) {
			t.fields[i] = field{heading: f.heading, key: keyOf(column), unit: f.unit, doubt: vague, later: true}
			t.notef("%q is taken for %s, since %s", f.heading, column, why)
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
	var starved, all int
	for _, e := range t.sample() {
		rate := record.ValueOr(cmp.Or(e.RequestPerS, e.Rate), 0)
		if e.OutputTokS == nil || rate == 0 || rate > highestRate {
			continue
		}
		all++
		if *e.OutputTokS < leastTokens*rate && record.ValueOr(e.OutputTokens, math.MaxInt) > leastTokens {
			starved++
		}
	}
	var doubt error
	for i, f := range t.fields {
		if 2*starved > all && f.column() == "output_tok_s" && f.isGuess() {
			doubt = record.OptionErrorf("%.60q is too low to be the total at its rate of requests; "+
				"if it is each request's speed, give --map '%[1]s=user_tok_s'", f.heading)
			t.notef("kept a column in extra, since %v", doubt)
			t.fields[i] = f.unread()
		}
	}
	if t.firstMetric() < 0 {
		return doubt
	}
	return nil
}

// weighTotal looks at a "total" that stands alone, which may be over all users, and not over both lengths.
func (t *rowReader) weighTotal(rows []entry) {
	i := slices.IndexFunc(t.fields, func(f field) bool { return f.column() == "total_tok_s" && !f.stated })
	if i < 0 || t.has("output_tok_s") || t.has("phase") {
		return
	}
	t.fields[i].doubt = vague
	isOutput := func(e entry) bool {
		total := record.ValueOr(e.TotalTokS, 0)
		users := float64(record.ValueOr(e.Concurrency, 0))
		return near(total, record.Implied(&e.Result, "output_tok_s"), 0.05) ||
			near(total, users*record.ValueOr(e.UserTokS, 0), 0.1)
	}
	if 2*len(slices.DeleteFunc(slices.Clone(rows), isOutput)) < len(rows) {
		t.fields[i].key, t.fields[i].later = keyOf("output_tok_s"), true
		t.notef("%q is taken for output_tok_s, since it leaves no room for the prompts", t.fields[i].heading)
	}
}

func countContradicted(rows []entry) (count int) {
	for i := range rows {
		if record.Contradicted(&rows[i].Result) != nil {
			count++
		}
	}
	return count
}

func near(x, y, share float64) bool { return y > 0 && math.Abs(x-y) <= share*y }

// isSum reports whether a column of lengths counts the tokens of all requests, in most of its rows.
func (t *rowReader) isSum(i int, rows []entry) bool {
	var sums, all int
	for _, e := range rows {
		if count := t.countIn(e, i); count > 0 {
			all++
			if t.addsUp(e, i, count) {
				sums++
			}
		}
	}
	return 2*sums > all
}

func (t *rowReader) countIn(e entry, i int) float64 {
	trial := rowReader{numbers: t.numbers}
	count, _ := trial.numberIn(t.candidates[i], t.cellText(e.from.cells, t.candidates, i)) // 0 for no number
	return count
}

func (t *rowReader) addsUp(e entry, i int, count float64) bool {
	f, requests := t.candidates[i], float64(record.ValueOr(e.Completed, 0))
	speed := e.OutputTokS
	if f.column() == "input_tokens" {
		speed = e.InputTokS
	}
	// With nothing to count the requests by, the row may be that of one.
	several := requests > 1 || requests == 0 && (record.ValueOr(e.Concurrency, 0) > 1 || f.isFirstOutput())
	if several && near(count, record.ValueOr(speed, 0)*record.ValueOr(e.DurationS, 0), 0.05) {
		return true
	}
	if requests < 2 {
		return false
	}
	for j, other := range t.candidates {
		if j != i && other.column() == f.column() && other.doubt == certain {
			return near(count, requests*t.countIn(e, j), 0.25)
		}
	}
	// Prompts are counted as replies are, unless the figure is a usual length.
	_, exponent := math.Frexp(count)
	usual := count == math.Ldexp(0.5, exponent) || count < 16*requests
	return f.column() == "input_tokens" && !usual && strings.Contains(strings.ToLower(f.heading), "token") &&
		slices.ContainsFunc(t.candidates, func(other field) bool {
			return other.summed && !strings.Contains(strings.ToLower(other.heading), "total")
		})
}

func (f field) isFirstOutput() bool { return f.column() == "output_tokens" && !f.later }

// speedShown returns the column that the figures show a speed to be, if not output_tok_s.
func speedShown(rows []entry, f field) (column, why string) {
	fits := func(column string, leastUsers int) bool {
		var fitting, all int
		for _, e := range rows {
			implied := record.Implied(&e.Result, column)
			if e.OutputTokS != nil && implied > 0 && record.ValueOr(e.Concurrency, 0) >= leastUsers {
				all++
				if near(*e.OutputTokS, implied, 0.15) {
					fitting++
				}
			}
		}
		return 2*fitting > all
	}
	switch {
	case fits("output_tok_s", 0):
	case fallsWithLoad(rows):
		return "user_tok_s", "it falls as the concurrency rises"
	case f.doubt == certain:
	case isShareOfTotal(rows):
		return "user_tok_s", "it is the total divided by the concurrency"
	case fits("total_tok_s", 0):
		return "total_tok_s", "it is the request rate times both lengths"
	case fits("user_tok_s", 2):
		return "user_tok_s", "it is 1000 / TPOT at any concurrency"
	}
	return "", ""
}

func isShareOfTotal(rows []entry) bool {
	var fitting, all int
	for _, e := range rows {
		users := float64(record.ValueOr(e.Concurrency, 0))
		if e.OutputTokS != nil && e.MeanOutputTokens != nil && users > 1 {
			all++
			if near(*e.OutputTokS*users, record.Implied(&e.Result, "output_tok_s"), 0.15) {
				fitting++
			}
		}
	}
	return 2*fitting > all
}

// fallsWithLoad reports whether many users together get clearly less than one alone,
// which a throughput hardly does.
func fallsWithLoad(rows []entry) bool {
	alone := map[string]float64{}
	curve := func(e entry) string {
		shape := e.Workload
		shape.Concurrency = nil
		shape.Identify()
		return runKey(&e.Result) + shape.WorkloadID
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
		found := record.Contradicted(&e.Result)
		if found == nil {
			return e
		}
		i := suspect(e, fields, found.Columns)
		if i < 0 {
			return e
		}
		cell := cellError{fmt.Errorf("%.40q under %q is contradicted by its row, where %s",
			e.from.cells[i], fields[i].heading, found.Reason), i}
		fields = slices.Clone(fields)
		fields[i] = fields[i].unread()
		odd := append(slices.Clone(e.odd), cell)
		e = t.read(e.from, fields)
		e.odd = odd
	}
}

func suspect(e entry, fields []field, columns []string) int {
	found := -1
	for _, column := range columns {
		for i, f := range fields {
			value := keyOf(column).Column.Get(&e.Result)
			gives := f.column() == column || f.lengths && column == "output_tokens"
			if !gives || value == nil || f.stated || e.from.cells[i] == "" {
				continue
			}
			if found < 0 || f.suspicion() > fields[found].suspicion() {
				found = i
			}
		}
	}
	return found
}

// suspicion leaves out the doubt of a latency, which is only about its statistic.
func (f field) suspicion() doubt {
	if metric, _ := f.key.Column.Metric(); metric.Family == schema.FamilyTPOT || metric.Family == schema.FamilyTTFT {
		return certain
	}
	return f.doubt
}
