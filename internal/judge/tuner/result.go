package tuner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/shell"
	"perfdb/schema"
)

// A Result is what a tuning came to.
type Result struct {
	// Winner is the setup to run: the challenger where it beat the reference, and else
	// the reference. It is nil where neither served.
	Winner    *Named `json:"winner"`
	Reference Named  `json:"reference"`
	// Challenger is the best that the search found beside the reference, or nil.
	Challenger *Named `json:"challenger"`
	// The estimate is from the reference to the challenger, in their final launches alone.
	judge.Estimate
	Launches int      `json:"launches"`
	Trials   []Trial  `json:"trials"`
	Effects  []Effect `json:"effects"`
	StudyID  string   `json:"study_id"`
	// Compare is the command that gives the estimate again.
	Compare string `json:"compare_command,omitempty"`
	judge.Remarks

	Problem  Problem `json:"-"`
	Finished bool    `json:"-"`
}

// Named is a setup as its runs name it.
type Named struct {
	Name   string            `json:"name"`
	Values map[string]string `json:"values"`
	// Command starts it. Each secret is replaced by a variable, from $SECRET_1 on.
	Command string `json:"command,omitempty"`
	Setup   Setup  `json:"-"`
}

// A Trial is a launch, as it is reported.
type Trial struct {
	Named
	Stage   string   `json:"stage"`
	RunID   string   `json:"run_id"`
	Value   *float64 `json:"value"` // nil where it failed
	Failure string   `json:"failure,omitempty"`
}

// Is reports whether two are one setup. Nil is none.
func (n *Named) Is(other *Named) bool { return n != nil && other != nil && n.Setup.is(other.Setup) }

// Label is as "n=256,kv=fp8".
func (s Space) Label(setup Setup) string {
	pairs := make([]string, len(s.Flags))
	for f, flag := range s.Flags {
		pairs[f] = flag.Name + "=" + flag.Values[setup[f]]
	}
	return strings.Join(pairs, ",")
}

// Finalists returns the final launches of the reference and of the challenger, each under
// a REF that selects just those. It returns none unless both have some.
func (p Problem) Finalists(launches []Launch) []schema.Selection {
	h := history(launches)
	finals := h.at(schema.StageFinal)
	var sides []schema.Selection
	for _, setup := range []Setup{p.Reference(), p.challenger(h)} {
		own := finals.of(setup)
		if len(own) == 0 {
			return nil
		}
		side := schema.Selection{Ref: "study_id=" + own[0].Rows[0].StudyID + ",study_stage=final"}
		for f, flag := range p.Flags {
			if slices.ContainsFunc(finals, func(l Launch) bool { return l.Setup[f] != setup[f] }) {
				side.Ref += ",tags." + flag.Name + "=" + flag.Values[setup[f]]
			}
		}
		for _, launch := range own {
			side.Rows = append(side.Rows, launch.Rows...)
		}
		sides = append(sides, side)
	}
	return sides
}

// Conclude needs a launch. The comparison is that of the Finalists, and nil where there are none.
func (p Problem) Conclude(launches []Launch, comparison *judge.Comparison) *Result {
	h := history(launches)
	_, unfinished := p.Next(h)
	r := &Result{
		Estimate: judge.Estimate{Metric: p.Metric.Name, Verdict: judge.NoVerdict},
		Launches: len(h), StudyID: h[0].Rows[0].StudyID, Effects: []Effect{},
		Remarks: judge.Remarks{Notes: []string{}, Warnings: []string{}},
		Problem: p, Finished: !unfinished,
	}
	for _, launch := range h {
		r.Trials = append(r.Trials, p.trialOf(launch))
	}
	r.Reference = p.named(h, p.Reference())
	if challenger := p.challenger(h); challenger != nil {
		r.Challenger = new(p.named(h, challenger))
	}
	if comparison != nil {
		r.claim(comparison)
	}
	r.Winner = r.choose(h)
	if r.Winner != nil {
		r.Effects = p.effects(h, r.Winner.Setup)
	}
	r.doubt(h)
	return r
}

func (r *Result) claim(comparison *judge.Comparison) {
	reference, challenger := comparison.Sides[0].Ref, comparison.Sides[1].Ref
	r.Estimate = comparison.Headline(challenger)
	r.Metric = r.Problem.Metric.Name
	r.Compare = fmt.Sprintf("perfdb compare %s %s --metric %s",
		shell.Quote(reference), shell.Quote(challenger), r.Metric)
	plainly := strings.NewReplacer(reference, r.Reference.Name, challenger, r.Challenger.Name)
	for _, note := range comparison.Notes {
		r.Notes = append(r.Notes, plainly.Replace(note))
	}
	for _, warning := range comparison.Warnings {
		r.Warnings = append(r.Warnings, plainly.Replace(warning))
	}
	for _, row := range comparison.Rows {
		if r.Verdict == judge.Better && row.Verdict == judge.Worse {
			r.warnf("%s is better overall, but worse at %s", r.Challenger.Name, row.Label())
		}
	}
}

// choose keeps the reference unless the challenger beat it, or it failed in the final launches.
func (r *Result) choose(h history) *Named {
	p := r.Problem
	own := h.of(p.Reference())
	referenceWorks := len(p.useful(own)) > 0 && len(own.at(schema.StageFinal).failed()) == 0
	challengerWorks := r.Challenger != nil && len(p.useful(h.at(schema.StageFinal).of(r.Challenger.Setup))) > 0
	switch {
	case challengerWorks && (r.Verdict == judge.Better || !referenceWorks):
		return r.Challenger
	case referenceWorks:
		return &r.Reference
	}
	return nil
}

func (p Problem) trialOf(launch Launch) Trial {
	trial := Trial{
		Named: p.named(history{launch}, launch.Setup), Stage: launch.Stage, RunID: launch.Rows[0].RunID,
		Failure: launch.Failure,
	}
	trial.Command = ""
	if launch.Failure == "" {
		trial.Value = &launch.Reading
	}
	return trial
}

func (p Problem) named(h history, setup Setup) Named {
	n := Named{Name: p.Label(setup), Values: map[string]string{}, Setup: setup}
	var fills []string
	for f, flag := range p.Flags {
		n.Values[flag.Name] = flag.Values[setup[f]]
		fills = append(fills, "{"+flag.Name+"}", flag.Values[setup[f]])
	}
	if own := h.of(setup); len(own) > 0 {
		newest := own[len(own)-1].Rows[0]
		n.Name = newest.Name
		typed := strings.NewReplacer(fills...).Replace(p.Start)
		n.Command = pasteable(secret.Redact(cmp.Or(typed, newest.LaunchCmd)))
	}
	return n
}

// pasteable puts variables where secrets were taken out, since a shell reads the mark as two redirections.
func pasteable(command string) string {
	for i := 1; strings.Contains(command, secret.Redacted); i++ {
		command = strings.Replace(command, secret.Redacted, fmt.Sprintf("${SECRET_%d}", i), 1)
	}
	return command
}
