package tool

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

var aicrLog = LogFormat{
	Name:   "aicr log",
	Marker: lazy.MustCompile("inference throughput:"),
	Open:   func(f *File) record.LineReader { return &aicrReader{File: f} },
}

var aicrReport = JSONFormat{
	Name:    "aicr CTRF report",
	Matches: func(r *jsondoc.Value) bool { return r.Text("reportFormat") == "CTRF" },
	Read:    readCTRF,
}

var (
	aicrResult  = lazy.MustCompile(`(?i)\binference (throughput|ttft p99):\s*([\d.,]*\d) ?(?:tokens/sec|ms)`)
	aicrSetting = lazy.MustCompile(`\b(model|concurrency|gpus)=\\?"?([^\s"\\]+)`)
	aicrGPUs    = lazy.MustCompile(`\b(gpus|nodeGPUs)\\?"?[=:]\\?"?(\d{1,6})\b`)
	aicrScaled  = lazy.MustCompile(`gate scaled to (\d{1,6}) of (\d{1,6}) node GPUs`)
)

// An aicrNode is how many of a node's GPUs one benchmark used. The log says so
// both before and after the result, so it is applied once all is read.
type aicrNode struct {
	used, installed int
	hasResult       bool
}

func (n *aicrNode) apply(row *schema.Result) {
	if n.used > 0 && row.GPUCount == nil {
		row.GPUCount = new(n.used)
	}
	if n.installed > 0 {
		extra := map[string]any{"node_gpus": n.installed}
		_ = json.Unmarshal([]byte(row.Extra), &extra) // it is this reader's own, or empty
		row.Extra = record.ExtraOf(extra)
	}
}

// An aicrReader pairs each throughput line with the TTFT line that follows it.
type aicrReader struct {
	*File
	base     schema.Result
	settings labels
	results  labels
	node     *aicrNode
}

func (a *aicrReader) Line(number int, text string) error {
	if strings.Contains(text, "Deploying benchmark workload") || strings.Contains(text, "Running AIPerf benchmark") {
		err := a.End(number)
		a.nextNode()
		if a.settings == nil {
			a.settings = labels{}
		}
		for _, match := range aicrSetting.FindAllStringSubmatch(text, -1) {
			a.settings[match[1]] = labelled{strings.Clone(match[2]), number}
		}
		return err
	}
	a.readNode(text)
	if !containsFold(text, "inference t") {
		return nil
	}
	found := labels{}
	switch found.read(aicrResult, number, text) {
	case "throughput":
		err := a.End(number)
		a.results = found
		a.nextNode()
		a.node.hasResult = true
		return err
	case "ttft p99":
		if a.results != nil {
			a.results["ttft p99"] = found["ttft p99"]
			return a.End(number)
		}
	}
	return nil
}

// nextNode begins another benchmark, unless the present one still waits for its result.
func (a *aicrReader) nextNode() {
	if a.node == nil || a.node.hasResult {
		a.node = &aicrNode{}
	}
}

func (a *aicrReader) readNode(text string) {
	if strings.Contains(text, "Inference benchmark results") {
		if a.results == nil && (a.node == nil || a.node.installed > 0) {
			a.nextNode()
		}
		for _, match := range aicrGPUs.FindAllStringSubmatch(text, -1) {
			count, _ := strconv.Atoi(match[2]) // six digits at most
			if match[1] == "gpus" {
				a.node.used = count
			} else {
				a.node.installed = count
			}
		}
	}
	if a.node == nil || !strings.Contains(text, "gate scaled") {
		return
	}
	if match := aicrScaled.FindStringSubmatch(text); match != nil {
		a.node.used, _ = strconv.Atoi(match[1])
		a.node.installed, _ = strconv.Atoi(match[2])
	}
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
	a.Add(nil, row).Amend(a.node.apply)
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
