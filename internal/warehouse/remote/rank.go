package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"perfdb/internal/warehouse/store"
)

// A results file takes about a kilobyte a point.
const mostResultsBytes = 256 << 20

// A ranker finds how much of a run each logged version holds, which only its
// content says. No entry ever changes, so the answers are kept in the cache.
type ranker struct {
	bucket *Bucket
	cache  string
}

func newRanker(bucket *Bucket, warehouse *store.Warehouse) ranker {
	return ranker{bucket, filepath.Join(warehouse.CacheDir(), "versions")}
}

// rankWith prepares the run's versions for a comparison with a file here, and returns the
// file's. Where both ends hold the same files, and there is no other, it reads none.
func (k ranker) rankWith(
	ctx context.Context, r *run, warehouse *store.Warehouse, file *store.Snapshot,
) (store.Version, error) {
	version, logged := r.logged(file)
	if logged && len(r.versions) == 1 && !r.detailsDifferFrom(warehouse) {
		return version, nil
	}
	version, known := k.recall(r.id, file.Sum, file.Removed)
	if !known {
		var err error
		version, err = file.Check()
		if err != nil {
			return version, localDamage{file.Path(), err}
		}
	}
	if version.Extent == (store.Extent{}) { // another tool's run, whose versions differ only in time
		return version, nil
	}
	if !known && len(r.versions) > 0 {
		k.remember(r.id, version)
	}
	return version, k.complete(ctx, r, version)
}

// rank prepares the run's versions for a comparison with each other.
func (k ranker) rank(ctx context.Context, r *run) error {
	if len(r.versions) < 2 {
		return nil
	}
	return k.complete(ctx, r, store.Version{})
}

func (k ranker) complete(ctx context.Context, r *run, here store.Version) error {
	for i, entry := range r.versions {
		version, known := here, entry.Sum == here.Sum
		if !known {
			version, known = k.recall(r.id, entry.Sum, entry.Removed)
		}
		if !known {
			var err error
			_, version, err = k.bucket.readVersion(ctx, r.id, entry)
			if err != nil {
				return err
			}
			k.remember(r.id, version)
		}
		version.Removed = entry.Removed
		if !version.UpdatedAt.Equal(entry.UpdatedAt) {
			return k.bucket.damagedThere(versionKey(r.id, entry), errMisnamed)
		}
		r.versions[i] = version
	}
	return nil
}

func (k ranker) recall(runID, sum string, removed bool) (version store.Version, known bool) {
	text, err := os.ReadFile(filepath.Join(k.cache, runID+"-"+sum))
	if err != nil || json.Unmarshal(text, &version) != nil {
		return store.Version{}, false
	}
	version.Removed = removed
	return version, true
}

// remember may fail, as in a read-only warehouse, which only costs a download.
func (k ranker) remember(runID string, version store.Version) {
	text, err := json.Marshal(version)
	if err == nil && os.MkdirAll(k.cache, dirMode) == nil {
		_ = os.WriteFile(filepath.Join(k.cache, runID+"-"+version.Sum), text, fileMode)
	}
}

var (
	errMisnamed = store.DamageError{Problem: "its updated_at differs from its name"}
	errChecksum = store.DamageError{Problem: "it does not match its checksum"}
)

// readVersion fetches an entry of the log into memory.
func (b *Bucket) readVersion(
	ctx context.Context, runID string, entry store.Version,
) (file *store.Snapshot, version store.Version, err error) {
	key := versionKey(runID, entry)
	err = b.get(ctx, key, func(content io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(content, mostResultsBytes))
		if err != nil {
			return err
		}
		file = store.ResultsInMemory(runID, data, entry.Removed)
		if file.Sum != entry.Sum {
			return errChecksum
		}
		version, err = file.Check()
		return err
	})
	if errors.Is(err, store.ErrDamaged) {
		err = b.damagedThere(key, err)
	}
	return file, version, err
}

// A localDamage is a file of the warehouse that cannot be read.
type localDamage struct {
	path  string
	cause error
}

func (d localDamage) Unwrap() error { return d.cause }

func (d localDamage) Error() string {
	return fmt.Sprintf("%s is %v; perfdb verify says how to repair it", d.path, d.cause)
}
