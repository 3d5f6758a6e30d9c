package judging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"perfdb/internal/app"
	"perfdb/internal/judge"
	"perfdb/internal/judge/aicr"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// A CheckRequest names runs and the limits that they must meet.
type CheckRequest struct {
	Ref       string
	Against   string // a baseline file, an aicr overlay or a REF; may be empty
	Rules     []schema.Rule
	Metrics   []schema.Metric // to limit, where Against is a REF
	SLO       []schema.Rule   // within which sweeps are read, in place of their own
	MaxAge    time.Duration
	MustCatch float64
	MaxShift  judge.ShiftLimit
	NodeGPUs  int // for an overlay; 0 takes it from the run
	Now       time.Time
}

// Check holds the newest run of each member of a REF against a gate. An error means that no check could be made.
func Check(ctx context.Context, runs warehouse.Reader, request CheckRequest) (*judge.Check, error) {
	source, err := parseAgainst(request.Against)
	if err != nil {
		return nil, err
	}
	if err := request.validate(source); err != nil {
		return nil, err
	}
	runs, err = forGate(runs)
	if err != nil {
		return nil, err
	}
	checked, err := selectPulled(ctx, runs, request.Ref)
	if err != nil {
		return nil, err
	}
	history := checked
	if source.isRef() && source.name != request.Ref {
		history, err = historyOf(ctx, source.name, unmatched{runs: runs, checkedNames: namesOf(checked), measured: true})
		if err != nil {
			return nil, err
		}
	}
	if request.readsSweeps(source) {
		checked, err = wholeSweeps(ctx, runs, checked)
	} else if source.isRef() && !history.Single {
		checked, err = withOtherLoads(ctx, runs, checked)
	}
	if err != nil {
		return nil, err
	}
	members, err := membersOf(ctx, runs, checked, request.Now)
	if err != nil {
		return nil, err
	}
	var unfinished map[string]string
	if !checked.Single && !checked.FromFiles {
		unfinished, err = unfinishedSweeps(ctx, runs, request.Ref, checked.Rows)
		if err != nil {
			return nil, err
		}
	}
	var checks []*judge.Check
	for _, member := range members {
		check, err := checkWithLastRound(member, func(member schema.Selection) (*judge.Check, error) {
			return request.check(ctx, runs, member, source, history, unfinished)
		})
		if err != nil {
			return nil, err
		}
		doubt := judge.GuessedNewest(&member.Newest()[0])
		if doubt != "" && (judge.ChosenByDate(checked) || request.MaxAge > 0) {
			check.Warnf(judge.Serious, "%s", doubt)
		}
		checks = append(checks, check)
	}
	return together(checks, checked), nil
}

// together joins the checks of a selection's members.
func together(checks []*judge.Check, checked schema.Selection) *judge.Check {
	check := judge.Together(checks)
	if total := len(checked.Runs()); len(checks) > 1 && total > len(checks) {
		check.Notes = append(check.Notes,
			fmt.Sprintf("%s selects %d runs; these are the newest of its %d members", checked.Ref, total, len(checks)))
	}
	return check
}

// checkWithLastRound lets no row pass on the mean of rows that may be of earlier nights.
func checkWithLastRound(member schema.Selection, check func(schema.Selection) (*judge.Check, error)) (*judge.Check, error) {
	verdict, err := check(member)
	last, mayBeNights := judge.LastRound(member)
	if err != nil || !mayBeNights {
		return verdict, err
	}
	if verdict.Passed || verdict.Undecided() {
		alone, err := check(last)
		if err != nil {
			return nil, err
		}
		if len(alone.Reasons()) > 0 {
			verdict = alone
		}
	}
	if !verdict.Passed || judge.IsLastRoundShort(member.Newest()) {
		verdict.Warnf(judge.Serious, "%s", judge.UndatedRepeats(&member.Newest()[0]))
	}
	return verdict, nil
}

func (r CheckRequest) validate(source against) error {
	switch {
	case r.Against == "" && len(r.Rules) == 0:
		return app.UsageErrorf("there is nothing to check; give --against a baseline file, an overlay or a REF, or --require a rule")
	case r.MaxShift.IsSet() && (r.Against == "" || source.overlay != nil):
		return app.UsageErrorf("--max-shift needs answers to hold the run's to; give --against a REF or a baseline file")
	case len(r.Metrics) > 0 && !source.isRef():
		return app.UsageErrorf("--metric chooses the limits of --against REF; a file or a rule names its own metrics")
	case r.NodeGPUs > 0 && source.overlay == nil:
		return app.UsageErrorf("--node-gpus scales the floor of an aicr overlay; give one to --against")
	case r.Ref == "":
		return app.UsageErrorf("the REF is empty")
	}
	return nil
}

// readsSweeps reports whether even a plain sweep is checked within an SLO.
func (r CheckRequest) readsSweeps(source against) bool {
	isWithin := func(rule schema.Rule) bool { return rule.Metric.WithinSLO() }
	return judge.AsksWithinSLO(r.Metrics, r.SLO) || slices.ContainsFunc(r.Rules, isWithin) ||
		source.baseline != nil && source.baseline.WithinSLO()
}

func (r CheckRequest) check(
	ctx context.Context, runs warehouse.Reader,
	member schema.Selection, source against, history schema.Selection, unfinished map[string]string,
) (*judge.Check, error) {
	rows := member.Newest()
	gate := judge.Gate{
		Against: source.name, Rules: r.Rules, Metrics: r.Metrics, SLO: r.SLO,
		MaxAge: r.MaxAge, MustCatch: r.MustCatch, MaxShift: r.MaxShift, Probes: new(judge.Probes), Now: r.Now,
	}
	var err error
	switch {
	case source.overlay != nil:
		gate.Baseline, err = source.overlay.Limits(rows, aicr.NodeOf(rows, r.NodeGPUs))
		if err != nil {
			gate.Problems = []string{err.Error()}
		}
	case source.baseline != nil:
		gate.Baseline = source.baseline
	case source.isRef() && history.Single && history.Rows[0].RunID == rows[0].RunID:
		return nil, fmt.Errorf("--against %s is the checked run itself; give the name of its series, %s", source.name, rows[0].Name)
	case source.isRef():
		gate.Baseline, err = BaselineOf(ctx, runs, history, judge.BaselineOptions{
			Metrics: r.Metrics, SLO: r.SLO, Checked: rows, MaxShift: r.MaxShift, Probes: gate.Probes,
		})
		gate.NoHistory = errors.Is(err, judge.ErrNoHistory)
		if other, ok := errors.AsType[judge.OtherSetupError](err); ok {
			gate.Problems = other.Problems
		} else if err != nil && !gate.NoHistory {
			return nil, err
		}
	}
	if problem := unfinished[rows[0].RunID]; problem != "" {
		gate.Problems = append(gate.Problems, problem)
	}
	check, readErr := withProbes(ctx, runs, gate.Probes, func() (*judge.Check, error) { return gate.Check(member), nil })
	if readErr != nil {
		return nil, readErr
	}
	if fresh, ok := errors.AsType[judge.NewSeriesError](err); ok {
		check.Warnf(judge.Serious, "%v", fresh)
	}
	isUnmet := check.Failed() > 0 || check.Fidelity.Fails()
	if source.baseline != nil && isUnmet && check.Acceptable && source.baseline.Ref == rows[0].Name {
		check.AcceptCommand, check.AgainstFile = judge.AcceptCommand(rows), true
	}
	if member.FromFiles {
		check.AcceptCommand = "" // a file cannot be tagged
	}
	return check, nil
}

// membersOf returns the runs to check, each at the end of its own series.
func membersOf(ctx context.Context, runs warehouse.Reader, checked schema.Selection, now time.Time) ([]schema.Selection, error) {
	if checked.FromFiles {
		return judge.FileMembers(checked, now), nil
	}
	members := judge.Members(checked, now)
	among, isNewest := strings.CutSuffix(checked.Ref, "~0")
	if among == "latest" {
		among, isNewest = "", true
	}
	if !isNewest || !checked.Single || !judge.Misdated(&checked.Rows[0], now) {
		return members, nil
	}
	// A date in the future must not keep tonight's run from being checked.
	const enough = 200
	recent, _, err := runs.List(ctx, among, warehouse.Page{Limit: enough})
	slices.Reverse(recent)
	if hidden := judge.Hidden(&checked.Rows[0], recent, now); hidden != nil {
		members = append(members, schema.Selection{Ref: checked.Ref, Rows: hidden})
	}
	return members, err
}

func namesOf(selection schema.Selection) []string {
	var names []string
	for i := range selection.Rows {
		names = append(names, selection.Rows[i].Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ValidateAgainst finds, before any load is sent, what would stop Check from
// checking a run of that name. It reports whether there are limits to check against.
func ValidateAgainst(ctx context.Context, runs warehouse.Reader, against, runName string) (hasLimits bool, err error) {
	source, err := parseAgainst(against)
	if err != nil {
		return false, err
	}
	runs, err = forGate(runs)
	if err != nil || !source.isRef() {
		return err == nil, err
	}
	if against == "latest" || strings.HasSuffix(against, "~0") {
		return false, fmt.Errorf("%s would be the new run itself; give the name of its series", against)
	}
	history, err := historyOf(ctx, against, unmatched{runs: runs, checkedNames: []string{runName}})
	return len(history.Rows) > 0, err
}
