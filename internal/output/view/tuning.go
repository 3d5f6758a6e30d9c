package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/judge/tuner"
)

// TuningPlan says how a budget will be spent.
func TuningPlan(p tuner.Problem) string {
	split := p.Split()
	setups := Number(p.Size()) + " setups"
	if p.Size() < 100 {
		setups = Count(int(p.Size()), "setup")
	}
	if split.Refused > 0 {
		setups += fmt.Sprintf(" (less %d with max-num-batched-tokens below max-num-seqs, which vLLM refuses)",
			split.Refused)
	}
	search := fmt.Sprintf("searching %s in %s, then ", setups, Count(split.Search, "launch"))
	if split.Search == 0 {
		search = ""
	} else if split.Whole {
		search = fmt.Sprintf("launching all %s, close rivals again, then ", setups)
	}
	return fmt.Sprintf("Tuning %s: %s%s each of the best and of the reference, %s.",
		p.Metric.Name, search, Count(split.Final/2, "fresh launch"), p.Label(p.Reference()))
}

// Tuning names the winner, and shows every launch, which flags mattered, and the winner's command.
func Tuning(r *tuner.Result) Judged {
	var evidence Blocks
	evidence.Table(Trials(r))
	evidence.Gap()
	if effects := Effects(r); len(effects) > 0 {
		evidence.Add(effects...)
		evidence.Gap()
	}
	if r.Fidelity != nil {
		evidence.Add(Fidelity(*r.Fidelity)...)
	}
	evidence.Add(finalistDifferences(r)...)

	judged := Judged{JSON: r, CSV: trialsData(r), Simulated: r.Simulated, Evidence: evidence, Remarks: r.Remarks}
	judged.Verdict.Paragraph(Bold, TuningFinding(r))
	if r.ChangePct != nil {
		var method Blocks
		method.Paragraph(Faint, "The change and its interval come from the final launches alone. "+
			"Those of the search only chose which setup to launch again.")
		judged.Details.Fold(methodFold, method)
	}
	judged.Details.Fold("Launch commands", TuningCommands(r))
	return judged
}

// finalistDifferences has the flags in which the best of the search is not the reference.
func finalistDifferences(r *tuner.Result) Blocks {
	if r.Challenger == nil {
		return nil
	}
	role := "challenger"
	if r.Challenger.Is(r.Winner) {
		role = "winner"
	}
	table := Table{Columns: []Column{{Title: "what differs"}, {Title: "reference"}, {Title: role}}}
	for _, flag := range r.Problem.Flags {
		if before, after := r.Reference.Values[flag.Name], r.Challenger.Values[flag.Name]; before != after {
			table.Add(flag.Name, cmp.Or(before, "''"), cmp.Or(after, "''"))
		}
	}
	var out Blocks
	out.Table(table)
	return out
}

// Trials has a row for each launch of a tuning.
func Trials(r *tuner.Result) Table {
	table := Table{Columns: []Column{{Title: "launch", Right: true}, {Title: "stage", Whole: true}}}
	for _, flag := range r.Problem.Flags {
		table.Columns = append(table.Columns, Column{Title: flag.Name})
	}
	table.Columns = append(table.Columns, Column{Title: r.Metric, Right: true}, Column{Title: "note"})
	for i, trial := range r.Trials {
		texts := []string{strconv.Itoa(i + 1), trial.Stage}
		for _, flag := range r.Problem.Flags {
			texts = append(texts, trial.Values[flag.Name])
		}
		table.Add(append(texts, Optional(trial.Value))...)
		table.Rows[i] = append(table.Rows[i], trialNote(r, trial))
	}
	return table
}

func trialNote(r *tuner.Result, trial tuner.Trial) Cell {
	role := ""
	switch {
	case trial.Is(&r.Reference):
		role = "reference"
	case trial.Is(r.Winner):
		role = "winner"
	case trial.Is(r.Challenger):
		role = "challenger"
	}
	if problem := trialProblem(r, trial); problem != "" {
		return Cell{JoinKnown(": ", role, problem), Bad}
	}
	return Cell{Text: role}
}

func trialProblem(r *tuner.Result, trial tuner.Trial) string {
	if trial.Value != nil && *trial.Value == 0 && r.Problem.Metric.WithinSLO() {
		return "no load holds the SLO"
	}
	return trial.Failure
}

func trialsData(r *tuner.Result) Data {
	data := Data{Columns: []string{"launch", "stage", "name", "run_id", "metric", "value", "failure", "winner"}}
	for i, trial := range r.Trials {
		data.Rows = append(data.Rows, []any{
			i + 1, trial.Stage, trial.Name, trial.RunID, r.Metric, trial.Value, trial.Failure, trial.Is(r.Winner),
		})
	}
	return data
}

// Effects says which flags mattered. It is empty where the final launches say it all.
func Effects(r *tuner.Result) Blocks {
	if len(r.Effects) == 0 || r.Problem.Size() == 2 {
		return nil
	}
	table := Table{Columns: []Column{
		{Title: "flag"}, {Title: "best"}, {Title: "if it were"},
		{Title: "change", Right: true}, {Title: "likely range", Right: true}, {Title: "mattered"},
	}}
	for _, e := range r.Effects {
		table.Add(e.Flag, cmp.Or(e.Value, "''"), cmp.Or(e.Other, "''"),
			Percent(e.ChangePct), Percent(e.LowPct)+" to "+Percent(e.HighPct), string(e.Mattered))
	}
	var out Blocks
	out.Table(table)
	out.Paragraph(Faint, "Which flags mattered is a model's estimate from all launches, for one flag at a time.")
	return out
}

// TuningFinding is the answer of a tuning, in a sentence or two.
func TuningFinding(r *tuner.Result) string {
	const unbeaten = "No setup beats the reference"
	reference := r.Problem.Label(r.Reference.Setup)
	switch {
	case !r.Finished:
		return fmt.Sprintf("The tuning stopped after %s, so it claims nothing; perfdb tune --resume %s goes on.",
			Count(r.Launches, "launch"), r.StudyID)
	case r.Obstacle != "":
		return fmt.Sprintf("The setups cannot be compared: %s. Put a setup that serves the whole trace first "+
			"in each --sweep, or take the long rows out of the trace.", r.Obstacle)
	case r.ReferenceFault != "":
		return fmt.Sprintf("The tuning stops at the reference, %s, since %s.", reference, r.ReferenceFault)
	case r.Fidelity.Fails():
		return fmt.Sprintf("%s, %s. The best of the others, %s, cannot win: %s.",
			unbeaten, reference, r.Problem.Label(r.Challenger.Setup), r.Fidelity.Failure)
	case r.Winner == nil && r.Challenger == nil:
		return noSetupWorks(r)
	case r.Challenger == nil && noOtherServed(r):
		return fmt.Sprintf("No setup but the reference, %s, was measured: no other served. "+
			"Check --start, the values and the servers' logs.", reference)
	case r.Challenger == nil:
		return fmt.Sprintf("%s, %s: no other that was launched worked.", unbeaten, reference)
	}
	challenger := r.Problem.Label(r.Challenger.Setup)
	switch {
	case r.Winner.Is(r.Challenger) && (r.Verdict != judge.Better || r.ChangePct == nil):
		return fmt.Sprintf("%s wins, since the reference, %s, does not work (%s). There is no gain to state.",
			challenger, reference, referenceProblem(r))
	case r.Verdict == judge.Better && r.Winner != nil:
		return fmt.Sprintf("%s beats the reference, %s: %s.", challenger, reference, finalChange(r))
	case r.ChangePct == nil || r.Winner == nil:
		return fmt.Sprintf("No setup is shown to beat the reference, %s: the best of the search, %s, "+
			"was not confirmed. perfdb tune --resume %s with a larger --budget goes on.",
			reference, challenger, r.StudyID)
	case r.Verdict == judge.Inconclusive:
		return fmt.Sprintf("%s, %s, by more than noise. The best of the others, %s, has %s.",
			unbeaten, reference, challenger, finalChange(r))
	}
	return fmt.Sprintf("%s, %s. The best of the others, %s, has %s.", unbeaten, reference, challenger, finalChange(r))
}

func noOtherServed(r *tuner.Result) bool {
	return !slices.ContainsFunc(r.Trials, func(trial tuner.Trial) bool {
		return !trial.Is(&r.Reference) && trial.Failure != tuner.NotServed
	})
}

func noSetupWorks(r *tuner.Result) string {
	problem := trialProblem(r, r.Trials[0])
	advice := "check --start and the load with perfdb run"
	if r.Trials[0].Value != nil || strings.HasPrefix(problem, tuner.BreaksSLO) {
		advice = "loosen --slo, or try other values"
	}
	return fmt.Sprintf("No setup gave any %s in %s (the first: %s); %s.",
		r.Metric, Count(r.Launches, "launch"), cmp.Or(problem, "it read 0"), advice)
}

func referenceProblem(r *tuner.Result) string {
	for _, trial := range slices.Backward(r.Trials) {
		if problem := trialProblem(r, trial); problem != "" && trial.Is(&r.Reference) {
			return problem
		}
	}
	return "it read 0"
}

func finalChange(r *tuner.Result) string {
	metric := r.Problem.Metric
	text := fmt.Sprintf("%s %s, %s against %s %s",
		Percent(*r.ChangePct), metric.Label, Optional(r.Candidate), Optional(r.Estimate.Reference), metric.Unit)
	interval := ""
	if r.LowPct != nil {
		interval = "95% interval " + Percent(*r.LowPct) + " to " + Percent(*r.HighPct)
	}
	evidence := JoinKnown(", ", interval, fmt.Sprintf("from %d and %d fresh launches", r.NCandidate, r.NReference))
	if r.Provisional {
		evidence += "; provisional, since so few do not show the noise"
	}
	text += " (" + evidence + ")"
	if r.Fidelity != nil {
		text += "; " + r.Fidelity.Clause()
	}
	return text
}

// TuningCommands gives the command that starts the winner, and the one that repeats the comparison.
func TuningCommands(r *tuner.Result) Blocks {
	var out Blocks
	if r.Finished && r.Winner != nil && r.Winner.Command != "" {
		out.Gap()
		if r.Winner.Is(&r.Reference) {
			out.Line(Plain, "Keep the reference:")
		} else {
			out.Line(Plain, "Start the winner with:")
		}
		out.Code("sh", r.Winner.Command)
	}
	if r.Finished && r.Compare != "" {
		out.Gap()
		out.Line(Plain, "The comparison again; without --metric it has the latencies too:")
		out.Code("sh", r.Compare)
	}
	return out
}
