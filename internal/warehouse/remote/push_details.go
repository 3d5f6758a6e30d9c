package remote

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"perfdb/internal/warehouse/store"
)

// sendDetails sends the files of detail tables that the bucket lacks, has damaged,
// or has only of a partial copy. It checks every file before it sends any.
func (p *push) sendDetails(ctx context.Context, r *run, version store.Version) (store.Change, error) {
	files := map[string]*store.Snapshot{}
	for _, table := range store.DetailTables {
		if r.has(table) && !r.differsFrom(p.from, table) && !r.hasLessThan(version) {
			continue
		}
		file, err := p.from.Snapshot(table, r.id)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return store.Unchanged, err
		}
		defer file.Close()
		needed, err := p.isNeeded(ctx, r, table, file, version)
		if err != nil {
			return store.Unchanged, err
		}
		if needed {
			files[table] = file
		}
	}
	change := store.Unchanged
	for table, file := range files {
		if err := p.sendDetail(ctx, r, table, file); err != nil {
			return store.Unchanged, err
		}
		change = store.Completed
	}
	return change, nil
}

// isNeeded reports whether the file has more rows than the bucket's.
func (p *push) isNeeded(
	ctx context.Context, r *run, table string, file *store.Snapshot, version store.Version,
) (bool, error) {
	if r.has(table) {
		_, there := r.detail(table)
		isOnlyOne := slices.Equal(r.sums[table], []string{file.Sum})
		isSame := there.size == file.Size && (isOnlyOne || there.sum == file.Sum)
		// Two imports of one file may differ in their bytes, and neither is partial.
		isOtherImport := version.Extent == store.Extent{} && !slices.Contains(r.sums[table], file.Sum)
		if isSame || isOtherImport {
			return false, nil
		}
	}
	ours, err := file.Check()
	if err != nil {
		return false, localDamage{file.Path(), err}
	}
	if !r.has(table) {
		return true, nil
	}
	key, _ := r.detail(table)
	theirs, err := p.inspect(ctx, table, r.id, key, r.sums[table])
	if errors.Is(err, store.ErrDamaged) || isNotFound(err) {
		return true, nil
	}
	return theirs.Extent.Rows < ours.Extent.Rows, err
}

// sendDetail logs the checksum first, so that whichever of two uploads stays has one.
func (p *push) sendDetail(ctx context.Context, r *run, table string, file *store.Snapshot) error {
	if !slices.Contains(r.sums[table], file.Sum) {
		if err := p.putText(ctx, sumKey(r.id, table, file.Sum), ""); err != nil {
			return err
		}
	}
	p.touch(r)
	r.objects[table] = object{file.Sum, file.Size}
	return p.putFile(ctx, runKey(table, r.id), file)
}

// inspect downloads and checks an object, and keeps nothing of it.
func (p *push) inspect(ctx context.Context, table, runID, key string, sums []string) (store.Version, error) {
	delivery, err := p.from.Receive()
	if err != nil {
		return store.Version{}, err
	}
	version, _, err := p.download(ctx, delivery, table, runID, key, sums)
	if _, endErr := delivery.Commit(); endErr != nil {
		return version, endErr
	}
	return version, err
}
