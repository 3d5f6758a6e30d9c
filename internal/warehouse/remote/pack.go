package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"

	"perfdb/internal/warehouse/store"
)

const (
	// Neither perfdb 0.1.0 nor an SQL engine looks into this folder.
	packFolder    = "packs"
	mostPackBytes = 2 << 30
)

// A pack's name has its columns, so that builds with other columns keep their own, and its checksum.
var packName = regexp.MustCompile(`^([0-9a-f]{16})-([0-9a-f]{32})\.parquet$`)

func packKey(sum string) string {
	return fmt.Sprintf("%s/%s-%s.parquet", packFolder, store.PackColumns(), sum)
}

// worthPacking weighs fetching the runs that a pack lacks at every pull against moving all rows once.
func worthPacking(lacking, runs int) bool { return lacking >= max(32, runs/500) }

// listPacks returns the checksums of the bucket's packs that this build can use, the largest first.
func (b *Bucket) listPacks(ctx context.Context) ([]string, error) {
	objects, err := b.list(ctx, packFolder)
	if err != nil {
		return nil, err
	}
	sizes := map[string]int64{}
	for name, listed := range objects {
		if parts := packName.FindStringSubmatch(name); parts != nil && parts[1] == store.PackColumns() {
			sizes[parts[2]] = listed.size
		}
	}
	return slices.SortedFunc(maps.Keys(sizes), func(a, b string) int {
		return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b))
	}), nil
}

// fetchPack puts the first of the bucket's packs that is sound before the catalog's others.
// It returns the checksums that were listed, and why some could not be used.
func (c *catalog) fetchPack(ctx context.Context) (listed []string, problem error) {
	listed, problem = c.bucket.listPacks(ctx)
	for _, sum := range listed {
		if slices.ContainsFunc(c.packs, func(pack *store.Pack) bool { return pack.Sum == sum }) {
			break
		}
		pack, err := c.download(ctx, sum)
		if err == nil {
			c.packs = slices.Insert(c.packs, 0, pack)
			break
		}
		problem = errors.Join(problem, err)
	}
	return listed, problem
}

func (c *catalog) download(ctx context.Context, sum string) (*store.Pack, error) {
	key := packKey(sum)
	err := c.bucket.get(ctx, key, func(content io.Reader) error {
		return store.SavePack(c.dir, sum, io.LimitReader(content, mostPackBytes))
	})
	if err != nil {
		return nil, err
	}
	pack, err := store.OpenPack(c.dir, sum)
	if err != nil {
		return nil, fmt.Errorf("%s is %w", c.bucket.name(key), err)
	}
	return pack, nil
}

// repack replaces the bucket's pack where it lacks enough of the log. It goes by the log alone, so
// it does not matter which runs the warehouse has. Of racing pushes, each leaves a sound pack.
func (p *push) repack(ctx context.Context, x *index) error {
	runs := slices.DeleteFunc(x.existing(), func(r *run) bool { return len(r.versions) == 0 })
	if !worthPacking(len(runs), len(runs)) {
		return nil
	}
	dir, err := os.MkdirTemp("", "perfdb-pack-") // the warehouse may be read-only
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// A run whose results cannot be read is left out of the pack, and so is met by whoever pulls.
	c := &catalog{bucket: p.Bucket, ranker: p.ranker, tally: newTally(p.progress), here: p.from, dir: dir}
	outdated, problem := c.fetchPack(ctx)
	isDamaged := errors.Is(problem, store.ErrDamaged)
	if !isDamaged && !worthPacking(c.lacks(runs), len(runs)) {
		return nil
	}
	d, err := c.divide(ctx, runs)
	if err != nil {
		return err
	}
	pack, err := c.merge(ctx, d, 0)
	if err != nil || pack == nil {
		return err
	}
	if err := p.putPack(ctx, pack); err != nil {
		return err
	}
	for _, sum := range outdated {
		if sum != pack.Sum {
			_ = p.delete(ctx, packKey(sum)) // without that right, it only takes space
		}
	}
	return nil
}

func (b *Bucket) putPack(ctx context.Context, pack *store.Pack) error {
	file, err := os.Open(pack.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	return b.put(ctx, packKey(pack.Sum), pack.Sum, size, func() io.Reader { return io.NewSectionReader(file, 0, size) })
}

// gather returns packs with the results of some runs, and keeps them for the next pull.
func (p *pull) gather(ctx context.Context, runs []*run, earlier store.Remainder) ([]store.PackPart, error) {
	c := &catalog{bucket: p.Bucket, ranker: p.ranker, tally: newTally(p.progress), here: p.into, dir: earlier.Dir}
	for _, part := range earlier.Parts {
		if pack, err := store.OpenPack(earlier.Dir, part.Sum); err == nil { // or its runs are fetched again
			c.packs = append(c.packs, pack)
		}
	}
	if worthPacking(c.lacks(runs), len(runs)) {
		_, problem := c.fetchPack(ctx)
		if isNotFound(problem) { // a push has just replaced it
			_, problem = c.fetchPack(ctx)
		}
		if problem != nil && ctx.Err() == nil {
			p.warnf("%v; that costs only time, and the next push makes another pack", problem)
		}
	}
	d, err := c.divide(ctx, runs)
	if err != nil {
		return nil, err
	}
	parts, err := c.parts(ctx, d)
	p.report.Damaged = append(p.report.Damaged, c.tally.report.Damaged...) // the REF may have meant one of them
	p.lacksResults = len(c.tally.heldBack) > 0
	return parts, err
}

// parts keeps the first pack as it is, since it is the large one, and all other runs in a second.
func (c *catalog) parts(ctx context.Context, d division) ([]store.PackPart, error) {
	kept := len(c.packs)
	if len(d.loose) > 0 {
		kept = min(kept, 1)
	}
	var parts []store.PackPart
	for i, pack := range c.packs[:kept] {
		if len(d.packed[i]) > 0 {
			parts = append(parts, pack.Part(d.packed[i]))
		}
	}
	rest, err := c.merge(ctx, d, kept)
	if rest != nil {
		parts = append(parts, rest.Part(slices.Sorted(maps.Keys(rest.Sums))))
	}
	return parts, err
}
