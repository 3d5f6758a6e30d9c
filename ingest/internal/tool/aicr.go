package tool

import (
	"cmp"
	"regexp"
	"strings"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/ingest/internal/spelling"
	"perfdb/schema"
)

var aicrLog = LogFormat{
	Name:   "aicr log",
	Marker: "inference throughput:",
	Open:   func(f *File) record.LineReader { return &aicrReader{File: f} },
}

var aicrReport = JSONFormat{
	Name:    "aicr CTRF report",
	Matches: func(r *jsondoc.Value) bool { return r.Text("reportFormat") == "CTRF" },
	Read:    readCTRF,
}

var (
	aicrResult  = regexp.MustCompile(`(?i)\binference (throughput|ttft p99):\s*([\d.,]*\d) ?(?:tokens/sec|ms)`)
	aicrSetting = regexp.MustCompile(`\b(model|concurrency|gpus)=\\?"?([^\s"\\]+)`)
)

// An aicrReader pairs each throughput line with the TTFT line that follows it.
type aicrReader struct {
	*File
	base     schema.Result
	settings labels
	results  labels
}

func (a *aicrReader) Line(number int, text string) error {
	if strings.Contains(text, "Deploying benchmark workload") || strings.Contains(text, "Running AIPerf benchmark") {
		err := a.End(number)
		if a.settings == nil {
			a.settings = labels{}
		}
		for _, match := range aicrSetting.FindAllStringSubmatch(text, -1) {
			a.settings[match[1]] = labelled{strings.Clone(match[2]), number}
		}
		return err
	}
	if !containsFold(text, "inference t") {
		return nil
	}
	found := labels{}
	switch found.read(aicrResult, number, text) {
	case "throughput":
		err := a.End(number)
		a.results = found
		return err
	case "ttft p99":
		if a.results != nil {
			a.results["ttft p99"] = found["ttft p99"]
			return a.End(number)
		}
	}
	return nil
}

func (a *aicrReader) End(int) error {
	if a.results == nil {
		return nil
	}
	results, settings := &labelReader{labels: a.results}, &labelReader{labels: a.settings}
	a.results, a.settings = nil, nil
	row := a.base
	row.Source = "aicr"
	row.OutputTokS, row.TTFTP99 = results.Number("throughput"), record.Positive(results.Number("ttft p99"))
	row.Model = settings.Text("model")
	row.Concurrency = record.Rounded(settings.Number("concurrency"))
	row.GPUCount = record.Rounded(settings.Number("gpus"))
	a.Add(nil, row)
	return cmp.Or(results.err, settings.err)
}

// readCTRF reads the log lines that the report keeps of its inference-perf test.
func readCTRF(f *File, r *jsondoc.Value) {
	f.NoResult("no test in the report printed a result; a skipped check has none, and a signed bundle drops the output")
	for _, test := range r.Get("results.tests").All() {
		log := &aicrReader{File: f}
		log.base.SourceVersion = r.Text("results.tool.version")
		log.base.StartedAt = cmp.Or(record.UnixTime(r.Get("results.summary.start").Num/1000), r.Time("timestamp"))
		log.base.Extra = record.ExtraOf(map[string]any{"status": test.Text("status")})
		lines := []string{test.Text("stdout")}
		for _, line := range test.Get("stdout").All() {
			lines = append(lines, line.Str)
		}
		var err error
		number := test.Line()
		for line := range strings.Lines(strings.Join(lines, "\n")) {
			err = cmp.Or(err, log.Line(number, spelling.WithoutColours(line)))
		}
		r.Fail(cmp.Or(err, log.End(0)))
	}
}
