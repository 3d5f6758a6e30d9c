package view

import (
	"fmt"
	"strings"
	"time"

	"perfdb/internal/judge"
	"perfdb/schema"
)

var stateMarks = map[judge.State]Cell{
	judge.StateBroken:    {"✗", Bad},
	judge.StateRegressed: {"✗", Bad},
	judge.StateStale:     {"?", Doubtful},
	judge.StateNew:       {"·", Faint},
	judge.StateOK:        {"✓", Good},
}

// Status counts the states of all series, and has a line for each of those that are shown.
func Status(shown, all []judge.Status, now time.Time) Judged {
	judged := Judged{JSON: shown, CSV: statusData(shown), Verdict: statusVerdict(shown, all), Remarks: guessedDates(all)}
	if len(shown) == 0 {
		return judged
	}
	shared := sharedSetup(all)
	judged.Evidence.Table(statusTable(shown, shared, now))
	judged.Evidence.Gap()
	if line := seriesSetup(shared); line != "" {
		judged.Evidence.Paragraph(Plain, "In every series: "+line)
	}
	var advice Blocks
	for _, s := range shown {
		series := JoinKnown(", ", s.Name, ownSetup(s.Series, shared), "run "+ShortID(s.RunID))
		detail := statusDetail(s)
		if s.State == judge.StateRegressed && s.Workload != nil {
			detail = JoinKnown("; ", "worst at "+*s.Workload, detail)
		}
		if detail != "" {
			judged.Evidence.Paragraph(stateMarks[s.State].Style, series+": "+detail)
		}
		judged.Evidence.throttling(s.Throttling)
		if s.BisectCommand != "" {
			advice.Paragraph(Plain, series+". "+bisectAdvice)
			advice.Code("sh", s.BisectCommand)
		}
		judged.Simulated = judged.Simulated || s.Series.Engine == schema.EngineSim
	}
	if shown[0].State.Fails() {
		advice.Paragraph(Faint, "`perfdb check RUN --against SERIES` gives the limits, and the command that accepts a change.")
	}
	judged.Details.Fold(adviceFold, advice)
	return judged
}

func guessedDates(statuses []judge.Status) judge.Remarks {
	guessed := Filter(statuses, func(s judge.Status) bool { return s.DateGuessed })
	if len(guessed) == 0 {
		return judge.Remarks{}
	}
	warning := fmt.Sprintf("in %d series, such as %s, the newest run is known only by a guessed date (~), "+
		"the time of its file; `perfdb tag RUN started_at=DATE` corrects one", len(guessed), guessed[0].Name)
	var remarks judge.Remarks
	remarks.Warnf(judge.Serious, "%s", warning)
	return remarks
}

// sharedSetup returns the model and the engine where all series have the same, to be said once.
func sharedSetup(statuses []judge.Status) judge.SeriesKey {
	shared := judge.SeriesKey{Model: statuses[0].Series.Model, Engine: statuses[0].Series.Engine}
	for _, s := range statuses {
		if s.Series.Model != shared.Model {
			shared.Model = ""
		}
		if s.Series.Engine != shared.Engine {
			shared.Engine = ""
		}
	}
	return shared
}

func ownSetup(key, shared judge.SeriesKey) string {
	if shared.Model != "" {
		key.Model = ""
	}
	if shared.Engine != "" {
		key.Engine = ""
	}
	return seriesSetup(key)
}

func statusData(statuses []judge.Status) Data {
	data := Data{Columns: []string{
		"name", "engine", "model", "gpu", "gpu_count", "state", "run_id", "started_at", "metric", "change_pct",
		"first_bad_run_id", "last_good_run_id", "commit_range", "workload", "since", "reason", "changed", "throttling",
	}}
	for _, s := range statuses {
		data.Rows = append(data.Rows, []any{
			s.Name, orNull(s.Engine), orNull(s.Model), orNull(s.GPU), s.GPUCount, string(s.State), s.RunID,
			orNull(s.StartedAt), orNull(s.Metric), s.ChangePct, orNull(s.FirstBadRunID), orNull(s.LastGoodRunID),
			orNull(s.CommitRange), orNull(s.Workload), orNull(s.Since), orNull(s.Reason), s.Changed,
			orNull(s.Throttling),
		})
	}
	return data
}

func orNull[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}

func statusTable(statuses []judge.Status, shared judge.SeriesKey, now time.Time) Table {
	columns := []Column{
		{Whole: true}, {Title: "state", Whole: true}, {Title: "series", Cut: true}, {Title: "setup"},
		{Title: "age", Right: true},
		{Title: "change", Whole: true}, {Title: "since", Whole: true}, {Title: "commits", Whole: true, Spare: 1},
	}
	table := Table{Columns: columns}
	for _, s := range statuses {
		mark := stateMarks[s.State]
		row := []Cell{
			mark, {string(s.State), mark.Style}, {Text: s.Name}, {Text: ownSetup(s.Series, shared)},
			{Text: MarkGuessed(shortAge(s.StartedAt, now), s.DateGuessed)},
			{statusChange(s), mark.Style}, {Text: sinceText(s)}, {Text: shortRange(s.CommitRange)},
		}
		table.Rows = append(table.Rows, row)
	}
	table.DropEmptyColumns()
	return table
}

func seriesSetup(key judge.SeriesKey) string {
	setup := schema.Setup{Engine: key.Engine, Model: key.Model, GPU: key.GPU}
	if key.GPUCount > 0 {
		setup.GPUCount = &key.GPUCount
	}
	setup.Identify()
	return SetupLine(setup)
}

func statusChange(s judge.Status) string {
	if s.Answers != "" && s.ChangePct == nil {
		return "answers " + string(s.Answers)
	}
	if s.ChangePct == nil {
		return ""
	}
	return Percent(*s.ChangePct) + " " + *s.Metric
}

func shortAge(started *time.Time, now time.Time) string {
	if started == nil {
		return ""
	}
	switch age := now.Sub(*started); {
	case age < -judge.ClockSkew:
		return "future"
	case age < time.Hour:
		return fmt.Sprintf("%d min", int(max(age, 0).Minutes()))
	case age < 48*time.Hour:
		return fmt.Sprintf("%d h", int(age.Hours()))
	default:
		return fmt.Sprintf("%d d", int(age.Hours()/24))
	}
}

func sinceText(s judge.Status) string {
	if s.Since == nil {
		return ""
	}
	return MarkGuessed(s.Since.Local().Format(time.DateOnly), s.FirstBad.DateIsGuessed())
}

// shortRange abbreviates commits as far as git still takes them.
func shortRange(commits *string) string {
	if commits == nil {
		return ""
	}
	const digits = 9
	from, to, _ := strings.Cut(*commits, "..")
	return from[:min(len(from), digits)] + ".." + to[:min(len(to), digits)]
}

// statusVerdict has the mark of the worst state.
func statusVerdict(shown, all []judge.Status) Blocks {
	var counts []string
	for i := 0; i < len(all); {
		first := i
		for i < len(all) && all[i].State == all[first].State {
			i++
		}
		counts = append(counts, fmt.Sprintf("%d %s", i-first, all[first].State))
	}
	summary := fmt.Sprintf("%d series: %s.", len(all), strings.Join(counts, ", "))
	if len(shown) < len(all) {
		summary += fmt.Sprintf(" Left out: %d whose state has not changed.", len(all)-len(shown))
	}
	var out Blocks
	mark := stateMarks[all[0].State]
	if all[0].State == judge.StateNew {
		out.Paragraph(Bold, summary)
	} else {
		out.Paragraph(mark.Style, mark.Text+" "+summary)
	}
	return out
}

// statusDetail is what a change and an age leave unsaid: why a series is broken, and which flags changed.
func statusDetail(s judge.Status) string {
	reason := ""
	ageSaysIt := s.State == judge.StateStale && s.StartedAt != nil && !s.Misdated
	if s.Reason != nil && !ageSaysIt {
		reason = *s.Reason
	}
	if changes := changesText(s.Changes); changes != "" {
		return JoinKnown("; ", reason, "changed: "+changes)
	}
	return reason
}

// changesText leaves out the commit, which has a range of its own.
func changesText(differences []judge.Difference) string {
	var texts []string
	for _, difference := range judge.OnceEach(differences) {
		if difference.Key != "engine_commit" {
			texts = append(texts, difference.String())
		}
	}
	return strings.Join(texts, ", ")
}
