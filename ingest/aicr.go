package ingest

import (
	"cmp"
	"regexp"
	"strings"

	"perfdb/schema"
)

var aicrLog = logFormat{
	name:   "aicr log",
	marker: "inference throughput:",
	open:   func(d *draft) lineReader { return &aicrReader{draft: d} },
}

var aicrReport = jsonFormat{
	name:    "aicr CTRF report",
	matches: func(r *node) bool { return r.text("reportFormat") == "CTRF" },
	read:    readCTRF,
}

var (
	aicrResult  = regexp.MustCompile(`(?i)\binference (throughput|ttft p99):\s*([\d.,]*\d) ?(?:tokens/sec|ms)`)
	aicrSetting = regexp.MustCompile(`\b(model|concurrency|gpus)=\\?"?([^\s"\\]+)`)
)

// An aicrReader pairs each throughput line with the TTFT line that follows it.
type aicrReader struct {
	*draft
	base     schema.Result
	settings labels
	results  labels
}

func (a *aicrReader) line(number int, text string) error {
	if strings.Contains(text, "Deploying benchmark workload") || strings.Contains(text, "Running AIPerf benchmark") {
		err := a.end(number)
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
		err := a.end(number)
		a.results = found
		return err
	case "ttft p99":
		if a.results != nil {
			a.results["ttft p99"] = found["ttft p99"]
			return a.end(number)
		}
	}
	return nil
}

func (a *aicrReader) end(int) error {
	if a.results == nil {
		return nil
	}
	results, settings := &labelReader{labels: a.results}, &labelReader{labels: a.settings}
	a.results, a.settings = nil, nil
	row := a.base
	row.Source = "aicr"
	row.OutputTokS, row.TTFTP99 = results.number("throughput"), positive(results.number("ttft p99"))
	row.Model = settings.text("model")
	row.Concurrency, row.GPUCount = rounded(settings.number("concurrency")), rounded(settings.number("gpus"))
	a.add(nil, row)
	return cmp.Or(results.err, settings.err)
}

// readCTRF reads the log lines that the report keeps of its inference-perf test.
func readCTRF(d *draft, r *node) {
	d.nothing = "no test in the report printed a result; a skipped check has none, and a signed bundle drops the output"
	for _, test := range r.get("results.tests").all() {
		log := &aicrReader{draft: d}
		log.base.SourceVersion = r.text("results.tool.version")
		log.base.StartedAt = cmp.Or(unixTime(r.get("results.summary.start").Num/1000), r.time("timestamp"))
		log.base.Extra = extraOf(map[string]any{"status": test.text("status")})
		lines := []string{test.text("stdout")}
		for _, line := range test.get("stdout").all() {
			lines = append(lines, line.Str)
		}
		var err error
		number := test.line()
		for line := range strings.Lines(strings.Join(lines, "\n")) {
			err = cmp.Or(err, log.line(number, withoutColours(line)))
		}
		r.document.err = cmp.Or(r.document.err, err, log.end(0))
	}
}
