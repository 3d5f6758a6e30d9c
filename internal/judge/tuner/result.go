package tuner

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"gonum.org/v1/gonum/stat"

	"perfdb/internal/judge"
	launchcmd "perfdb/internal/setup/launch"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/shell"
	"perfdb/schema"
)

// A Result is what a tuning came to.
type Result struct {
	// Winner is the setup to run: the challenger where it beat the reference, and else the reference.
	// It is nil where neither served, the setups cannot be compared, or there is a ReferenceFault.
	Winner    *Named `json:"winner"`
	Reference Named  `json:"reference"` // the setup with the first value of each list
	// Challenger is the best that the search found beside the reference, or nil.
	Challenger *Named `json:"challenger"`
	// The estimate is from the reference to the challenger, in their final launches alone.
	judge.Estimate
	// Fidelity holds the challenger's answers against the reference's, in the same launches. It is nil where they were not probed.
	Fidelity *judge.Fidelity `json:"fidelity"`
	Launches int             `json:"launches"` // the launches made
	Trials   []Trial         `json:"trials"`   // each of them, in order
	Effects  []Effect        `json:"effects"`  // estimates of what each flag does, from the search
	StudyID  string          `json:"study_id"` // the id that its runs share
	// Compare is the command that gives the estimate again.
	Compare string `json:"compare_command,omitempty"`
	judge.Remarks

	Problem   Problem `json:"-"`
	Simulated bool    `json:"-"`
	Finished  bool    `json:"-"`
	// Obstacle says why the setups cannot be compared, where that ended the tuning.
	Obstacle string `json:"-"`
	// ReferenceFault says why no answers can be held to the reference's, where that ended it.
	ReferenceFault string `json:"reference_fault,omitempty"`
}

// Named is a setup as its runs name it.
type Named struct {
	Name   string            `json:"name"`   // the name of its runs
	Values map[string]string `json:"values"` // the value of each variable of --sweep
	// Command is the command that starts it. Each secret is replaced by a variable, from $SECRET_1 on.
	Command string `json:"command,omitempty"`
	Setup   Setup  `json:"-"`
}

// A Trial is a launch, as it is reported.
type Trial struct {
	Named
	Stage   string   `json:"stage"`             // search or final
	RunID   string   `json:"run_id"`            // the run that it is stored as
	Value   *float64 `json:"value"`             // its value of the metric; nil where it failed
	Failure string   `json:"failure,omitempty"` // why it failed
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

// Conclude needs a launch. The comparison is that of the Finalists, and nil where there are none.
func (p Problem) Conclude(launches []Launch, comparison *judge.Comparison) *Result {
	h := history(launches)
	_, unfinished := p.Next(h)
	r := &Result{
		Estimate: judge.Estimate{Metric: p.Metric.Name, Verdict: judge.NoVerdict},
		Launches: len(h), StudyID: h[0].Rows[0].StudyID, Effects: []Effect{},
		Remarks: judge.Remarks{Notes: []string{}, Warnings: []string{}},
		Problem: p, Finished: !unfinished, Obstacle: p.obstacle(h), ReferenceFault: p.referenceFault(h),
	}
	for _, launch := range h {
		r.Trials = append(r.Trials, p.trialOf(launch))
		r.Simulated = r.Simulated || launch.Rows[0].Engine == schema.EngineSim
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
	if f := comparison.FidelityOf(challenger); f != nil {
		r.Fidelity = new(*f)
		r.Fidelity.Ref = r.Challenger.Name
	}
	plainly := strings.NewReplacer(reference, r.Reference.Name, challenger, r.Challenger.Name)
	for _, note := range comparison.Notes {
		r.Notes = append(r.Notes, plainly.Replace(note))
	}
	for _, doubt := range comparison.Ranked() {
		r.Warn(renamed(doubt, plainly))
	}
	for _, row := range comparison.Rows {
		if r.Verdict == judge.Better && row.Verdict == judge.Worse {
			r.Warnf(judge.Serious, "%s is better overall, but worse at %s", r.Challenger.Name, row.Label())
		}
	}
}

// choose keeps the reference unless the challenger beat it, or it does not work. One that
// has stopped working still keeps its place against a challenger that read worse.
func (r *Result) choose(h history) *Named {
	p := r.Problem
	own := h.of(p.Reference())
	reference := p.useful(own)
	var challenger history
	if r.Challenger != nil && !r.Fidelity.Fails() {
		challenger = p.useful(h.at(schema.StageFinal).of(r.Challenger.Setup))
	}
	switch {
	case r.Obstacle != "", r.ReferenceFault != "", len(challenger) == 0 && len(reference) == 0:
		return nil
	case len(challenger) == 0:
		return &r.Reference
	case len(reference) == 0 || r.Verdict == judge.Better:
		return r.Challenger
	case own.keepsFailing() && r.Verdict != judge.Worse && p.meanGain(challenger) >= p.meanGain(reference):
		return r.Challenger
	}
	return &r.Reference
}

func (p Problem) meanGain(h history) float64 { return stat.Mean(p.gains(h), nil) }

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
	own := h.of(setup)
	if served := own.served(); len(served) > 0 {
		own = served
	}
	if len(own) == 0 {
		return n
	}
	newest := own[len(own)-1].Rows[0]
	command := newest.LaunchCmd
	// A resumed tuning may have been given another command, which this setup has not served under.
	if p.Start != "" && gjson.Get(newest.Spec, "recorded.start").String() == launchcmd.Trim(p.Start) {
		command = strings.NewReplacer(fills...).Replace(p.Start)
	}
	n.Name = newest.Name
	n.Command = launchcmd.Pasteable(secret.Redact(command))
	return n
}

// renamed keeps a doubt in its parts, so that a report can join it with the same doubt from the runs.
func renamed(doubt judge.Doubt, names *strings.Replacer) judge.Doubt {
	result := judge.Doubt{Rank: doubt.Rank, Text: names.Replace(doubt.Text)}
	for _, place := range doubt.Places {
		place.Side = names.Replace(place.Side)
		result.Places = append(result.Places, place)
	}
	return result
}
