package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/output/report"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

const (
	mostSides = 16
	mostTicks = 200
)

// compare takes REFs, of which the first is the reference. Ticked runs become REFs first,
// so that the page shows what the command does with those.
func (s *server) compare(r *http.Request, p *page) error {
	ctx := r.Context()
	f, err := s.newForm(r, p, "Compare")
	if err != nil {
		return err
	}
	ticked, err := s.refsOfTicks(r, p)
	f.Refs = append(f.Refs, ticked...)
	if err != nil || len(f.Refs) < 2 {
		return err
	}
	if len(f.Refs) > mostSides {
		return fmt.Errorf("that is %d sides, and the page compares at most %d; perfdb compare takes any number",
			len(f.Refs), mostSides)
	}
	options, flags, err := s.readOptions(r)
	if err != nil {
		return err
	}
	selections, err := report.Select(ctx, s.warehouse, f.Refs)
	if err != nil {
		return err
	}
	selections = report.NameSides(selections)
	kept, reasons := judging.Comparable(ctx, s.warehouse, selections, options.Compare)
	for _, reason := range reasons {
		p.notef("One side is left out: %s.", report.AdviseFields(reason.Error()))
	}
	document, err := report.New(ctx, s.warehouse, pick(selections, kept), options)
	if err != nil {
		return err
	}
	document.AdviseFields()
	compared := pick(f.Refs, kept)
	leftOut := view.Filter(f.Refs, func(ref string) bool { return !slices.Contains(compared, ref) })
	f.Refs = slices.Concat(compared, leftOut) // the first field is the reference
	rotated := p.URL.Query()
	rotated["ref"] = slices.Concat(compared[1:], compared[:1], leftOut)
	rotated.Del("run")
	f.Links = []link{{"Take the next as the reference", "/compare?" + rotated.Encode()}}
	p.show(document, slices.Concat([]string{"compare"}, compared, flags)...)
	return nil
}

func pick[T any](all []T, places []int) (picked []T) {
	for _, place := range places {
		picked = append(picked, all[place])
	}
	return picked
}

// tickedRuns returns those of the ticked runs that the warehouse has, oldest first, and the ids of the others.
func (s *server) tickedRuns(ctx context.Context, ids []string) (runs [][]schema.Result, gone []string, err error) {
	if len(ids) > mostTicks {
		return nil, nil, fmt.Errorf("that is %d runs, and at most %d can be ticked; a name stands for all its runs",
			len(ids), mostTicks)
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	if len(ids) == 0 {
		return nil, nil, nil
	}
	if at := slices.IndexFunc(ids, func(id string) bool { return !idPrefix.MatchString(id) }); at >= 0 {
		return nil, nil, fmt.Errorf("%q is not a run's id; the parameter ref takes names and filters", ids[at])
	}
	selection, err := s.warehouse.Select(ctx, "run_id="+strings.Join(ids, "|"))
	if err != nil && !errors.Is(err, warehouse.ErrNoMatch) {
		return nil, nil, err
	}
	runs = selection.Runs()
	gone = slices.DeleteFunc(ids, func(id string) bool {
		isIt := func(run []schema.Result) bool { return strings.HasPrefix(run[0].RunID, strings.ToLower(id)) }
		return slices.ContainsFunc(runs, isIt)
	})
	return runs, gone, nil
}

// refsOfTicks makes a side of each name and setup, with its other launches, the oldest first.
// Names that differ only in their load, as tp8-c4 and tp8-c64, are one side too. Where all the
// ticks are launches of one setup, each is a side.
func (s *server) refsOfTicks(r *http.Request, p *page) ([]string, error) {
	runs, gone, err := s.tickedRuns(r.Context(), words(r, "run"))
	if err != nil {
		return nil, err
	}
	for _, id := range gone {
		p.notef("Run %s is not in the warehouse, and is left out.", view.ShortID(id))
	}
	refs, err := judging.RefsOfPicked(r.Context(), s.warehouse, runs)
	if err != nil || len(refs) != 1 || len(runs) < 2 || len(words(r, "ref")) > 0 {
		return refs, err
	}
	if len(runs) > mostSides || !shareWorkload(runs) {
		p.notef("The ticked runs are all of one setup. Name another to compare it with.")
		return refs, nil
	}
	p.notef("The ticked runs are launches of one setup, so each is a side of its own.")
	refs = nil
	for _, run := range runs {
		refs = append(refs, run[0].RunID)
	}
	return refs, nil
}

// shareWorkload reports whether there is a workload that every run has.
func shareWorkload(runs [][]schema.Result) bool {
	return slices.ContainsFunc(judge.Profiles(runs[0]), func(point judge.Profile) bool {
		lacksIt := func(run []schema.Result) bool {
			return !slices.ContainsFunc(run, func(row schema.Result) bool { return row.WorkloadID == point.WorkloadID })
		}
		return !slices.ContainsFunc(runs, lacksIt)
	})
}

// goneTicks tells the table of runs which of its ticks, out of sight, are of runs that have been removed.
func (s *server) goneTicks(w http.ResponseWriter, r *http.Request) {
	var gone []string
	err := s.reading(r.Context(), func() (err error) {
		_, gone, err = s.tickedRuns(r.Context(), words(r, "run"))
		return err
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(append([]string{}, gone...)) // the reader has left
}

// Sides returns the REFs for the fields of a comparison, of which there are at least two.
func (f *form) Sides() []string {
	return append(slices.Clone(f.Refs), make([]string, max(2-len(f.Refs), 0))...)
}
