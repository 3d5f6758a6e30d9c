package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"perfdb/schema"
)

// A matrixPage is the text of a "Speed test matrix" page: the setup as a list
// in which labels and values alternate, and then a table of all measurements.
type matrixPage struct {
	seen  bool
	label string
	facts map[string]string // by squeezed label
}

var (
	pageLabels = strings.Fields("gpu vram engine version quantization commit servedmodel revision benchmarktool maxoutput launchcommand")
	pageTitle  = regexp.MustCompile(`^(\S+) on \S`)
)

func (p *matrixPage) read(line string) {
	if !p.seen {
		p.seen = len(line) < 40 && squeeze(line) == "speedtestmatrix"
		return
	}
	text := strings.TrimSpace(strings.TrimLeft(line, "-*•#"))
	switch label := squeeze(text); {
	case slices.Contains(pageLabels, label):
		p.label = label
	case p.label != "":
		p.facts, p.label = with(p.facts, p.label, text), ""
	case p.facts == nil && pageTitle.MatchString(text):
		p.facts = with(p.facts, "model", pageTitle.FindStringSubmatch(text)[1])
	}
}

func (p *matrixPage) add(d *draft, source table) error {
	d.format = "speed test matrix"
	base := &source.base
	tool, version, _ := strings.Cut(p.facts["benchmarktool"], " v")
	base.Source, base.SourceVersion, base.API = tool, version, schema.APIChat
	base.Setup = schema.Setup{
		ServedModel: p.facts["servedmodel"], ModelRevision: p.facts["revision"], LaunchCmd: p.facts["launchcommand"],
		Engine: strings.ToLower(p.facts["engine"]), EngineVersion: p.facts["version"], EngineCommit: p.facts["commit"], GPU: p.facts["gpu"],
	}
	// In "INT4+BF16" the second precision is that of the layers left unquantized.
	base.Quantization, _, _ = strings.Cut(strings.ToLower(p.facts["quantization"]), "+")
	if base.LaunchCmd == "" {
		base.Model = p.facts["model"]
	}
	facts := &tableReader{draft: d, numbers: numberStyle{decimal: decimalPoint}}
	var limits schema.Result
	_ = facts.readNumber(base, field{key: keyOf("gpu_memory_gb")}, p.facts["vram"]) // a fact that is no number stays unknown
	_ = facts.readNumber(&limits, field{key: keyOf("output_tokens")}, p.facts["maxoutput"])
	source.adjust = func(row *schema.Result) {
		if row.Phase == schema.PhaseDecode {
			row.OutputTokens = cmp.Or(limits.OutputTokens, row.OutputTokens)
		}
	}
	return d.addTable(source)
}
