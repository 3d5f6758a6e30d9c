package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// candidates returns what each heading would mean if no other wanted its column.
func (r *Reader) candidates(source *table) []field {
	fields := make([]field, len(source.headings))
	for i, heading := range source.headings {
		heading = spelling.Plain(heading)
		cells := source.column(i)
		f := r.fieldFor(heading, cells...)
		if known, ok := source.fields[spelling.Squeeze(heading)]; ok && !f.mapped {
			f = known
		} else if slices.Contains(source.split, i) || isMisnamed(f, cells) && source.medium != objects {
			f = f.unread()
		}
		if isTest(f.variant) && f.doubt == vague && mentionsTime.MatchString(source.wordsAbove()) {
			f = f.unread()
		}
		if f.column() == "" && !f.mapped && holdsPhases(cells) {
			f = field{key: keyOf("phase")}
		}
		f.heading = cmp.Or(heading, fmt.Sprintf("column %d", i+1))
		f.later = f.later || i >= len(fields)-source.added
		f.labels = f.labels || f.column() == "" && !f.mapped && holdsTests(f.heading, cells)
		fields[i] = f
	}
	learnTime(source, fields)
	learnRate(source, fields)
	learnStatistics(fields)
	settleVariants(fields)
	if slices.ContainsFunc(source.headings, mentionsFailure.MatchString) {
		for i, f := range fields {
			if f.column() == "completed" && f.doubt == loose { // it counts those sent
				fields[i] = f.unread()
			}
		}
	}
	return fields
}

var (
	mentionsFailure = regexp.MustCompile(`(?i)succe|fail|error`)
	mentionsTime    = regexp.MustCompile(`(?i)ttf|latency|time to|\bms\b|seconds`)
)

// wordsAbove returns a table's own title and its caption.
func (t *table) wordsAbove() string {
	return strings.Join(t.titles[max(0, len(t.titles)-1):], "") + "\n" + t.caption
}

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
func isMisnamed(f field, cells []string) bool {
	isNumeric := func(cell string) bool { return cell[0] >= '0' && cell[0] <= '9' || spelling.IsQuantity(cell) }
	if f.column() == "pp" && !f.mapped {
		return slices.ContainsFunc(cells, func(cell string) bool {
			size, err := strconv.Atoi(cell)
			return err != nil || size > maxPipelineSize
		})
	}
	generic := !f.stated || f.column() == "point" || f.column() == "repeat"
	return f.key.Column.Kind == schema.Int && generic && len(cells) > 0 && !slices.ContainsFunc(cells, isNumeric)
}

// learnTime gives meaning to the heading "Time", which may be a date, the time
// of day beside a date, or a duration.
func learnTime(source *table, fields []field) {
	i := source.find("time")
	if i < 0 || fields[i].stated || source.medium == objects {
		return
	}
	switch cell := cmp.Or(source.column(i)...); {
	case hasColumn(fields, "started_at"):
		fields[i].clock = spelling.IsClockTime(cell)
	case spelling.IsDate(cell):
		fields[i] = field{heading: fields[i].heading, key: keyOf("started_at")}
	}
}

var roundRate = regexp.MustCompile(`(?i)^(\d+(\.[05]0*|\.25)?|0\.\d|inf)$`)

// learnRate takes "QPS" for the rate that was offered where it is round and stands before the results.
func learnRate(source *table, fields []field) {
	i := source.find("qps", "rps")
	if i < 0 || fields[i].stated || hasColumn(fields, "rate") || slices.IndexFunc(fields, field.isMetric) != i {
		return
	}
	leadsFigures := i == 0 && len(fields) > 1 && holdsFigures(source.column(1))
	if !leadsFigures && !slices.ContainsFunc(fields[i+1:], field.isMetric) {
		return
	}
	cells := source.column(i)
	if len(cells) > 1 && !slices.ContainsFunc(cells, func(cell string) bool { return !roundRate.MatchString(cell) }) {
		fields[i] = field{heading: fields[i].heading, key: keyOf("rate"), doubt: loose, later: true}
	}
}

// learnStatistics takes a bare "P99" after "Avg latency" for that latency's.
func learnStatistics(fields []field) {
	for i := 1; i < len(fields); i++ {
		left := fields[i-1]
		metric, _ := left.key.Column.Metric()
		if latencyFamilies[metric.Family] == "" || left.doubt != certain || fields[i].column() != "" || fields[i].mapped {
			continue
		}
		f, ok := latencyField(append(spelling.Words(fields[i].heading), metric.Family))
		if ok && f.doubt == certain {
			f.heading, f.unit, f.variant, f.later = fields[i].heading, cmp.Or(f.unit, left.unit), left.variant, true
			fields[i] = f
		}
	}
}

// settleVariants keeps the variants of a metric that has several, such as "before" and
// "after", and those that give a load. The only variant of a speed that says which tokens
// it counts is taken for that speed, if nothing else is.
func settleVariants(fields []field) {
	const (
		digits      = "0123456789"
		maxVariants = 64 // each is a row of its own
	)
	variants := map[string][]string{}
	for _, f := range fields {
		if all := variants[f.column()]; len(all) <= maxVariants && !slices.Contains(all, f.variant) {
			variants[f.column()] = append(variants[f.column()], f.variant)
		}
	}
	for i, f := range fields {
		all := variants[f.column()]
		switch {
		case f.variant != "" && len(all) > maxVariants:
			fields[i] = f.unread()
		case f.variant == "" || variantLabel(f.variant).text() != "" || len(all) > 1 && !slices.Contains(all, ""):
		case unitIn(f.column()).Kind == spelling.KindTokens && f.doubt != vague &&
			!strings.ContainsAny(f.variant, digits):
			fields[i].variant, fields[i].doubt = "", remote
		default:
			fields[i] = f.unread()
		}
	}
	if slices.ContainsFunc(fields, func(f field) bool { return f.isMetric() && f.variant == "" }) {
		return
	}
	for i, f := range fields {
		if f.isCount() && slices.ContainsFunc(fields, field.isMetric) {
			fields[i] = f.unread() // nothing says which variant it counts
		}
	}
}

// isCount reports whether a column counts the requests, tokens or seconds of one measurement.
func (f field) isCount() bool {
	return f.key.Column.Group == "Outcome" && f.column() != "status" || f.summed
}

// claim gives each column to the least doubtful of the headings that want it.
func claim(candidates []field) []field {
	fields := slices.Clone(candidates)
	order := make([]int, len(fields))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return fields[a].rank() - fields[b].rank() })
	taken := map[string]bool{}
	for _, i := range order {
		f := &fields[i]
		if f.column() == "output_tok_s" && f.doubt == loose && taken[f.slot()] {
			f.key = keyOf("user_tok_s") // the speed of decoding, beside the throughput
		}
		if f.column() != "" && taken[f.slot()] {
			*f = f.unread()
		}
		taken[f.slot()] = true
		f.secret = f.column() == "" && secret.IsName(f.heading)
	}
	return fields
}

func (f field) slot() string { return f.key.String() + " " + f.variant }

func (f field) rank() int {
	switch {
	case f.stated:
		return -1
	case f.later:
		return 2*int(f.doubt) + 1
	}
	return 2 * int(f.doubt)
}

func hasColumn(fields []field, column string) bool {
	return slices.ContainsFunc(fields, func(f field) bool { return f.column() == column })
}

func (t *rowReader) has(column string) bool { return hasColumn(t.fields, column) }

func (t *rowReader) firstMetric() int { return slices.IndexFunc(t.fields, field.isMetric) }

// hasListedMetric reports whether a heading is one of the usual names of a metric.
func (t *rowReader) hasListedMetric() bool {
	return slices.ContainsFunc(t.fields, func(f field) bool { return f.isMetric() && !f.later })
}

// isPlainlyResults reports whether a table that cannot be read is damaged, and not just something else.
func (t *rowReader) isPlainlyResults() bool {
	return t.hasListedMetric() && (t.source.lines == nil || !t.source.digest)
}

// whyNoResults turns away what has a metric's name among its headings only by chance.
func (t *rowReader) whyNoResults() error {
	sure := slices.ContainsFunc(t.fields, func(f field) bool { return f.isMetric() && f.doubt == certain && !f.later })
	switch {
	case t.firstMetric() < 0:
		return t.nearestHeading()
	case t.source.find("percentile", "percentiles") == 0:
		return errPercentiles
	case t.source.medium == delimited && sure:
		return nil
	case t.source.medium == delimited && t.source.find(requestHeadings...) >= 0:
		return errRequests
	}
	for i, f := range t.fields {
		if f.isMetric() && slices.ContainsFunc(t.source.column(i), isResult) {
			return nil
		}
	}
	return errNoFigures
}

var requestHeadings = strings.Fields("request requestid reqid requestindex requestno requestnumber")

func isResult(cell string) bool {
	return spelling.IsQuantity(cell) || statusWords[spelling.Squeeze(cell)] != ""
}

// What a heading with such a word most likely holds, as --map would say it.
var nearColumns = []struct {
	word   *regexp.Regexp
	column string
}{
	{regexp.MustCompile(`(?i)ttf|first.token|首`), "ttft_p50_ms:ms"},
	{regexp.MustCompile(`(?i)throughput|tput|thpt|speed\b|tps|tok\w*/s|吞吐|速度`), "output_tok_s"},
	{regexp.MustCompile(`(?i)latenc|延迟|时延`), "e2e_p50_ms:ms"},
}

// nearestHeading says which column of figures comes nearest to naming a metric, in its
// heading or else in the title above it.
func (t *rowReader) nearestHeading() error {
	var unread []string
	for i, f := range t.fields {
		if f.column() == "" && !f.mapped && !f.secret && holdsFigures(t.source.column(i)) && !isDerived(f.heading) {
			unread = append(unread, secret.Redact(f.heading))
		}
	}
	hint := func(heading, column string) error {
		return record.OptionErrorf("%w: no heading names a metric with its unit; the nearest is %.60q, "+
			"which --map '%.60s=%s' would settle", record.ErrUnknownFormat, heading, heading, column)
	}
	for _, near := range nearColumns {
		if i := slices.IndexFunc(unread, near.word.MatchString); i >= 0 {
			return hint(unread[i], near.column)
		}
	}
	for _, near := range nearColumns {
		if len(unread) > 0 && near.word.MatchString(t.source.wordsAbove()) {
			return hint(unread[0], "COLUMN")
		}
	}
	return errNoMetric
}

func holdsFigures(cells []string) bool { return slices.ContainsFunc(cells, spelling.IsQuantity) }
