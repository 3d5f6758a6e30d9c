package ingest

import (
	"fmt"
	"regexp"
	"strings"

	"perfdb/schema"
)

const mlperfTitle = "mlperf results summary"

var mlperfSummary = logFormat{
	name:   "MLPerf summary",
	marker: mlperfTitle,
	open:   func(d *draft) lineReader { return &mlperfReader{draft: d} },
}

var mlperfLine = regexp.MustCompile(`(?i)\b(sut name|scenario|mode|result is|target_qps|samples_per_query|performance_sample_count|` +
	`(?:completed |scheduled )?(?:samples|tokens) per second(?: \(inferred\))?|qps w/ loadgen overhead|tps w/ loadgen overhead|` +
	`(?:mean|\d\d\.00 percentile) (?:latency|first token latency|time to output token|time per output token) \(ns\))\s*:\s*(\S+)`)

type mlperfReader struct {
	*draft
	block  labels
	opened int
	closed bool // the block's last section has begun
}

func (m *mlperfReader) line(number int, text string) error {
	if containsFold(text, mlperfTitle) {
		err := m.closeBlock()
		m.block, m.opened, m.closed = labels{}, number, false
		return err
	}
	if m.opened != 0 && m.block.read(mlperfLine, number, text) == "performance_sample_count" {
		return m.closeBlock()
	}
	m.closed = m.closed || m.opened != 0 && (strings.Contains(text, "```") || containsFold(text, "max_async_queries"))
	return nil
}

func (m *mlperfReader) end(number int) error {
	if m.opened != 0 && !m.closed && m.block["scenario"].value != "" {
		return atLine(number, fmt.Errorf("the file ends inside the summary that starts on line %d; it was cut short", m.opened))
	}
	return m.closeBlock()
}

func (m *mlperfReader) closeBlock() error {
	if m.opened == 0 {
		return nil
	}
	m.opened = 0
	v := &labelReader{labels: m.block}
	var row schema.Result
	row.Source = "mlperf"
	row.OutputTokS = v.number("completed tokens per second", "tokens per second")
	row.RequestPerS = v.number("completed samples per second", "samples per second", "qps w/ loadgen overhead")
	scenario := strings.ToLower(v.text("scenario"))
	tag(&row, "scenario", scenario)
	tag(&row, "sut", v.text("sut name"))
	switch scenario {
	case "server", "interactive":
		row.Rate, row.Latency = v.number("target_qps"), mlperfLatencies(v)
	case "singlestream":
		row.Concurrency, row.Latency = new(1), mlperfLatencies(v)
	} // offline, every query is queued at the start, so its latencies are waiting time
	if verdict := v.text("result is"); strings.EqualFold(verdict, "invalid") {
		row.Warnings = []string{"MLPerf marks this result INVALID"}
	}
	row.Extra = extraOf(v.rest())
	if v.err == nil && hasMetric(&row) {
		m.add(nil, row)
	}
	return v.err
}

func mlperfLatencies(v *labelReader) schema.Latency {
	of := func(name string) (found stats) {
		for i, statistic := range []string{"mean", "50.00 percentile", "90.00 percentile", "95.00 percentile", "99.00 percentile"} {
			found[i] = scaled(v.number(statistic+" "+name+" (ns)"), 1e-6)
		}
		return found
	}
	return latencies{
		ttft: of("first token latency"), tpot: of("time to output token").or(of("time per output token")), e2e: of("latency"),
	}.columns()
}
