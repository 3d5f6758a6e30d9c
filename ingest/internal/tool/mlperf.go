package tool

import (
	"fmt"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

const mlperfTitle = "mlperf results summary"

var mlperfSummary = LogFormat{
	Name:   "MLPerf summary",
	Whole:  true,
	Marker: lazy.MustCompile(mlperfTitle),
	Open:   func(f *File) record.LineReader { return &mlperfReader{File: f} },
}

var mlperfLine = lazy.MustCompile(`(?i)\b(sut name|scenario|mode|result is|target_qps|samples_per_query|` +
	`performance_sample_count|qps w/ loadgen overhead|tps w/ loadgen overhead|` +
	`(?:completed |scheduled )?(?:samples|tokens) per second(?: \(inferred\))?|(?:mean|\d\d\.00 percentile) ` +
	`(?:latency|first token latency|time to output token|time per output token) \(ns\))\s*:\s*(\S+)`)

type mlperfReader struct {
	*File
	block  labels
	opened int
	closed bool // the block's last section has begun
}

func (m *mlperfReader) Line(number int, text string) error {
	if containsFold(text, mlperfTitle) {
		err := m.closeBlock()
		m.block = labels{}
		m.opened = number
		m.closed = false
		return err
	}
	if m.opened != 0 && m.block.read(mlperfLine, number, text) == "performance_sample_count" {
		return m.closeBlock()
	}
	m.closed = m.closed || m.opened != 0 && (strings.Contains(text, "```") || containsFold(text, "max_async_queries"))
	return nil
}

func (m *mlperfReader) End(number int) error {
	if m.opened != 0 && !m.closed && m.block["scenario"].value != "" {
		return record.AtLine(number,
			fmt.Errorf("the file ends inside the summary that starts on line %d; it was cut short", m.opened))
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
	row.OutputTokS = v.Number("completed tokens per second", "tokens per second")
	row.RequestPerS = v.Number("completed samples per second", "samples per second", "qps w/ loadgen overhead")
	scenario := strings.ToLower(v.Text("scenario"))
	record.Tag(&row, "scenario", scenario)
	record.Tag(&row, "sut", v.Text("sut name"))
	switch scenario {
	case "server", "interactive":
		row.Rate, row.Latency = v.Number("target_qps"), mlperfLatencies(v)
	case "singlestream":
		row.Concurrency, row.Latency = new(1), mlperfLatencies(v)
	} // offline, every query is queued at the start, so its latencies are waiting time
	if verdict := v.Text("result is"); strings.EqualFold(verdict, "invalid") {
		row.Warnings = []string{"MLPerf marks this result INVALID"}
	}
	row.Extra = record.ExtraOf(v.Rest())
	if v.err == nil && record.HasMetric(&row) {
		m.Add(nil, row)
	}
	return v.err
}

func mlperfLatencies(v *labelReader) schema.Latency {
	of := func(name string) (found stats) {
		for i, statistic := range []string{
			"mean", "50.00 percentile", "90.00 percentile", "95.00 percentile", "99.00 percentile",
		} {
			found[i] = record.Scaled(v.Number(statistic+" "+name+" (ns)"), 1e-6)
		}
		return found
	}
	return latencies{
		ttft: of("first token latency"), tpot: of("time to output token").or(of("time per output token")),
		e2e: of("latency"),
	}.columns()
}
