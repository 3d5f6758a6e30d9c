package store

import (
	"cmp"
	"time"
)

// An Extent says how much of a run a file holds. Only a run that perfdb measured
// can be copied before its end, so the results of other tools have the zero Extent.
type Extent struct {
	Rows     int64
	Complete bool // the run was not interrupted
}

// Compare orders extents from the partial to the whole.
func (e Extent) Compare(other Extent) int {
	return cmp.Or(cmp.Compare(e.Rows, other.Rows), compareBools(e.Complete, other.Complete))
}

// A Version is one state of a run's file. Only a results file has more than a Sum and an Extent.
type Version struct {
	Extent    Extent
	UpdatedAt time.Time
	Removed   bool
	Sum       string
	// Requests counts those that its points report as completed or failed.
	Requests int64
	// Probed says that its results sum up a fidelity probe.
	Probed bool
	// Original is set in a reissue, which ranks as the version that it repeats.
	Original Original
}

// An Original names the version that a reissue repeats.
type Original struct {
	UpdatedAt time.Time `json:"updated_at"`
	Sum       string    `json:"md5"`
}

// Compare is the one order of versions, alike on every machine. The fuller one is
// the higher whatever their times, since a change to a partial copy was made in
// ignorance of the other points.
func (v Version) Compare(other Version) int {
	return cmp.Or(v.Extent.Compare(other.Extent), v.original().CompareTimes(other.original()))
}

// CompareTimes orders by time, then a removal above what it removed, then
// arbitrarily. Perfdb 0.1.0 knows no other order.
func (v Version) CompareTimes(other Version) int {
	return cmp.Or(
		v.UpdatedAt.Compare(other.UpdatedAt), compareBools(v.Removed, other.Removed), cmp.Compare(v.Sum, other.Sum))
}

func (v Version) original() Version {
	if v.Original.Sum != "" {
		v.UpdatedAt = v.Original.UpdatedAt
		v.Sum = v.Original.Sum
	}
	return v
}

// IsImport reports whether the run is as it was imported. That version has no
// time, whatever its updated_at, so that importing a file again can undo no
// correction or removal.
func (v Version) IsImport() bool { return v.original().UpdatedAt.IsZero() }

// Replaces reports whether a version from elsewhere takes the place of the one here.
// Of two imports of the same points it does, since the team has been using it.
func (v Version) Replaces(here Version) bool {
	order := v.Compare(here)
	return order > 0 || order < 0 && here.IsImport() && v.Extent == here.Extent
}

func compareBools(a, b bool) int {
	rank := map[bool]int{true: 1}
	return rank[a] - rank[b]
}
