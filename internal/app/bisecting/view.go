package bisecting

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"perfdb/internal/judge/bisect"
	"perfdb/internal/output/view"
)

// View gives the answer, and then the launches that it rests on.
func (r Result) View() view.Blocks {
	var out view.Blocks
	r.headline(&out)
	for i, part := range r.finding.Rest {
		out.Paragraph(view.Doubtful, r.restText(part, r.Rest[i].Change))
	}
	out.Gap()
	out.Table(r.table())
	out.Gap()
	used := view.Count(r.Launches, "launch") + " over " + r.history.count(len(r.history.Commits)-1) + "."
	if r.Whole != nil && r.finding.Step != nil && r.Whole.BrokenAnswers == "" {
		used += " From end to end the change is " + r.Whole.brief() + "."
	}
	if r.simulated {
		used += " The server is simulated."
	}
	out.Paragraph(view.Faint, used)
	return out
}

func (r Result) headline(out *view.Blocks) {
	commits, found := r.history.Commits, r.finding
	label := r.read.metric.Label
	switch r.Verdict {
	case bisect.Found:
		culprit := commits[found.Last]
		finding := " is the first bad " + r.history.noun()
		if len(found.Rest) > 0 {
			finding = " made it worse"
		}
		out.Paragraph(view.Bold, view.JoinKnown(": ", culprit.Short()+finding, culprit.Subject))
		evidence := fmt.Sprintf("Against %s, %s.", commits[found.Parent].Short(), r.clause("its "+label))
		if len(found.Rest) == 0 { // the chance is that of a single step
			evidence += " The chance that it is the one is " + chance(found.Probability) + "."
		}
		out.Paragraph(view.Plain, evidence)
	case bisect.Hidden:
		out.Paragraph(view.Bold, "The drop is in "+r.history.span(found.Parent, found.Last)+".")
		out.Paragraph(view.Plain, fmt.Sprintf("Across them, %s. "+
			"All but the last failed to start or to serve, so they cannot be told apart.", r.clause(label)))
	case bisect.Unconfirmed:
		out.Paragraph(view.Bold, "The budget ran out. The drop is likely in "+r.history.span(found.Parent, found.Last)+".")
		out.Paragraph(view.Plain, fmt.Sprintf("From end to end, %s. %s", r.clause(label), r.goOn()))
	case bisect.NoDrop:
		out.Paragraph(view.Bold, "No drop was found in "+r.history.span(0, len(commits)-1)+".")
		out.Paragraph(view.Plain, fmt.Sprintf("From end to end, %s. %s", r.clause(label), r.noDropAdvice()))
	case bisect.Unsteady:
		out.Paragraph(view.Bad, commits[found.Last].Short()+" gives other numbers than when the search began, "+
			"so the machine has changed. Start again, on one machine that does nothing else.")
	case bisect.Unreadable:
		out.Paragraph(view.Bad, fmt.Sprintf("%s gives no %s, and both ends must: %s",
			commits[found.Last].Short(), label, *r.Reason))
	}
}

func (r Result) goOn() string {
	return "To go on, give --resume " + r.StudyID + " with a larger --budget."
}

func (r Result) noDropAdvice() string {
	if r.finding.Faint {
		return "That hints at a drop, which is too small to tell from noise within this budget. " + r.goOn()
	}
	return "Check that --start serves the commit that it is given, and that the load and --metric are those that regressed."
}

func chance(probability float64) string {
	if probability > 0.99 {
		return "over 99%"
	}
	return fmt.Sprintf("%.0f%%", 100*probability)
}

// clause says what happens to a metric, or else to the answers.
func (c Change) clause(label string) string {
	switch {
	case c.mended:
		return "the answers are mended"
	case c.BrokenAnswers != "":
		return "the answers break: " + c.BrokenAnswers
	}
	return label + " changes by " + c.text()
}

func (c Change) text() string {
	switch {
	case c.ChangePct == nil:
		return "an unknown share, from a value of zero"
	case c.LowPct == nil:
		return view.Percent(*c.ChangePct)
	}
	return fmt.Sprintf("%s (95%% interval %s to %s)",
		view.Percent(*c.ChangePct), view.Percent(*c.LowPct), view.Percent(*c.HighPct))
}

func (c Change) brief() string {
	c.LowPct = nil
	return c.text()
}

func (r Result) restText(part bisect.Part, change Change) string {
	change.LowPct = nil
	stretch := "across " + r.history.span(part.From, part.To) + ", " + change.clause(r.read.metric.Label)
	if part.Change.Diff < 0 {
		return fmt.Sprintf("That step is only part of the drop: %s too. To find where, bisect again with "+
			"--good %s --bad %s.", stretch, r.history.Commits[part.From].Short(), r.history.Commits[part.To].Short())
	}
	if part.From == 0 {
		return "Part of that step only undoes an earlier gain: " + stretch + "."
	}
	return "Some of that step was won back later: " + stretch + ". If it was mended in full, the drop that " +
		"lasts is another; bisect again with the commit that mended it as --good."
}

func (r Result) table() view.Table {
	table := view.Table{Columns: []view.Column{
		{Title: r.history.noun(), Whole: true}, {Title: "place", Right: true}, {Title: "launches", Right: true},
		{Title: r.Metric, Right: true}, {Whole: true}, {Title: "subject", Cut: true},
	}}
	launches := map[int]int{}
	for _, launch := range r.read.search.Launches {
		launches[launch.Commit]++
	}
	for place, commit := range r.history.Commits {
		if launches[place] == 0 {
			continue
		}
		level := ""
		if values := r.read.valuesAt(place); len(values) > 0 {
			level = view.Number(stat.GeometricMean(values, nil))
		}
		table.Add(commit.Short(), fmt.Sprint(place), fmt.Sprint(launches[place]), level, r.mark(place), commit.Subject)
	}
	table.DropEmptyColumns()
	return table
}

func (r Result) mark(place int) string {
	switch {
	case slices.Contains(r.finding.Skipped, place):
		return "skipped"
	case r.Verdict == bisect.Found && place == r.finding.Last:
		return "first bad"
	case r.read.faultAt(place) != "":
		return "broken answers"
	}
	return ""
}

// Records gives the result as one row, for CSV.
func (r Result) Records() (columns []string, rows [][]any) {
	text := func(value *string) any {
		if value == nil {
			return nil
		}
		return *value
	}
	columns = []string{
		"verdict", "culprit", "parent", "candidates", "probability", "metric", "change_pct", "low_pct", "high_pct",
		"launches", "skipped", "study_id",
	}
	return columns, [][]any{{
		string(r.Verdict), text(r.Culprit), text(r.Parent), strings.Join(r.Candidates, " "), r.Probability, r.Metric,
		r.ChangePct, r.LowPct, r.HighPct, r.Launches, strings.Join(r.Skipped, " "), r.StudyID,
	}}
}

func (h History) noun() string {
	if h.Commits[0].isGit {
		return "commit"
	}
	return "version"
}

func (h History) count(n int) string { return view.Count(n, h.noun()) }
