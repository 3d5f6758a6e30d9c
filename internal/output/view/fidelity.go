package view

import (
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/judge/fidelity"
	"perfdb/schema"
)

// DistanceNote says what a verdict on the answers means.
const DistanceNote = "This is the distance from the reference's answers, and says nothing of which are better."

var fidelityStyles = map[fidelity.Verdict]Style{
	fidelity.Shifted: Doubtful, fidelity.Broken: Bad, fidelity.Unknown: Faint,
}

// Fidelity shows how far each candidate's answers lie from the reference's, with the
// long context and the replies apart. It is empty where there are none.
func Fidelity(all ...judge.Fidelity) Blocks { return distances(all, false) }

// distances leaves the star to another footnote, where there is one.
func distances(all []judge.Fidelity, starIsExplained bool) Blocks {
	table := Table{Columns: []Column{
		{Title: "answers"}, {Title: "same top token", Right: true}, {Title: "95% interval", Right: true, Spare: 3},
		{Title: "KL", Right: true}, {Title: "KL interval", Right: true, Spare: 1}, {Title: "noise KL", Right: true, Spare: 2},
		{Title: "verdict", Whole: true},
	}}
	measured := Filter(all, func(f judge.Fidelity) bool { return f.Top1Agreement != nil })
	for _, f := range measured {
		indent := ""
		if len(all) > 1 {
			heading := make([]Cell, len(table.Columns))
			heading[0] = Cell{f.Ref, Bold}
			table.Rows = append(table.Rows, heading)
			indent = "  "
		}
		for _, part := range f.Parts() {
			table.Rows = append(table.Rows, distanceCells(indent+part.Name, *part.Part, f.Provisional))
		}
	}
	var out Blocks
	if len(measured) > 0 {
		out.Table(table)
		out.Gap()
		out.Paragraph(Faint, distanceNote(measured, starIsExplained))
	}
	for _, f := range all {
		if f.Verdict == fidelity.Unknown && !f.Fails() { // a failure is said by its gate
			out.Paragraph(Doubtful, fmt.Sprintf("? The answers of %s are not compared: %s.", f.Ref, f.Reason))
		}
	}
	if len(out) > 0 {
		out.Gap()
	}
	return out
}

func distanceNote(measured []judge.Fidelity, starIsExplained bool) string {
	note := DistanceNote + " KL is in nats a token, and a lower bound."
	if !starIsExplained && slices.ContainsFunc(measured, func(f judge.Fidelity) bool { return f.Provisional }) {
		note += " * provisional: one launch a side does not show the noise between launches."
	}
	return note
}

func distanceCells(name string, part fidelity.Part, provisional bool) []Cell {
	style := fidelityStyles[part.Verdict]
	agreement, kl := Unknown, Unknown
	if part.Top1Low != nil && part.Top1High != nil {
		agreement = strings.TrimSuffix(agreementText(part.Top1Low), "%") + " to " + agreementText(part.Top1High)
	}
	if part.KLLow != nil && part.KLHigh != nil {
		kl = klText(part.KLLow) + " to " + klText(part.KLHigh)
	}
	isTested := part.Verdict == fidelity.Same || part.Verdict == fidelity.Shifted
	return []Cell{
		{Text: name}, {agreementText(part.Top1Agreement), style}, {agreement, Faint},
		{klText(part.KL), style}, {kl, Faint}, {klText(part.NoiseKL), Faint},
		{string(part.Verdict) + star(provisional && isTested), style},
	}
}

func agreementText(share *float64) string {
	if share == nil {
		return Unknown
	}
	return fidelity.AgreementText(*share)
}

func klText(nats *float64) string {
	switch {
	case nats == nil:
		return Unknown
	case *nats >= 10:
		return Number(*nats)
	case *nats > 0 && *nats < 1e-4:
		return strings.Replace(fmt.Sprintf("%.0e", *nats), "e-0", "e-", 1)
	}
	return fmt.Sprintf("%#.2g", *nats)
}

// Probed says of one run whether its answers are broken on their own evidence. It is empty for a run without the probe.
func Probed(rows []schema.Result) Blocks {
	var out Blocks
	switch probed := judge.ProbedRunOf(rows); {
	case probed.Fault() != "":
		out.Paragraph(Bad, "✗ The answers are broken, so the speed counts for nothing: "+probed.Fault()+".")
	case probed.IsProbed():
		out.Paragraph(Faint, "The probe found no fault in the answers; `perfdb compare` holds them to another setup's.")
	}
	return out
}

// HasBrokenAnswers reports whether a run's answers are broken on their own evidence.
func HasBrokenAnswers(rows []schema.Result) bool { return judge.ProbedRunOf(rows).Fault() != "" }

// anchorNote says what a baseline holds answers to, or is "".
func anchorNote(anchor *judge.Anchor) string {
	if anchor == nil {
		return ""
	}
	note := "Answers are held to those of run " + ShortID(anchor.Runs[0].RunID)
	if anchor.Optional {
		return note + ", where a run has --fidelity."
	}
	return note + ", so a run needs --fidelity."
}

// fidelityCase is the test case of a check's answers, if they failed or were compared.
func fidelityCase(prefix string, f *judge.Fidelity) []junitCase {
	if f == nil || f.Verdict == fidelity.Unknown && !f.Fails() {
		return nil
	}
	test := junitCase{Name: prefix + "answers", Output: f.Clause()}
	if f.Fails() {
		test.Failure = &junitMessage{f.Failure}
	}
	return []junitCase{test}
}

// fidelityRows gives each candidate's answers as rows of a comparison's CSV.
func fidelityRows(all []judge.Fidelity) [][]any {
	var rows [][]any
	for _, f := range all {
		row := append([]any{f.Ref}, withWorkload(schema.Workload{WorkloadID: "fidelity"})...)
		rows = append(rows, append(row, "top1_agreement", nil, f.Top1Agreement, nil, nil, nil, nil, nil,
			string(f.Verdict), f.Provisional))
	}
	return rows
}
