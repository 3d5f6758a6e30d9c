package judge

import (
	"fmt"
	"slices"
	"time"

	setups "perfdb/internal/setup"
	"perfdb/schema"
)

// A Side is the runs of one setup that a REF stands for in a comparison.
type Side struct {
	Ref      string       `json:"ref"`      // the REF that selected it
	RunIDs   []string     `json:"run_ids"`  // its runs
	Launches int          `json:"launches"` // the most launches at any point
	Setup    schema.Setup `json:"setup"`    // its setup

	runs    []run
	points  []point
	answers []answer // of its sweeps, where they are read within an SLO
	// selected is the runs from before the side was narrowed to one setup.
	selected []run
	// hasExcluded is set where runs tagged baseline=exclude were left out.
	hasExcluded bool
	// lentRuns is set where another side was taken out of this one's runs.
	lentRuns bool
}

func (s *Side) newest() *schema.Result { return &s.runs[len(s.runs)-1][0] }

// Head returns a row of the side's newest run.
func (s *Side) Head() schema.Result { return *s.newest() }

// chooseSides keeps a run from being compared with itself, and then narrows
// each selection to one setup.
func chooseSides(selections []schema.Selection, gate bool, remarks *Remarks) ([]Side, error) {
	sides, err := newSides(selections, remarks)
	if err != nil {
		return nil, err
	}
	if err := separate(sides, selections, remarks); err != nil {
		return nil, err
	}
	recountAcross(sides)
	for _, side := range sides[1:] {
		if err := side.doubtDate(gate, remarks); err != nil {
			return nil, err
		}
	}
	chosen, err := chooseSetups(sides, gate, remarks)
	if err != nil {
		return nil, err
	}
	reference := &sides[0]
	if gate || reference.lentRuns {
		chosen[0] = reference.likeCandidates(chosen[0], chosen[1:], remarks)
	}
	var nights map[string]bool
	if reference.lentRuns {
		nights = earlierNights(reference.runs, chosen[0])
	}
	reference.narrow(chosen[0], nights, remarks)
	reference.dropBroken(true, remarks)
	reference.settle(remarks)
	for i := 1; i < len(sides); i++ {
		sides[i].narrow(chosen[i], nil, remarks)
		sides[i].dropBroken(false, remarks)
		sides[i].settle(remarks)
	}
	return sides, nil
}

func newSides(selections []schema.Selection, remarks *Remarks) ([]Side, error) {
	sides := make([]Side, len(selections))
	for i, selection := range selections {
		if slices.ContainsFunc(sides[:i], func(s Side) bool { return s.Ref == selection.Ref }) {
			return nil, fmt.Errorf("%s is named twice; for its last two runs, compare %[1]s~1 with %[1]s~0",
				selection.Ref)
		}
		sides[i] = Side{Ref: selection.Ref, runs: sortedRuns(selection)}
		if len(sides[i].runs) == 0 {
			return nil, fmt.Errorf("%s selects no runs", selection.Ref)
		}
		remarks.noteSuperseded(selection)
		sides[i].dropExcluded(remarks)
	}
	return sides, nil
}

// dropExcluded leaves out the runs tagged baseline=exclude, unless the side has no others.
func (s *Side) dropExcluded(remarks *Remarks) {
	excluded, counted := partition(s.runs, func(r run) bool { return r.steering() == tagExclude })
	if len(excluded) == 0 || len(counted) == 0 {
		return
	}
	s.runs, s.hasExcluded = counted, true
	remarks.notef("%s: left out %s tagged baseline=exclude: %s",
		s.Ref, count(len(excluded), "run"), some(idsOf(excluded)))
}

// recountAcross lets a run on one side correct the earlier runs of its name on another.
func recountAcross(sides []Side) {
	var places []*run
	for _, side := range sides {
		for i := range side.runs {
			places = append(places, &side.runs[i])
		}
	}
	slices.SortStableFunc(places, func(a, b *run) int { return compareRuns(*a, *b) })
	runs := make([][]schema.Result, len(places))
	for i, place := range places {
		runs[i] = *place
	}
	setups.Recount(runs)
	for i, place := range places {
		*place = runs[i]
	}
	for _, side := range sides {
		unified(side.runs)
	}
}

// separate leaves a run that two sides select with the one that names it alone, or else with the narrower.
func separate(sides []Side, selections []schema.Selection, remarks *Remarks) error {
	for i := range sides {
		for j := range sides {
			if i != j && selections[j].Single {
				if err := sides[i].giveUp(&sides[j], remarks); err != nil {
					return err
				}
			}
		}
	}
	for i := 1; i < len(sides); i++ {
		wider, narrower := &sides[0], &sides[i]
		if len(narrower.runs) > len(wider.runs) {
			wider, narrower = narrower, wider
		}
		if err := wider.giveUp(narrower, remarks); err != nil {
			return err
		}
	}
	return nil
}

// giveUp drops the runs that other has too.
func (s *Side) giveUp(other *Side, remarks *Remarks) error {
	taken := map[string]bool{}
	for _, r := range other.runs {
		taken[r.id()] = true
	}
	shared, own := partition(s.runs, func(r run) bool { return taken[r.id()] })
	if len(own) == 0 && s.hasExcluded {
		return fmt.Errorf("the runs of %s are on the side of %s (%s) or tagged baseline=exclude; "+
			"measure again, or name an excluded run by its id", s.Ref, other.Ref, some(idsOf(shared)))
	}
	if len(own) == 0 {
		return fmt.Errorf("%s has no run that %s does not have too (%s), and a run is never compared with itself; "+
			"measure again or name another", s.Ref, other.Ref, some(idsOf(shared)))
	}
	s.runs = own
	if len(shared) > 0 {
		s.lentRuns = true
		remarks.notef("%s: left out %s, which is on the side of %s", s.Ref, some(idsOf(shared)), other.Ref)
	}
	return nil
}

// doubtDate keeps a run that is dated in the future from hiding a candidate's real newest.
func (s *Side) doubtDate(gate bool, remarks *Remarks) error {
	if !Misdated(s.newest(), time.Time{}) {
		return nil
	}
	earlier := make([][]schema.Result, len(s.runs)-1)
	for i := range earlier {
		earlier[i] = s.runs[i]
	}
	hidden := Hidden(s.newest(), earlier, time.Time{})
	if hidden == nil {
		return nil
	}
	doubt := fmt.Sprintf("%s: run %s may be newer than %s, as %s",
		s.Ref, hidden[0].RunID, s.newest().RunID, misdatedText(s.newest()))
	if gate {
		return fmt.Errorf("%s; name the run to gate", doubt)
	}
	remarks.Warnf(Serious, "%s", doubt)
	return nil
}

// narrow keeps the runs of one setup, and those in also.
func (s *Side) narrow(setup run, also map[string]bool, remarks *Remarks) {
	s.Setup = setup[0].Setup
	s.selected = s.runs
	which := "the newest"
	if s.newest().SetupID != s.Setup.SetupID {
		which = "the one compared"
	}
	var others []run
	s.runs, others = partition(s.runs, func(r run) bool { return couldBe(r, setup) || also[r.id()] })
	if len(others) > 0 {
		remarks.notef("%s: left out %s with another setup than %s (%s)",
			s.Ref, count(len(others), "run"), which, differingKeys(s.Setup, others))
	}
	if pooled, _ := partition(s.runs, func(r run) bool { return !couldBe(r, setup) }); len(pooled) > 0 {
		remarks.notef("%s: took together %s of one config and speed, which differ in %s",
			s.Ref, count(len(s.runs), "run"), differingKeys(s.Setup, pooled))
	}
}

// settle takes the points of the runs that are left.
func (s *Side) settle(remarks *Remarks) {
	if cut, _ := partition(s.runs, interrupted); len(cut) > 0 {
		remarks.warnf("%s includes the finished points of an interrupted run: %s", s.Ref, some(idsOf(cut)))
	}
	s.RunIDs, s.points = idsOf(s.runs), pointsOf(s.runs...)
	for _, p := range s.points {
		s.Launches = max(s.Launches, p.launchCount())
	}
	remarks.warnOfUnknownFlags(s.Ref, &s.Setup, s.points)
}

func interrupted(r run) bool { return r[0].RunStatus == schema.RunInterrupted }
