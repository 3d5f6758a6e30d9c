package judging

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/text/few"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// This file finds the setups that a sweep planned and never reached. They leave
// no row, so an earlier night's run would otherwise pass in their place.

// A sweep is the runs of one `run --sweep`, each by its first row, newest first.
type sweep struct {
	id     string
	name   string // as "seqs", of "seqs/n=256"
	heads  []*schema.Result
	labels []string // of the setups that have a run
}

func mayBeOfSweep(row schema.Result) bool { return strings.Contains(row.Spec, `"sweep_id"`) }

// sweepsOf groups runs, which are newest first. The launches of tune and bisect follow no fixed plan.
func sweepsOf(heads []*schema.Result) []*sweep {
	var sweeps []*sweep
	byID := map[string]*sweep{}
	for _, head := range heads {
		if !mayBeOfSweep(*head) {
			continue
		}
		recorded := specOf(head).Recorded
		if recorded.SweepID == "" || recorded.Study != nil {
			continue
		}
		s := byID[recorded.SweepID]
		if s == nil {
			s = &sweep{id: recorded.SweepID, name: strings.TrimSuffix(head.Name, "/"+recorded.Variant)}
			byID[s.id] = s
			sweeps = append(sweeps, s)
		}
		s.heads = append(s.heads, head)
		s.labels = append(s.labels, recorded.Variant)
	}
	return sweeps
}

// newestCounted is nil for a sweep whose runs are all excluded.
func (s *sweep) newestCounted() *schema.Result {
	return newestOf(s.heads, func(*schema.Result) bool { return true })
}

func newestOf(heads []*schema.Result, wanted func(*schema.Result) bool) *schema.Result {
	at := slices.IndexFunc(heads, func(head *schema.Result) bool { return wanted(head) && !judge.IsExcluded(head) })
	if at < 0 {
		return nil
	}
	return heads[at]
}

// ranLike reports whether a run has the engine, model and GPU of one of the sweep's.
// The number of GPUs is often what is swept.
func (s *sweep) ranLike(row *schema.Result) bool {
	return slices.ContainsFunc(s.heads, func(head *schema.Result) bool { return judge.SameMachine(head, row) })
}

func (s *sweep) missing() []string {
	planned := specOf(s.heads[0]).variants()
	return slices.DeleteFunc(planned, func(label string) bool { return slices.Contains(s.labels, label) })
}

func (s *sweep) describe(missing []string) string {
	return fmt.Sprintf("the newest sweep of %s planned %s, which it did not measure; "+
		"finish it with perfdb run --resume %s --start …, or sweep again",
		s.name, few.Joined(missing, 3, "; "), s.heads[0].RunID)
}

// currentSweeps leaves out those that a later one has followed, whatever setups that one planned.
func currentSweeps(sweeps []*sweep) []*sweep {
	var current []*sweep
	byName := map[string][]*sweep{}
	for _, s := range sweeps {
		follows := func(later *sweep) bool { return slices.ContainsFunc(s.heads, later.ranLike) }
		if s.newestCounted() != nil && !slices.ContainsFunc(byName[s.name], follows) {
			current = append(current, s)
			byName[s.name] = append(byName[s.name], s)
		}
	}
	return current
}

// unfinishedSweeps says, by run id, why runs of a REF cannot stand for their series. A missing
// setup counts against its own last run or, where it never had one, against the sweep's newest.
func unfinishedSweeps(
	ctx context.Context, runs warehouse.Reader, ref string, selected []schema.Result,
) (map[string]string, error) {
	heads, err := withOtherSweeps(ctx, runs, ref, selected)
	if err != nil {
		return nil, err
	}
	problems := map[string]string{}
	for _, s := range currentSweeps(sweepsOf(heads)) {
		newest := s.newestCounted()
		var neverRun []string
		for _, label := range s.missing() {
			name := s.name + "/" + label
			last := newestOf(heads, func(head *schema.Result) bool { return head.Name == name && s.ranLike(head) })
			if last == nil {
				neverRun = append(neverRun, label)
			} else if last.StartedAt.Before(s.heads[len(s.heads)-1].StartedAt) {
				problems[last.RunID] = s.describe([]string{label})
			}
		}
		if len(neverRun) > 0 && ref != newest.Name {
			problems[newest.RunID] = s.describe(neverRun)
		}
	}
	return problems, nil
}

// gapInNewest describes what the sweep of a selection's newest run lacks, or is "".
func gapInNewest(ctx context.Context, runs warehouse.Reader, selection schema.Selection) (string, error) {
	if selection.FromFiles {
		return "", nil
	}
	heads, err := withOtherSweeps(ctx, runs, selection.Ref, selection.Newest())
	id := membershipOf(selection.Newest()).SweepID
	for _, s := range sweepsOf(heads) {
		if s.id == id && len(s.missing()) > 0 {
			return s.describe(s.missing()), nil
		}
	}
	return "", err
}

// withOtherSweeps returns the first row of each selected run and of each run of a sweep,
// newest first, since a REF may select only some of a sweep's setups.
func withOtherSweeps(
	ctx context.Context, runs warehouse.Reader, ref string, selected []schema.Result,
) ([]*schema.Result, error) {
	if !slices.ContainsFunc(selected, mayBeOfSweep) {
		return nil, nil
	}
	var others []schema.Result
	if ref != "" {
		var err error
		others, err = runs.Skim(ctx, "spec=*sweep_id*", "name", "tags", "spec")
		if err != nil {
			return nil, err
		}
	}
	var heads []*schema.Result
	for _, rows := range slices.Concat(schema.SplitRuns(selected), schema.SplitRuns(others)) {
		heads = append(heads, &rows[0])
	}
	slices.SortFunc(heads, func(a, b *schema.Result) int { return schema.CompareResults(b, a) })
	return slices.CompactFunc(heads, func(a, b *schema.Result) bool { return a.RunID == b.RunID }), nil
}
