package query

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"perfdb/schema"
)

// The pack is a copy of all results files in one, since a small file costs
// DuckDB as much as thousands of rows. Each row carries its file's stamp, so
// rows of a file that has changed are never used. No failure here fails a query:
// the files are read directly instead.

// worthRepacking weighs reading the differing files at every command against
// writing all rows once.
func worthRepacking(differing, files int) bool {
	return differing >= max(16, files/500)
}

// packFile is named by the columns, so builds with other columns keep their own.
func (db *DB) packFile() string {
	return filepath.Join(db.warehouse.CacheDir(), "results-"+schema.HashID(resultColumns)+".pack")
}

// descriptorPath names an open file, whoever has since deleted or replaced it.
func descriptorPath(file *os.File) string {
	return fmt.Sprintf("/dev/fd/%d", file.Fd())
}

// openPack returns the stamps of the files that the pack holds.
func (db *DB) openPack(ctx context.Context) map[int64]bool {
	if db.closePack(); db.distrustPack {
		return nil
	}
	pack, err := os.Open(db.packFile())
	if err != nil {
		return nil
	}
	db.pack = pack
	stamps, err := db.stamps(ctx, "pack_stamps", statementData{Pack: descriptorPath(db.pack)})
	if err != nil {
		db.closePack()
		return nil
	}
	return stamps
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
	leftovers, _ := fs.Glob(os.DirFS(db.warehouse.CacheDir()), ".results-*") // of killed processes
	for _, name := range leftovers {
		_ = os.Remove(filepath.Join(db.warehouse.CacheDir(), name))
	}
	draft, err := renameio.NewPendingFile(db.packFile(), renameio.WithTempDir(db.warehouse.CacheDir()), renameio.WithPermissions(0o666))
	if err != nil {
		return
	}
	defer draft.Cleanup() //nolint:errcheck // the next repack removes what is left
	// By descriptor, so that DuckDB writes the very file that is then synced and renamed.
	if db.exec(ctx, "write_pack", statementData{Pack: descriptorPath(draft.File)}) == nil {
		_ = draft.CloseAtomicallyReplace()
	}
}

// dropDamagedPack deletes a pack that cannot be read whole.
func (db *DB) dropDamagedPack(ctx context.Context) (dropped bool) {
	if db.pack == nil || db.exec(ctx, "probe_pack", statementData{Pack: descriptorPath(db.pack)}) == nil || ctx.Err() != nil {
		return false
	}
	_ = os.Remove(db.packFile())
	db.closePack()
	db.distrustPack = true // where the file cannot be removed
	db.Refresh()
	return true
}
