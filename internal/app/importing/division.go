package importing

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/internal/setup"
	"perfdb/internal/text/shell"
	"perfdb/internal/text/spelling"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// This file hands a run's rows, and what was said of it, to the runs that hold them from now on.

func (d division) successor() []schema.Result { return d.pieces[len(d.pieces)-1].owner }

func (d division) carryOut(warehouse *store.Warehouse) (notes []string, err error) {
	notes = []string{d.describe()}
	for i, p := range d.pieces {
		var withheld []setup.Change
		if p.isNew {
			err = p.store(warehouse)
		} else {
			withheld, err = p.bequeath(warehouse, i == len(d.pieces)-1)
		}
		if err != nil {
			return nil, err
		}
		if len(withheld) > 0 {
			notes = append(notes, p.describeWithheld(withheld))
		}
	}
	if err := d.redate(warehouse); err != nil {
		return nil, err
	}
	return notes, warehouse.Supersede(d.run[0].RunID, d.successor()[0].RunID)
}

func (p piece) store(warehouse *store.Warehouse) error {
	if runID := p.owner[0].RunID; warehouse.IsSuperseded(runID) {
		return warehouse.Reinstate(runID)
	}
	has := map[position]bool{}
	for _, row := range p.rows {
		has[position{row.Point, row.Repeat}] = true
	}
	bundle := schema.Bundle{Results: p.owner}
	err := warehouse.ScanRequests(p.rows[0].RunID, func(requests ...schema.Request) error {
		for _, request := range requests {
			if has[position{request.Point, request.Repeat}] {
				bundle.Requests = append(bundle.Requests, request)
			}
		}
		return nil
	})
	if err == nil {
		_, err = warehouse.Put(bundle)
	}
	return err
}

func (d division) redate(warehouse *store.Warehouse) error {
	dates := d.dates()
	sources := map[string]time.Time{}
	for runID := range dates {
		if warehouse.StateOf(runID) == store.Stored {
			sources[runID] = time.Time{}
		}
	}
	if len(sources) == 0 {
		return nil
	}
	return warehouse.Fill(sources, func(row *schema.Result) { row.StartedAt = dates[row.RunID] })
}

// A labelled is the first row of a stored run, with the keys that were changed after its import.
type labelled struct {
	*schema.Result
	corrected []string
}

func readLabelled(warehouse *store.Warehouse, runID string) (labelled, error) {
	rows, err := warehouse.Results(runID)
	if err != nil {
		return labelled{}, err
	}
	return labelled{&rows[0], warehouse.PastOf(runID).Labels}, nil
}

func (l labelled) hasCorrected(c setup.Change) bool {
	return slices.Contains(l.corrected, c.Key.String())
}

// overrules reports whether a run's value counts for more than another's: a correction
// does unless a later one says otherwise, and so does a name that somebody gave.
func (l labelled) overrules(other labelled, c setup.Change) bool {
	if other.hasCorrected(c) {
		return l.hasCorrected(c) && l.UpdatedAt.After(other.UpdatedAt)
	}
	return l.hasCorrected(c) || isName(c) && isNamedByFile(other.Result) && !isNamedByFile(l.Result)
}

func isNamedByFile(row *schema.Result) bool {
	file := strings.TrimSuffix(path.Base(row.SourcePath), ".gz")
	stem := strings.TrimSuffix(file, path.Ext(file))
	undated := spelling.WithoutDate(file)
	if undated == "" {
		undated = spelling.WithoutDate(path.Base(path.Dir(row.SourcePath)))
	}
	return slices.ContainsFunc(strings.Split(row.Name, "/"), func(part string) bool {
		return part == file || part == stem || part == undated
	})
}

// bequeath gives a piece's owner what was said of the run that gives way, and returns what it does not take.
// The flags of an import are taken to describe only its last piece, which is its own night.
func (p piece) bequeath(warehouse *store.Warehouse, isLast bool) (withheld []setup.Change, err error) {
	old, oldErr := readLabelled(warehouse, p.rows[0].RunID)
	heir, heirErr := readLabelled(warehouse, p.owner[0].RunID)
	if err := errors.Join(oldErr, heirErr); err != nil {
		return nil, err
	}
	gaps, differing := setup.Gaps(heir.Result, &schema.Result{}, old.Result)
	var taken []setup.Change
	for i, change := range slices.Concat(gaps, differing) {
		isGap := i < len(gaps)
		switch {
		case isOfPoint(change) || slices.Contains([]string{"started_at", "source_path"}, change.Key.Column.Name):
		case judge.Accepts(change.Key, change.To) && len(p.owner) > len(p.rows): // nobody has seen the other rows
			withheld = append(withheld, change)
		case old.overrules(heir, change):
			taken = append(taken, change)
		case heir.hasCorrected(change) || !isLast:
		case isGap:
			taken = append(taken, change)
		case !isName(change) || !isNamedByFile(old.Result):
			withheld = append(withheld, change)
		}
	}
	if len(taken) == 0 {
		return withheld, nil
	}
	sources := map[string]time.Time{heir.RunID: {}}
	if slices.ContainsFunc(taken, old.hasCorrected) {
		sources[heir.RunID] = old.UpdatedAt
	}
	return withheld, warehouse.Fill(sources, func(row *schema.Result) { setup.Copy(row, old.Result, taken) })
}

func (p piece) describeWithheld(withheld []setup.Change) string {
	var labels []string
	for _, change := range withheld {
		labels = append(labels, shell.Quote(change.Key.String()+"="+change.To))
	}
	return fmt.Sprintf("run %s lacks some of your earlier tags and corrections; to add them: perfdb tag %[1]s %s",
		view.ShortID(p.owner[0].RunID), strings.Join(labels, " "))
}

func (d division) describe() string {
	head := &d.run[0]
	where := "run " + view.ShortID(d.successor()[0].RunID)
	if len(d.pieces) > 1 {
		where = view.Count(len(d.pieces), "shorter run")
	}
	return fmt.Sprintf("run %s (%s) was imported from %s at another length; its rows now count once, in %s, and it is in the trash",
		view.ShortID(head.RunID), head.Name, head.SourcePath, where)
}
