package judging

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/text/lazy"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// A pickedSetup is the runs of one name and setup, of which somebody picked at least one.
type pickedSetup struct {
	named schema.Selection  // all that the name selects
	runs  [][]schema.Result // oldest first
}

func (p pickedSetup) head() *schema.Result { return &p.runs[0][0] }

func (p pickedSetup) has(runID string) bool {
	return slices.ContainsFunc(p.runs, func(run []schema.Result) bool { return run[0].RunID == runID })
}

// RefsOfPicked returns a REF for each side that some runs stand for, the oldest side first. Runs of one name
// and setup are one side, with their other launches. So are the loads of one setup that each have their own name.
func RefsOfPicked(ctx context.Context, reader warehouse.Reader, picked [][]schema.Result) ([]string, error) {
	setups, err := setupsOfPicked(ctx, reader, picked)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(setups, func(a, b pickedSetup) int { return schema.CompareResults(a.head(), b.head()) })
	var refs []string
	for _, setup := range setups {
		ref := setup.ref(setups)
		if loads := setup.wholeSweep(setups); loads != nil {
			ref = refOfRuns(loads)
		}
		if !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs, nil
}

func setupsOfPicked(ctx context.Context, reader warehouse.Reader, picked [][]schema.Result) ([]pickedSetup, error) {
	var setups []pickedSetup
	byName := map[string]schema.Selection{}
	for _, run := range picked {
		name, id := run[0].Name, run[0].RunID
		if slices.ContainsFunc(setups, func(s pickedSetup) bool { return s.has(id) }) {
			continue
		}
		named, isRead := byName[name]
		if !isRead && name != "" {
			var err error
			named, err = reader.Select(ctx, name)
			if err != nil {
				return nil, err
			}
			byName[name] = named
		}
		setups = append(setups, pickedSetup{named, launchesOf(run, named)})
	}
	return setups, nil
}

// launchesOf returns the selected runs that have a run's name and setup, or else that run alone.
func launchesOf(run []schema.Result, among schema.Selection) [][]schema.Result {
	runs := judge.Runs(among.Rows)
	at := slices.IndexFunc(runs, func(other []schema.Result) bool { return other[0].RunID == run[0].RunID })
	if at < 0 {
		return [][]schema.Result{run}
	}
	head := &runs[at][0]
	return slices.DeleteFunc(runs, func(other []schema.Result) bool {
		return other[0].Name != head.Name || other[0].SetupID != head.SetupID
	})
}

// ref is the name, where that stands for this setup and for no other side.
func (p pickedSetup) ref(all []pickedSetup) string {
	head := p.head()
	isRival := func(other pickedSetup) bool { return other.head().Name == head.Name && !other.has(head.RunID) }
	newest := p.runs[len(p.runs)-1][0].RunID
	if !slices.ContainsFunc(all, isRival) && judge.StandsFor(p.named, newest) {
		return head.Name
	}
	return refOfRuns(p.runs)
}

func refOfRuns(runs [][]schema.Result) string {
	var ids []string
	for _, run := range runs {
		ids = append(ids, run[0].RunID)
	}
	if len(ids) == 1 {
		return ids[0]
	}
	return "run_id=" + strings.Join(ids, "|")
}

// wholeSweep returns the picked runs of a setup's sweep, where each load has a name of its own. Otherwise it is nil.
func (p pickedSetup) wholeSweep(all []pickedSetup) [][]schema.Result {
	var runs [][]schema.Result
	for _, other := range all {
		if other.head().SetupID == p.head().SetupID && nameWithoutLoad(other.head()) == nameWithoutLoad(p.head()) {
			runs = append(runs, other.runs...)
		}
	}
	if len(runs) == len(p.runs) {
		return nil
	}
	return runs
}

var numberInName = lazy.MustCompile(`\d+(\.\d+)?`)

// nameWithoutLoad makes "tp8-c*" of "tp8-c64", for a row at a concurrency of 64. The rest
// must agree, since the names of imported runs may be all that tells two servers apart.
func nameWithoutLoad(row *schema.Result) string {
	for _, at := range slices.Backward(numberInName.FindAllStringIndex(row.Name, -1)) {
		number, _ := strconv.ParseFloat(row.Name[at[0]:at[1]], 64) // too large a one is no load
		if row.Concurrency != nil && number == float64(*row.Concurrency) || row.Rate != nil && number == *row.Rate {
			return row.Name[:at[0]] + "*" + row.Name[at[1]:]
		}
	}
	return row.Name
}

// Comparable returns the places of the sides that can be compared with the first of them, which is the first
// side that any can be compared with, and why each other cannot. Where no two can, it keeps them all.
func Comparable(
	ctx context.Context, reader warehouse.Reader, sides []schema.Selection, options judge.CompareOptions,
) (kept []int, reasons []error) {
	var unmatched []error // of the sides that were tried as the reference
	for reference := 0; len(sides) > 2 && reference < len(sides)-1; reference++ {
		kept, reasons = []int{reference}, nil
		for candidate := reference + 1; candidate < len(sides); candidate++ {
			pair := []schema.Selection{sides[reference], sides[candidate]}
			if _, err := CompareSides(ctx, reader, pair, options); err != nil {
				reasons = append(reasons, err)
			} else {
				kept = append(kept, candidate)
			}
		}
		if len(kept) > 1 {
			return kept, append(unmatched, reasons...)
		}
		unmatched = append(unmatched, reasons[0])
	}
	kept = make([]int, len(sides))
	for i := range kept {
		kept[i] = i
	}
	return kept, nil
}
