package importing

import (
	"cmp"
	"path"
	"slices"
	"time"

	"perfdb/internal/judge"
	"perfdb/internal/setup"
	"perfdb/schema"
)

// This file decides which run keeps a row that several have, as where two machines
// imported a growing file at different lengths. Every warehouse decides the same.

// A piece is some rows of a run that gives way, with the run that holds them from now on.
type piece struct {
	rows  []schema.Result
	owner []schema.Result // another run or, if isNew, the rows as a run of their own
	isNew bool
}

// A division is a run that gives way, in the order of its rows.
type division struct {
	run    []schema.Result
	pieces []piece
}

// divide gives each row to one of the runs that have it, and returns the runs that lose any.
func divide(runs [][]schema.Result) []division {
	runs = slices.SortedFunc(slices.Values(runs), byClaim)
	owners := map[string][]claim{} // by source row
	var divisions []division
	for _, run := range runs {
		pieces := piecesOf(run, owners)
		if len(pieces) > 1 || !pieces[0].isNew {
			divisions = append(divisions, division{run, pieces})
		}
		for i := range pieces {
			p := &pieces[i]
			if !p.isNew {
				continue
			}
			p.owner = run
			if len(pieces) > 1 {
				p.owner = slices.Clone(p.rows)
				setID(partID(p.rows), p.owner)
			}
			for _, row := range p.rows {
				owners[row.SourceRow] = append(owners[row.SourceRow], claim{run, p.owner})
			}
		}
	}
	return divisions
}

// A claim is the run that holds a row, with the run that it was cut from, or else itself.
type claim struct{ whole, owner []schema.Result }

func piecesOf(run []schema.Result, owners map[string][]claim) []piece {
	overlapping := map[string]bool{}
	overlapsRun := func(c claim) bool {
		runID := c.whole[0].RunID
		if _, known := overlapping[runID]; !known {
			overlapping[runID] = overlap(run, c.whole)
		}
		return overlapping[runID]
	}
	var pieces []piece
	lastOwner := ""
	for i, row := range run {
		next := piece{isNew: true}
		ownerID := run[0].RunID
		if at := slices.IndexFunc(owners[row.SourceRow], overlapsRun); at >= 0 {
			next = piece{owner: owners[row.SourceRow][at].owner}
			ownerID = next.owner[0].RunID
		}
		if ownerID != lastOwner {
			pieces = append(pieces, next)
			lastOwner = ownerID
		}
		last := &pieces[len(pieces)-1]
		last.rows = run[i-len(last.rows) : i+1]
	}
	return pieces
}

// byClaim puts first the runs of one round, of which the longer is the same run grown.
// Of those that may hold several nights the shorter goes first, since it knows better which night a row is of.
func byClaim(a, b []schema.Result) int {
	rank := func(run []schema.Result) int {
		if mayBeNights(run) {
			return len(run)
		}
		return -len(run)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a[0].RunID, b[0].RunID))
}

// mayBeNights is false of rows that go through several loads once, with as many repeats of each.
func mayBeNights(run []schema.Result) bool {
	if isDatedByFile(&run[0]) || len(run) == 1 {
		return false
	}
	seen := map[string]bool{}
	for i := range run {
		load := run[i].WorkloadID
		if seen[load] && run[i-1].WorkloadID != load {
			return true
		}
		seen[load] = true
	}
	return len(seen) == 1 || judge.IsLastRoundShort(run)
}

func isDatedByFile(row *schema.Result) bool { return row.Origins["started_at"] == "" }

// overlap reports whether two runs are parts of one input. Without a date, equal figures may be chance.
func overlap(a, b []schema.Result) bool {
	if !endsIn(a, b) && !endsIn(b, a) || areTwins(a, b) || mayAgreeByChance(a, b) {
		return false
	}
	if isDatedByFile(&a[0]) && isDatedByFile(&b[0]) {
		return true
	}
	if len(a) > len(b) {
		a, b = b, a
	}
	// A later night that was cut short is not the beginning of a whole one.
	isWholeFile := a[0].RunID == a[len(a)-1].SourceRow
	hasShrunk := isWholeFile && len(a) < len(b) && !mayBeNights(b) && a[0].StartedAt.After(b[0].StartedAt.Add(time.Hour))
	return path.Base(a[0].SourcePath) == path.Base(b[0].SourcePath) && !hasShrunk
}

// A table's rows are too few to show that runs of different servers are copies, below this.
const leastSharedRows = 3

// mayAgreeByChance reports whether two runs are said to be of different servers, and share little.
func mayAgreeByChance(a, b []schema.Result) bool {
	areOfOthers := slices.ContainsFunc(setup.Changes(&a[0], &b[0]), func(c setup.Change) bool {
		column := c.Key.Column.Name
		isOfServer := slices.Contains([]string{"gpu", "gpu_count", "model", "quantization", "engine"}, column)
		return isOfServer && c.From != "" && c.To != "" && !setup.Agree(column, c.From, c.To)
	})
	if !areOfOthers || a[0].Source != "table" {
		return false
	}
	shared := 0
	for _, row := range a {
		if shared < leastSharedRows && isMeasured(row) && holds(b, row) {
			shared++
		}
	}
	return shared < leastSharedRows
}

// endsIn reports whether a lies within b, or leads into it.
func endsIn(a, b []schema.Result) bool {
	return holds(b, a[len(a)-1]) && (holds(b, a[0]) || holds(a, b[0]))
}

func holds(run []schema.Result, row schema.Result) bool {
	return slices.ContainsFunc(run, func(own schema.Result) bool { return own.SourceRow == row.SourceRow })
}

func partID(rows []schema.Result) string { return setup.ImportedPartID(&rows[0], &rows[len(rows)-1]) }

// areTwins reports whether the same rows have two ids by the user's wish, as after --keep-both.
func areTwins(a, b []schema.Result) bool {
	id := partID(a)
	return id == partID(b) && len(a) == len(b) && id != a[0].RunID && id != b[0].RunID
}

// dates returns the earlier date that each piece's owner needs for the pieces to
// stay in order. A copy makes a file newer, so only a guess is ever moved.
func (d division) dates() map[string]time.Time {
	dates := map[string]time.Time{}
	next := d.pieces[len(d.pieces)-1].owner[0].StartedAt
	for _, p := range slices.Backward(d.pieces[:len(d.pieces)-1]) {
		head := &p.owner[0]
		if head.DateIsGuessed() && !head.StartedAt.Before(next) {
			next = next.Add(-time.Microsecond)
			dates[head.RunID] = next
		} else {
			next = head.StartedAt
		}
	}
	return dates
}
