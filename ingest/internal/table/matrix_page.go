package table

import (
	"cmp"
	"slices"
	"strings"

	"perfdb/ingest/internal/meaning"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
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
	pageLabels = strings.Fields(`gpu vram engine version quantization commit servedmodel revision benchmarktool
		maxoutput launchcommand`)
	pageTitle = lazy.MustCompile(`^(\S+) on \S`)
)

func (p *matrixPage) read(line string) {
	if !p.seen {
		p.seen = len(line) < 40 && spelling.Squeeze(line) == "speedtestmatrix"
		return
	}
	text := strings.TrimSpace(strings.TrimLeft(line, "-*•#"))
	switch label := spelling.Squeeze(text); {
	case slices.Contains(pageLabels, label):
		p.label = label
	case p.label != "":
		p.facts = record.With(p.facts, p.label, text)
		p.label = ""
	case p.facts == nil && pageTitle.MatchString(text):
		p.facts = record.With(p.facts, "model", pageTitle.FindStringSubmatch(text)[1])
	}
}

// complete gives a table what the page says of all its rows.
func (p *matrixPage) complete(r *Reader, source *table) {
	r.Format = "speed test matrix"
	base := &source.base
	tool, version, _ := strings.Cut(p.facts["benchmarktool"], " v")
	base.Source, base.SourceVersion = tool, version
	base.API = schema.APIChat
	base.Setup = schema.Setup{
		ServedModel: p.facts["servedmodel"], ModelRevision: p.facts["revision"], LaunchCmd: p.facts["launchcommand"],
		Engine: strings.ToLower(p.facts["engine"]), EngineVersion: p.facts["version"],
		EngineCommit: p.facts["commit"], GPU: p.facts["gpu"],
	}
	// In "INT4+BF16" the second precision is that of the layers left unquantized.
	base.Quantization, _, _ = strings.Cut(strings.ToLower(p.facts["quantization"]), "+")
	if base.LaunchCmd == "" {
		base.Model = p.facts["model"]
	}
	facts := r.lone()
	var limits schema.Result
	// A fact that is no number stays unknown.
	_ = facts.readNumber(base, meaning.Field{Key: meaning.KeyOf("gpu_memory_gb")}, p.facts["vram"])
	_ = facts.readNumber(&limits, meaning.Field{Key: meaning.KeyOf("output_tokens")}, p.facts["maxoutput"])
	source.adjust = func(row *schema.Result) {
		if row.Phase == schema.PhaseDecode {
			row.OutputTokens = cmp.Or(limits.OutputTokens, row.OutputTokens)
		}
	}
}
