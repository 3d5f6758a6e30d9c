package report

import (
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/judge/fidelity"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

func answersSection(parts view.Blocks) *section {
	return &section{ID: "answers", Title: "Answers", Above: blocks(parts)}
}

var answerStyles = map[fidelity.Verdict]view.Style{fidelity.Shifted: view.Doubtful, fidelity.Broken: view.Bad}

// withAnswersTile adds a lone candidate's answers to its tiles. Broken ones replace
// the others, since the speed then counts for nothing.
func withAnswersTile(tiles []tile, c *judge.Comparison) []tile {
	if len(c.Sides) != 2 || len(c.Fidelity) == 0 {
		return tiles
	}
	f := c.Fidelity[0]
	answers := tile{Label: "Answers", Value: string(f.Verdict), Style: answerStyles[f.Verdict], Detail: f.Reason}
	if f.IsBroken() {
		return []tile{answers}
	}
	return append(tiles, answers)
}

// addOwnAnswers tells what the probe found in one run. Broken answers replace its speed.
func (d *Document) addOwnAnswers(run []schema.Result) {
	said := view.Probed(run)
	if !view.HasBrokenAnswers(run) {
		d.add(answersSection(said))
		return
	}
	for _, sentence := range said {
		d.Findings = append(d.Findings, sentence.Text)
	}
	d.Tiles = []tile{{Label: "Answers", Value: string(fidelity.Broken), Style: view.Bad}}
}

// hasBrokenAnswers reports whether the setup's speed counts for nothing.
func (s *setup) hasBrokenAnswers() bool {
	return s.answers != nil && s.answers.IsBroken() || slices.ContainsFunc(s.runs, view.HasBrokenAnswers)
}

// answerDoubts is empty unless a setup's answers are broken, or shifted from those of the page's reference.
func (s *setup) answerDoubts() []judge.Doubt {
	if s.answers != nil && answerStyles[s.answers.Verdict] != view.Plain {
		return []judge.Doubt{serious(s.answers.Clause())}
	}
	for _, run := range slices.Backward(s.runs) {
		if fault := judge.ProbedRunOf(run).Fault(); fault != "" {
			return []judge.Doubt{serious(judge.BrokenAnswers + fault)}
		}
	}
	return nil
}

// speedFindings are those of a further comparison of the page's sides, without what the first says of their answers.
func speedFindings(c *judge.Comparison, said []string) []string {
	findings := view.Filter(findingsOf(c), func(sentence string) bool { return !slices.Contains(said, sentence) })
	for i := range findings {
		for _, f := range c.Fidelity {
			findings[i] = strings.Replace(findings[i], "; "+f.Clause(), "", 1)
		}
	}
	return findings
}
