package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"perfdb/ingest/internal/grid"
	"perfdb/ingest/internal/meaning"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
)

// hasListedMetric reports whether a heading is one of the usual names of a metric.
func (t *rowReader) hasListedMetric() bool {
	return slices.ContainsFunc(t.fields, func(f meaning.Field) bool { return f.IsMetric() && !f.Later })
}

// isPlainlyResults reports whether a table that cannot be read is damaged, and not just something else.
func (t *rowReader) isPlainlyResults() bool {
	return t.hasListedMetric() && (t.source.lines == nil || !t.source.Digest)
}

// whyNoResults turns away what has a metric's name among its headings only by chance.
func (t *rowReader) whyNoResults() error {
	sure := slices.ContainsFunc(t.fields, func(f meaning.Field) bool {
		return f.IsMetric() && f.Doubt == meaning.Certain && !f.Later
	})
	switch {
	case t.firstMetric() < 0:
		return t.nearestHeading()
	case t.source.Find("percentile", "percentiles") == 0:
		return errPercentiles
	case t.source.Medium == grid.Delimited && sure:
		return nil
	case t.source.Medium == grid.Delimited && t.source.Find(requestHeadings...) >= 0:
		return errRequests
	}
	for i, f := range t.fields {
		if f.IsMetric() && slices.ContainsFunc(t.source.Column(i), isResult) {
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
	word   *lazy.Regexp
	column string
}{
	{lazy.MustCompile(`(?i)ttf|first.token|首`), "ttft_p50_ms:ms"},
	{lazy.MustCompile(`(?i)throughput|(^|[^u])tput|thpt|speed\b|tps|tok\w*/s|吞吐|速度`), "output_tok_s"},
	{lazy.MustCompile(`(?i)latenc|延迟|时延`), "e2e_p50_ms:ms"},
}

// nearestHeading says which column of figures comes nearest to naming a metric, in its
// heading or else in the title above it.
func (t *rowReader) nearestHeading() error {
	var unread []string
	for i, f := range t.fields {
		open := f.Column() == "" && !f.Mapped && !f.Secret
		if open && holdsFigures(t.source.Column(i)) && !meaning.IsDerived(f.Heading) && !meaning.IsSize(f.Heading) {
			unread = append(unread, secret.Redact(f.Heading))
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
		if len(unread) > 0 && near.word.MatchString(t.source.WordsAbove()) {
			return hint(unread[0], "COLUMN")
		}
	}
	return errNoMetric
}

func holdsFigures(cells []string) bool { return slices.ContainsFunc(cells, spelling.IsQuantity) }

// whyNothing prefers the reason of a table that came close to being read.
func (r *Reader) whyNothing() error {
	var reason error
	for _, skipped := range r.skipped {
		if reason == nil || errors.Is(reason, errNoMetric) {
			reason = skipped.reason
		}
	}
	return reason
}

var (
	errNoMetric = record.OptionErrorf("%w: if it is a table, no heading names a metric; "+
		"give one its column, as --map 'Speed=output_tok_s'", record.ErrUnknownFormat)
	errNoFigures   = fmt.Errorf("%w: no cell under a metric's heading is a number", record.ErrUnknownFormat)
	errPercentiles = fmt.Errorf("%w: its rows are the percentiles of one point", record.ErrUnknownFormat)
	errRequests    = fmt.Errorf("%w: its rows are single requests, and a table needs a row for each point",
		record.ErrUnknownFormat)
)
