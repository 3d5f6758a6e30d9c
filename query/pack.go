package query

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"perfdb/internal/warehouse/store"
)

// The pack is a copy of all results files in one, since a small file costs
// DuckDB as much as thousands of rows. Each row carries its file's stamp, so
// rows of a file that has changed are never used, and the pack's name ends in
// its checksum. No failure here fails a query: the files are read directly instead.

// worthRepacking weighs reading the differing files at every command against
// writing all rows once.
func worthRepacking(differing, files int) bool {
	return differing >= max(16, files/2000)
}

// packName has the columns in it, so builds with other columns keep their own.
func packName(checksum string) string {
	return "results-" + store.PackColumns() + "-" + checksum + ".pack"
}

// cached returns the paths of the cache's files whose names match.
func (db *DB) cached(pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(db.warehouse.CacheDir()), pattern) // the pattern is well formed
	for i, name := range paths {
		paths[i] = filepath.Join(db.warehouse.CacheDir(), name)
	}
	return paths
}

// nameFor returns the name of a pack with the content of file.
func nameFor(file *os.File) (string, error) {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	_, err := io.CopyBuffer(sum, io.NewSectionReader(file, 0, math.MaxInt64), make([]byte, 256<<10))
	return packName(fmt.Sprintf("%08x", sum.Sum32())), err
}

// descriptorPath names an open file, whoever has since deleted or replaced it.
func descriptorPath(file *os.File) string {
	return fmt.Sprintf("/dev/fd/%d", file.Fd())
}

// openPack returns the stamps of the files that the pack holds.
func (db *DB) openPack(ctx context.Context) map[int64]bool {
	db.closePack()
	db.pack = db.soundPack()
	if db.pack == nil {
		return nil
	}
	db.firstPack = cmp.Or(db.firstPack, db.pack.Name())
	if db.keepFooters(ctx, true) != nil {
		db.closePack()
		return nil
	}
	stamps, err := db.stamps(ctx, "pack_stamps", statementData{Pack: descriptorPath(db.pack)})
	if err != nil {
		db.closePack()
		return nil
	}
	return stamps
}

// keepFooters says whether DuckDB keeps the footers that it parses; a large pack's takes 10 ms in each
// statement. DuckDB goes by path, and a descriptor's path is used again, so only one pack's is ever kept.
func (db *DB) keepFooters(ctx context.Context, keep bool) error {
	keep = keep && db.pack != nil && db.pack.Name() == db.firstPack
	if keep == db.keepsFooters {
		return nil
	}
	_, err := db.conn.ExecContext(context.WithoutCancel(ctx), fmt.Sprintf("SET parquet_metadata_cache = %t", keep))
	if err == nil {
		db.keepsFooters = keep
	}
	return err
}

// soundPack opens a pack that is as it was written, if there is one.
func (db *DB) soundPack() *os.File {
	for _, path := range db.cached(packName("*")) {
		pack, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) && !isLink(path) {
			return db.soundPack() // another process has just replaced it
		} else if err != nil {
			continue
		}
		if name, err := nameFor(pack); err == nil && name == filepath.Base(path) {
			return pack
		}
		_ = pack.Close() // it was only read
	}
	return nil
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func (db *DB) closePack() {
	if db.pack != nil {
		_ = db.pack.Close() // it was only read
		db.pack = nil
	}
}

// repack replaces the pack with the rows that the views hold.
func (db *DB) repack(ctx context.Context) {
	if err := os.MkdirAll(db.warehouse.CacheDir(), 0o777); err != nil {
		return
	}
	lock := flock.New(filepath.Join(db.warehouse.CacheDir(), "LOCK"), flock.SetPermissions(0o666))
	if mine, _ := lock.TryLock(); !mine {
		return // another process is at it
	}
	defer lock.Close()
	for _, draft := range db.cached(".results-*") { // of killed processes
		_ = os.Remove(draft)
	}
	written, err := db.writePack(ctx)
	if err != nil {
		return
	}
	for _, path := range db.cached(packName("*")) {
		if path != written {
			_ = os.Remove(path)
		}
	}
}

// writePack does not sync, since the checksum finds what a crash has cut short.
func (db *DB) writePack(ctx context.Context) (path string, err error) {
	draft, err := os.OpenFile(filepath.Join(db.warehouse.CacheDir(), ".results-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", err
	}
	defer draft.Close()
	defer os.Remove(draft.Name()) // which is gone once renamed
	// By descriptor, so that DuckDB writes this very file even if the cache is deleted meanwhile.
	if err := db.exec(ctx, "write_pack", statementData{Pack: descriptorPath(draft)}); err != nil {
		return "", err
	}
	name, err := nameFor(draft)
	if err != nil {
		return "", err
	}
	path = filepath.Join(db.warehouse.CacheDir(), name)
	return path, os.Rename(draft.Name(), path)
}
