package tool

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

// guidellmCSV has a header of three rows since GuideLLM 0.4, and had one of a single row before.
var guidellmCSV = TextFormat{
	Name: "GuideLLM CSV",
	Matches: func(head string) bool {
		return guidellmHeader.MatchString(top(head)) || guidellmFirstHeader.MatchString(top(head))
	},
	Read: readGuideLLMCSV,
}

var (
	guidellmHeader      = headerLine("run info", "run info")
	guidellmFirstHeader = headerLine("type", "run id", "id")
)

// guidellmColumns gives each metric of the JSON the start of its headings, now and before 0.4.
var guidellmColumns = map[string][2]string{
	"request_latency":          {"request latency successful sec", "successful request latency"},
	"time_to_first_token_ms":   {"time to first token successful ms", "successful time to first token ms"},
	"inter_token_latency_ms":   {"inter token latency successful ms", "successful inter token latency ms"},
	"requests_per_second":      {"server throughput successful requests/sec", "successful requests per second"},
	"request_concurrency":      {"server throughput successful concurrency", "successful request concurrency"},
	"prompt_token_count":       {"token metrics successful input tokens", "successful prompt token count"},
	"output_token_count":       {"token metrics successful output tokens", "successful output token count"},
	"prompt_tokens_per_second": {"token throughput successful input tokens/sec", ""},
	"output_tokens_per_second": {"token throughput successful output tokens/sec", "successful output tokens per second"},
	"tokens_per_second":        {"token throughput successful total tokens/sec", "successful tokens per second"},
}

// A guidellmRow has its cells by their headings, in lower case and joined by spaces.
type guidellmRow map[string]any

// readGuideLLMCSV gives each row the shape of a benchmark in the JSON, and reads that.
func readGuideLLMCSV(f *File, text string) error {
	header, headerRows := guidellmHeader, 3
	if !header.MatchString(top(text)) {
		header, headerRows = guidellmFirstHeader, 1
	}
	s, err := f.readSheet(text, header)
	if err != nil {
		return err
	}
	if len(s.rows) <= headerRows {
		return fmt.Errorf("%w: it starts as GuideLLM's CSV, but has no row below the header", record.ErrUnknownFormat)
	}
	headings := s.headings(headerRows)
	var rows []schema.Result
	if err := s.checkWhole(s.rows[headerRows]); err != nil {
		return err
	}
	for _, cells := range s.rows[headerRows:] {
		row := newGuideLLMRow(headings, s.values(cells))
		if s.width(cells) > len(headings) || len(cells.cells) < len(headings) || !row.addsUp() {
			row = f.realign(headings, s.values(cells)[:s.width(cells)], cells.line)
		}
		if row == nil {
			continue
		}
		result, err := f.guidellmResult(row, cells.line)
		if err != nil {
			return err
		}
		rows = append(rows, result)
	}
	f.Add(nil, rows...)
	return nil
}

func (f *File) realign(headings []string, cells []any, line int) guidellmRow {
	const cause = "its cells are not under their headings, which some versions of GuideLLM make for the first row alone"
	row, whole := realigned(headings, cells)
	switch {
	case row == nil:
		f.skipResult(line, cause+"; import the JSON that it wrote too")
	case !whole:
		f.Notef("line %d: left out the figures that are in doubt, since %s; the JSON has them all", line, cause)
	}
	return row
}

func newGuideLLMRow(headings []string, cells []any) guidellmRow {
	row := guidellmRow{}
	for i := range min(len(headings), len(cells)) {
		row[headings[i]] = cells[i]
	}
	return row
}

// number is 0 for a cell that holds none.
func (r guidellmRow) number(heading string) float64 {
	x, _ := r[heading].(float64)
	return x
}

// addsUp is false where the cells have slipped.
func (r guidellmRow) addsUp() bool {
	mean := func(tokens string) float64 { return r.number("token metrics successful " + tokens + " tokens mean") }
	parts, total := mean("input")+mean("output"), mean("total")
	return total == 0 || agree(&parts, &total, 0.01)
}

// object returns the first of the headings' cells that holds JSON.
func (r guidellmRow) object(headings ...string) json.RawMessage {
	for _, heading := range headings {
		if text, _ := r[heading].(string); json.Valid([]byte(text)) {
			return json.RawMessage(text)
		}
	}
	return nil
}

func (r guidellmRow) first(headings ...string) (found any) {
	for _, heading := range headings {
		found = cmp.Or(found, r[heading])
	}
	return found
}

func (f *File) guidellmResult(r guidellmRow, line int) (schema.Result, error) {
	metrics := map[string]any{"request_totals": map[string]any{
		"successful": r.first("request counts successful", "successful requests"),
		"errored":    r.first("request counts errored", "errored requests"),
		"incomplete": r.first("request counts incomplete", "incomplete requests"),
	}}
	for name, headings := range guidellmColumns {
		metrics[name] = map[string]any{"successful": r.distribution(headings)}
	}
	arguments := r.object("runtime info arguments")
	document, _ := json.Marshal(map[string]any{ // of valid JSON, text and finite numbers
		"metadata": r.object("runtime info metadata"), "args": arguments, "config": arguments,
		"benchmark": map[string]any{
			"start_time": r.first("timings measure start time", "start time"),
			"duration":   r.first("timings duration sec", "duration"),
			"config":     map[string]any{"strategy": r.strategy(), "backend": r.object("run info backend")},
			"worker":     r.object("worker"), "request_loader": r.object("request loader"),
			"metrics": metrics,
		},
	})
	report := jsondoc.Parse(string(document), line)
	benchmark := report.Get("benchmark")
	row := f.guidellmRun(report, benchmark)
	row.Workload = guidellmWorkload(report, benchmark)
	guidellmMetrics(&row, benchmark)
	if row.Concurrency == nil && row.Rate == nil && benchmark.Text("config.strategy.type_") != "throughput" {
		f.Notef("line %d: the file does not give the load of this result; the JSON that GuideLLM wrote does", line)
	}
	return row, report.Err()
}

func (r guidellmRow) distribution(headings [2]string) map[string]any {
	now, before := headings[0]+" ", headings[1]+" "
	list := gjson.ParseBytes(r.object(now+"percentiles", before+"[min, 0.1, 1, 5, 10, 25, 75, 90, 95, 99, max]"))
	percentiles := map[string]any{}
	if values := list.Array(); len(values) == 11 {
		percentiles = map[string]any{"p90": values[7].Num, "p95": values[8].Num, "p99": values[9].Num}
	}
	return map[string]any{
		"mean": r.first(now+"mean", before+"mean"), "median": r.first(now+"median", before+"median"),
		"percentiles": percentiles,
	}
}

var strategyName = lazy.MustCompile(`^(\w+)(?:@([\d.]+))?`)

// strategy is in the JSON of one cell or of another, or else in a name such as concurrent@4.
func (r guidellmRow) strategy() any {
	name, _ := r.first("benchmark strategy", "name").(string)
	match := strategyName.FindStringSubmatch(strings.ToLower(name))
	if match == nil {
		return nil
	}
	profile := gjson.ParseBytes(r.object("run info profile"))
	for _, own := range []gjson.Result{
		gjson.GetBytes(r.object("args"), "strategy"),
		profile.Get(fmt.Sprint("completed_strategies.", r["run info run index"])),
	} {
		if own.Get("type_").Str == match[1] {
			return json.RawMessage(own.Raw)
		}
	}
	load := numberIn(match[2])
	if load == nil && cmp.Or(profile.Get("kind").Str, profile.Get("type_").Str) != "sweep" {
		load = r.plannedLoad(profile)
	}
	return map[string]any{"type_": match[1], "streams": load, "rate": load}
}

// plannedLoad is the row's among the profile's streams or rates.
func (r guidellmRow) plannedLoad(profile gjson.Result) *float64 {
	loads := append(profile.Get("streams").Array(), profile.Get("rate").Array()...)
	index := int(r.number("run info run index"))
	if len(loads) == 1 {
		index = 0
	}
	if index < 0 || index >= len(loads) {
		return nil
	}
	return record.Positive(&loads[index].Num)
}
