package remote

import (
	"cmp"
	"slices"

	"perfdb/internal/warehouse/store"
)

// An object is what a listing says of one.
type object struct {
	sum  string // "" if the bucket does not say, and under some kinds of encryption no MD5
	size int64
}

// A run is what the bucket holds of one.
type run struct {
	id string
	// versions have only what their names say, until a ranker has completed them.
	versions []store.Version
	sizes    map[string]int64    // of the versions, by key
	sums     map[string][]string // by table; copies of one run may differ in their bytes
	objects  map[string]object   // by folder
}

func newRun(runID string) *run {
	return &run{id: runID, sizes: map[string]int64{}, sums: map[string][]string{}, objects: map[string]object{}}
}

func (r *run) log(version store.Version, size int64) {
	r.versions = append(r.versions, version)
	r.sizes[versionKey(r.id, version)] = size
}

// highest is the version that counts, in its last issue.
func (r *run) highest() store.Version {
	return slices.MaxFunc(r.versions, func(a, b store.Version) int { return cmp.Or(a.Compare(b), a.CompareTimes(b)) })
}

// latest is the version that perfdb 0.1.0 pulls, and that the table folders follow.
func (r *run) latest() store.Version { return slices.MaxFunc(r.versions, store.Version.CompareTimes) }

// hasLessThan reports whether some version holds less of the run.
func (r *run) hasLessThan(version store.Version) bool {
	return slices.ContainsFunc(r.versions, func(v store.Version) bool { return v.Extent.Compare(version.Extent) < 0 })
}

// exists reports whether the bucket has a version of the run, if only a removed one.
func (r *run) exists() bool { return len(r.versions) > 0 || r.in(results) }

func (r *run) removed() bool { return len(r.versions) > 0 && r.highest().Removed }

func (r *run) in(folder string) bool {
	_, ok := r.objects[folder]
	return ok
}

func (r *run) has(table string) bool { return r.in(table) || r.in(trashPrefix+table) }

// detail finds the file that has finds.
func (r *run) detail(table string) (key string, listed object) {
	if !r.in(table) {
		table = trashPrefix + table
	}
	return runKey(table, r.id), r.objects[table]
}

// differsFrom reports whether both ends have a file of a detail table, in different sizes.
func (r *run) differsFrom(warehouse *store.Warehouse, table string) bool {
	if !r.has(table) {
		return false
	}
	_, there := r.detail(table)
	return there.size != warehouse.SizeOf(table, r.id) && warehouse.Has(table, r.id)
}

func (r *run) detailsDifferFrom(warehouse *store.Warehouse) bool {
	return slices.ContainsFunc(store.DetailTables, func(table string) bool { return r.differsFrom(warehouse, table) })
}

// logged finds the version that a file is, without decoding the file.
func (r *run) logged(file *store.Snapshot) (store.Version, bool) {
	for _, version := range r.versions {
		if version.Sum == file.Sum && version.Removed == file.Removed {
			return version, true
		}
	}
	return store.Version{}, false
}
