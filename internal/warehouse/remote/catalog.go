package remote

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// A catalog gathers the results of a bucket's runs in packs. The log's names say which version of each
// run counts, and a pack is only asked for the rows of that very file, so a stale one costs only downloads.
type catalog struct {
	bucket *Bucket
	ranker ranker
	tally  *tally
	here   *store.Warehouse // may have the files that the packs lack
	dir    string           // holds the packs
	packs  []*store.Pack
}

// lacks counts the runs whose files must be read, since the packs do not tell of them.
func (c *catalog) lacks(runs []*run) (count int) {
	for _, r := range runs {
		if !c.rankByPacks(r) || !r.removed() && c.packOf(r) < 0 {
			count++
		}
	}
	return count
}

// rankByPacks does a ranker's work without a download, if some pack knows each of the run's versions.
func (c *catalog) rankByPacks(r *run) (ranked bool) {
	if len(r.versions) < 2 {
		return true
	}
	var known []store.Version
	for _, pack := range c.packs {
		known = append(known, pack.Versions[r.id]...)
	}
	versions := make([]store.Version, len(r.versions))
	for i, entry := range r.versions {
		at := slices.IndexFunc(known, func(v store.Version) bool { return v.CompareTimes(entry) == 0 })
		if at < 0 {
			return false
		}
		versions[i] = known[at]
	}
	r.versions = versions
	return true
}

// packOf finds the first pack with the highest version of a ranked run, or returns -1.
func (c *catalog) packOf(r *run) int {
	if len(r.versions) == 0 { // a file that is not in the log may change under its name
		return -1
	}
	sum := r.highest().Sum
	return slices.IndexFunc(c.packs, func(pack *store.Pack) bool { return pack.Sums[r.id] == sum })
}

// A division says where the rows of each run that is not removed are to be had.
type division struct {
	packed   [][]string // run ids, for each pack
	loose    []*run
	versions map[string][]store.Version // of the runs that have several
}

// divide leaves out a run that cannot be ranked, which the tally then has as damaged.
func (c *catalog) divide(ctx context.Context, runs []*run) (division, error) {
	d := division{packed: make([][]string, len(c.packs)), versions: map[string][]store.Version{}}
	var mu sync.Mutex
	place := func(r *run) {
		mu.Lock()
		defer mu.Unlock()
		if len(r.versions) > 1 {
			d.versions[r.id] = r.versions
		}
		if r.removed() {
			return
		}
		if at := c.packOf(r); at >= 0 {
			d.packed[at] = append(d.packed[at], r.id)
		} else {
			d.loose = append(d.loose, r)
		}
	}
	var unranked []*run
	for _, r := range runs {
		if c.rankByPacks(r) {
			place(r)
		} else {
			unranked = append(unranked, r)
		}
	}
	err := c.tally.each(ctx, unranked, func(ctx context.Context, r *run) error {
		if err := c.ranker.rank(ctx, r); err != nil {
			return err
		}
		place(r)
		return nil
	})
	return d, err
}

// merge writes one pack of the loose runs, and of those in the packs from first on. It is nil if it has none.
func (c *catalog) merge(ctx context.Context, d division, first int) (*store.Pack, error) {
	writer := store.NewPackWriter(c.dir)
	defer writer.Close()
	for i := first; i < len(c.packs); i++ {
		if err := writer.Copy(c.packs[i], d.packed[i]); err != nil {
			return nil, err
		}
	}
	var mu sync.Mutex
	c.tally.total = len(d.loose)
	err := c.tally.each(ctx, d.loose, func(ctx context.Context, r *run) error {
		defer c.tally.step()
		sum, rows, err := c.read(ctx, r)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		return writer.Add(sum, rows)
	})
	if err != nil {
		return nil, err
	}
	return writer.Finish(d.versions)
}

// read returns the rows of a ranked run's highest version, and the checksum of their file.
func (c *catalog) read(ctx context.Context, r *run) (sum string, rows []schema.Result, err error) {
	key := runKey(results, r.id)
	if len(r.versions) > 0 {
		sum = r.highest().Sum
		key = versionKey(r.id, r.highest())
	}
	if file, err := c.here.Snapshot(results, r.id); err == nil {
		defer file.Close()
		if file.Sum == sum {
			rows, err = file.Rows()
			return sum, rows, c.blame(key, err)
		}
	}
	rows, err = c.fetchRows(ctx, key, r.id, sum)
	if errors.Is(err, store.ErrDamaged) && sum != "" { // the table's folder may have the same file, unharmed
		if spare, spareErr := c.fetchRows(ctx, runKey(results, r.id), r.id, sum); spareErr == nil {
			return sum, spare, nil
		}
	}
	return sum, rows, c.blame(key, err)
}

// fetchRows decodes a results file, which must have the checksum if one is given.
func (c *catalog) fetchRows(ctx context.Context, key, runID, sum string) (rows []schema.Result, err error) {
	err = c.bucket.get(ctx, key, func(content io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(content, mostResultsBytes))
		if err != nil {
			return err
		}
		c.tally.moved(int64(len(data)))
		file := store.ResultsInMemory(runID, data, false)
		if sum != "" && file.Sum != sum {
			return errChecksum
		}
		rows, err = file.Rows()
		return err
	})
	return rows, err
}

func (c *catalog) blame(key string, err error) error {
	if errors.Is(err, store.ErrDamaged) {
		return c.bucket.damagedThere(key, err)
	}
	return err
}
