package runner

import (
	"fmt"

	"perfdb/runner/internal/load"
	"perfdb/schema"
)

// prefill sends one cold prompt at a time, for one token.
type prefill struct{ serve }

func (prefill) claims(p Point) bool    { return p.Phase == schema.PhasePrefill }
func (prefill) dial(Point) *dial       { return nil }
func (prefill) validate(p Point) error { return p.validateFixedPrompts() }

const prefillRequests = 3 // one can take minutes

func (prefill) withDefaults(p Point) Point {
	p.Concurrency = 1
	p.Rate = 0
	p.Output = Length{Tokens: 1}
	if p.Requests <= 0 && p.Duration <= 0 {
		p.Requests = prefillRequests
	}
	return p
}

func (prefill) fit(p Point, t *target, n *notes) error {
	if note := trimNote(p, t.contextLimit); note != "" {
		n.add("%s", note)
		return nil
	}
	return t.fitLengths(p, n)
}

// trimNote is "" unless the prompt fills the context, so that the generator trims it.
func trimNote(p Point, contextLimit int) string {
	if p.input().Nominal() != contextLimit {
		return ""
	}
	return fmt.Sprintf("the %s prefill prompt is trimmed to %d tokens, to leave room for one output token",
		schema.FormatTokens(contextLimit), contextLimit-1)
}

func (prefill) newDriver(m *measurement) driver { return prefillDriver{serveDriver{m}} }

type prefillDriver struct{ serveDriver }

// summarize drops the rates of output, which one token cannot show.
func (d prefillDriver) summarize(row *schema.Result) {
	d.serveDriver.summarize(row)
	row.Throughput = schema.Throughput{RequestPerS: row.RequestPerS, GoodputPerS: row.GoodputPerS}
	row.DerivePrefillRate()
}

func (d prefillDriver) warn(row *schema.Result, l *load.Load) {
	if note := trimNote(d.m.point, d.m.target.contextLimit); note != "" {
		warn(row, "%s", note)
	}
	d.serveDriver.warn(row, l)
}
