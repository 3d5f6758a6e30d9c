package judge

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"perfdb/schema"
)

// A lawCount is what the gate did over many teams' histories.
type lawCount struct {
	missed     rate // of the runs that must fail
	alarms     rate // of the healthy nights
	nextAlarms rate // of the healthy nights that follow a false alarm
	stuck      rate // of the false alarms: the next five healthy nights failed too
}

func stepsByRun(rows []schema.Result) map[string]*Step {
	steps := map[string]*Step{}
	for _, trail := range Walk(rows, nil) {
		for i := range trail.Steps {
			steps[trail.Steps[i].Rows[0].RunID] = &trail.Steps[i]
		}
	}
	return steps
}

// verdicts returns each run's step as it was on its own night, and as it is in the end.
func (t *team) verdicts() (then, final map[string]*Step) {
	final = stepsByRun(t.rowsBy(2 * teamNights))
	late := t.runs[len(t.runs)-1]
	if late.arrives == late.night {
		return final, final
	}
	then = stepsByRun(t.rowsBy(0))
	for _, r := range t.runs {
		if r.night >= late.arrives {
			then[r.rows[0].RunID] = final[r.rows[0].RunID]
		}
	}
	return then, final
}

func (c *lawCount) add(t *testing.T, team *team, steps map[string]*Step) {
	healthy := map[string][]bool{}
	for _, r := range team.runs {
		step := steps[r.rows[0].RunID]
		switch r.expect {
		case mustFail:
			c.missed.add(!step.State.Fails())
			if !step.State.Fails() {
				t.Errorf("run %s is %s:\n%s", r.rows[0].RunID, step.State, team.story(steps))
			}
		case shouldPass:
			healthy[r.machine.gpu] = append(healthy[r.machine.gpu], step.State.Fails())
		}
	}
	for _, failed := range healthy {
		for i := range failed {
			c.alarms.add(failed[i])
			if failed[i] && i+1 < len(failed) {
				c.nextAlarms.add(failed[i+1])
			}
			if failed[i] && i+5 < len(failed) && (i == 0 || !failed[i-1]) {
				c.stuck.add(!slices.Contains(failed[i:i+6], false))
			}
		}
	}
}

// wantFailuresToChangeNothing walks again without the runs that failed.
func wantFailuresToChangeNothing(t *testing.T, team *team, steps map[string]*Step) {
	rows := slices.DeleteFunc(team.rowsBy(2*teamNights), func(row schema.Result) bool { return steps[row.RunID].State.Fails() })
	for id, step := range stepsByRun(rows) {
		same := slices.EqualFunc(step.Limits(), steps[id].Limits(), func(a, b Limit) bool {
			return a.WorkloadID == b.WorkloadID && a.Value() == b.Value()
		})
		if !same || step.State != steps[id].State {
			t.Fatalf("run %s is held to other limits without the runs that failed:\n%s", id, team.story(steps))
		}
	}
}

// wantCommandsToAgree holds check and status to the walk, at one run.
func wantCommandsToAgree(t *testing.T, team *team, steps map[string]*Step) {
	all := schema.Selection{Ref: "nightly", Rows: team.rowsBy(2 * teamNights)}
	checked := team.runs[team.random.IntN(len(team.runs))].rows
	step := steps[checked[0].RunID]
	baseline, err := NewBaseline(all, BaselineOptions{Checked: checked})
	check := Gate{Baseline: baseline, NoHistory: err != nil}.Check(schema.Selection{Rows: checked})
	if check.Passed != (step.State == StateOK) || check.Undecided() != (step.State == StateNew) {
		t.Fatalf("run %s is %s, and its check says %v, %v:\n%s", check.RunID, step.State, check.Reasons(), err, team.story(steps))
	}
	for _, status := range Statuses(all.Rows, StatusOptions{}) {
		if status.State != steps[status.RunID].State {
			t.Fatalf("run %s is %s in its status:\n%s", status.RunID, status.State, team.story(steps))
		}
	}
}

// Each history has 30 nights, and a model that knows the truth says which runs must fail. In 10,000,
// the healthy night after a false alarm failed 10.4% of the time, and all of the next five 0.2%.
// A false alarm changes no limit, but most come from young limits that are tight by chance.
func TestRateOfBreachesOfTheLawOfTheGate(t *testing.T) {
	l := newLab(t)
	var count lawCount
	isDrill := os.Getenv("PERFDB_DRILLS") != ""
	histories := 1_000
	if isDrill {
		histories = 10_000
	}
	for seed := range histories {
		team := newTeam(seed)
		then, final := team.verdicts()
		count.add(t, team, then)
		wantFailuresToChangeNothing(t, team, final)
		if seed%10 == 0 {
			wantCommandsToAgree(t, team, final)
		}
		if count.missed.hits > 2 {
			t.FailNow()
		}
	}
	l.want("a drop of a third, a crash or a lost point passes", count.missed, 0, 0)
	l.want("a healthy night fails", count.alarms, 0, 1.5)
	if !isDrill { // there are too few false alarms to say what follows one
		return
	}
	// A false alarm changes no limit, as shown above, but it tends to come from one that is tight by chance.
	l.want("the healthy night after a false alarm fails", count.nextAlarms, 0, 12.5)
	l.want("the five healthy nights after a false alarm all fail", count.stuck, 0, 1)
}

// The gate starts from an assumed noise, and learns a higher one only from the runs that pass.
// One limit on throughput, with no run accepted, had these false alarms:
//
//	noise             1%    4%    8%    14%
//	first 20 nights   0.8%  1.2%  7.2%  17%
//	the next 100      0.9%  1.2%  2.5%  5.1%
func TestRateOfFalseAlarmsOverAYear(t *testing.T) {
	for cv, most := range map[float64][2]float64{0.01: {1.5, 1.5}, 0.04: {3, 2}, 0.08: {12, 6}, 0.14: {25, 12}} {
		t.Run(fmt.Sprint("cv=", cv), func(t *testing.T) {
			l := newLab(t)
			var young, old rate
			for range trials(150) {
				for i, step := range Walk(l.launch(setup{cv: cv}, 120).Rows, onlyThroughput)[0].Steps {
					if i < 20 {
						young.add(step.State.Fails())
					} else {
						old.add(step.State.Fails())
					}
				}
			}
			l.want("in the first 20 nights", young, 0, most[0])
			l.want("in the next 100", old, 0, most[1])
		})
	}
}

func TestRateOfFindingTheSlowestDrift(t *testing.T) {
	l := newLab(t)
	var failed rate
	for range trials(50) {
		var rows []schema.Result
		for night := range 365 {
			rows = append(rows, l.launch(setup{cv: 0.02, change: -0.15 * float64(night) / 365}, 1).Rows...)
		}
		steps := Walk(rows, onlyThroughput)[0].Steps
		failed.add(steps[len(steps)-1].State.Fails())
	}
	l.want("the last night of a year that loses 15% fails", failed, 90, 100)
}
