package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
)

// A list is lines in a row such as "- TTFT: 80 ms". Lists are named and not read, since
// text gives goals, examples and others' results in the same way.
type list struct {
	first, last int
	values      []float64
}

var listItem = lazy.MustCompile(
	`^(?:[-*+•>]|\d+\.)?\s*"?(\pL[^:="]{1,60}?)"?(?:\s*[:=]\s*|\s{2,})([~≈]?\d[\d.,]*\s*[\pL/]*)`)

const (
	maxLists    = 500
	maxListLine = 200
)

// watchLists takes a line of text that is outside any table.
func (r *Reader) watchLists(number int, line string) {
	if len(line) > maxListLine || len(r.lists) > maxLists || !mayNameMetric(line) {
		return
	}
	item := listItem.FindStringSubmatch(spelling.Plain(line))
	if item == nil {
		return
	}
	cell := strings.TrimRight(item[2], "., ")
	f := r.glossary.FieldFor(strings.TrimSpace(item[1]), cell)
	if !f.IsMetric() {
		return
	}
	f.Stated = true // so that a time without a unit is taken as it stands
	value, err := r.lone().numberIn(f, cell)
	if err != nil || value == 0 {
		return
	}
	if n := len(r.lists); n == 0 || number-r.lists[n-1].last > 2 {
		r.lists = append(r.lists, list{first: number})
	}
	current := &r.lists[len(r.lists)-1]
	current.last = number
	current.values = append(current.values, value)
}

var metricStems = strings.Fields("tok ttft tpot itl e2e latenc throughput tps qps rps /s")

// mayNameMetric spares most lines of a long log the patterns.
func mayNameMetric(line string) bool {
	const longestFigure = 24
	if end := strings.IndexAny(line, ":="); end >= 0 {
		line = line[:min(len(line), end+longestFigure)]
	}
	line = strings.ToLower(line)
	return slices.ContainsFunc(metricStems, func(stem string) bool { return strings.Contains(line, stem) })
}

// UnreadLists says where the text lists figures that none of runs holds, or returns "".
func (r *Reader) UnreadLists(runs []*record.Run) string {
	if len(r.lists) == 0 {
		return ""
	}
	stored := record.FiguresIn(runs)
	var lines []string
	for _, l := range r.lists {
		if !stored.Hold(l.values) {
			lines = append(lines, strconv.Itoa(l.first))
		}
	}
	if lines == nil {
		return ""
	}
	return fmt.Sprintf("the figures in the text at %s %s are not read; to import them, put them in a table",
		english.PluralWord(len(lines), "line", ""), series(lines, 40))
}
