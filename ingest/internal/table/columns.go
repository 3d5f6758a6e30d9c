package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"perfdb/ingest/internal/grid"
	"perfdb/ingest/internal/meaning"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// candidates returns what each heading would mean if no other wanted its column.
func (r *Reader) candidates(source *table) []meaning.Field {
	fields := make([]meaning.Field, len(source.Headings))
	for i, heading := range source.Headings {
		heading = spelling.Plain(heading)
		cells := source.Column(i)
		f := r.glossary.FieldFor(heading, cells...)
		if known, ok := source.fields[spelling.Squeeze(heading)]; ok && !f.Mapped {
			f = known
		} else if slices.Contains(source.split, i) || isMisnamed(f, cells) && source.Medium != grid.Objects {
			f = f.Unread()
		}
		if meaning.IsTest(f.Variant) && f.Doubt == meaning.Vague && mentionsTime.MatchString(source.WordsAbove()) {
			f = f.Unread()
		}
		if f.Column() == "" && !f.Mapped && holdsPhases(cells) {
			f = meaning.Field{Key: meaning.KeyOf("phase")}
		}
		f.Heading = cmp.Or(heading, fmt.Sprintf("column %d", i+1))
		f.Later = f.Later || i >= len(fields)-source.added
		f.Labels = f.Labels || f.Column() == "" && !f.Mapped && meaning.HoldsTests(f.Heading, cells)
		fields[i] = f
	}
	learnTime(source, fields)
	learnRate(source, fields)
	r.learnFromTitle(source, fields)
	meaning.LearnStatistics(fields)
	meaning.SettleVariants(fields)
	if slices.ContainsFunc(source.Headings, mentionsFailure.MatchString) {
		for i, f := range fields {
			if f.Column() == "completed" && f.Doubt == meaning.Loose { // it counts those sent
				fields[i] = f.Unread()
			}
		}
	}
	return fields
}

var (
	mentionsFailure = lazy.MustCompile(`(?i)succe|fail|error`)
	mentionsTime    = lazy.MustCompile(`(?i)ttf|latency|time to|\bms\b|seconds`)
)

// holdsPhases reports whether some cells say "prefill", and the others "decode".
func holdsPhases(cells []string) bool {
	phases := map[string]bool{}
	for _, cell := range cells {
		phases[vocabularies["phase"][spelling.Squeeze(cell)]] = true
	}
	return phases[schema.PhasePrefill] && !phases[""]
}

// No model is cut into more stages, so a larger "PP" is llama.cpp's prompt.
const maxPipelineSize = 32

// isMisnamed reports whether a column only looks like one of numbers, as "Prompt"
// over prompts does. A metric, or a column under its own name, is damaged instead.
func isMisnamed(f meaning.Field, cells []string) bool {
	isNumeric := func(cell string) bool { return cell[0] >= '0' && cell[0] <= '9' || spelling.IsQuantity(cell) }
	if f.Column() == "pp" && !f.Mapped {
		return slices.ContainsFunc(cells, func(cell string) bool {
			size, err := strconv.Atoi(cell)
			return err != nil || size > maxPipelineSize
		})
	}
	generic := !f.Stated || f.Column() == "point" || f.Column() == "repeat"
	return f.Key.Column.Kind == schema.Int && generic && len(cells) > 0 && !slices.ContainsFunc(cells, isNumeric)
}

// learnTime gives meaning to the heading "Time", which may be a date, the time
// of day beside a date, or a duration.
func learnTime(source *table, fields []meaning.Field) {
	i := source.Find("time")
	if i < 0 || fields[i].Stated || source.Medium == grid.Objects {
		return
	}
	switch cell := cmp.Or(source.Column(i)...); {
	case meaning.HasColumn(fields, "started_at"):
		fields[i].Clock = spelling.IsClockTime(cell)
	case spelling.IsDate(cell):
		fields[i] = meaning.Field{Heading: fields[i].Heading, Key: meaning.KeyOf("started_at")}
	}
}

var roundRate = lazy.MustCompile(`(?i)^(\d+(\.[05]0*|\.25)?|0\.\d|inf)$`)

// learnRate takes "QPS" for the rate that was offered where it is round and stands before the results.
func learnRate(source *table, fields []meaning.Field) {
	i := source.Find("qps", "rps")
	first := slices.IndexFunc(fields, meaning.Field.IsMetric)
	if i < 0 || i != first || fields[i].Stated || meaning.HasColumn(fields, "rate") {
		return
	}
	leadsFigures := i == 0 && len(fields) > 1 && holdsFigures(source.Column(1))
	if !leadsFigures && !slices.ContainsFunc(fields[i+1:], meaning.Field.IsMetric) {
		return
	}
	cells := source.Column(i)
	if len(cells) > 1 && !slices.ContainsFunc(cells, func(cell string) bool { return !roundRate.MatchString(cell) }) {
		fields[i] = fields[i].Unread().As("rate", meaning.Loose)
	}
}

func (t *rowReader) has(column string) bool { return meaning.HasColumn(t.fields, column) }

func (t *rowReader) firstMetric() int { return slices.IndexFunc(t.fields, meaning.Field.IsMetric) }
