package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"

	"perfdb/internal/warehouse/store"
)

// The file driver stages an object beside its target, where a killed push would
// leave half a file for SQL engines to trip over. So objects are written here
// and then renamed.
const uploadsFolder = store.UploadsDir

// The umask decides whether a team can share the folder.
const (
	dirMode  = 0o777
	fileMode = 0o666
)

func openFolder(dir string, create bool) (*blob.Bucket, error) {
	if create {
		if err := prepareFolder(dir); err != nil {
			return nil, err
		}
	} else if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("folder %s does not exist; check that it is mounted, or push to it first", dir)
	}
	return fileblob.OpenBucket(dir, &fileblob.Options{NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
}

func prepareFolder(dir string) error {
	if store.IsWarehouse(dir) {
		return fmt.Errorf("%s is a warehouse, which only its own commands may change; push to another folder, or pull with --db %[1]s", dir)
	}
	for _, folder := range append([]string{logFolder, uploadsFolder}, store.Tables...) {
		if err := os.MkdirAll(filepath.Join(dir, folder), dirMode); err != nil {
			return err
		}
	}
	leftovers, _ := os.ReadDir(filepath.Join(dir, uploadsFolder)) // they only take space
	for _, entry := range leftovers {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.Remove(filepath.Join(dir, uploadsFolder, entry.Name()))
		}
	}
	return nil
}

// listFolder does without the file driver, which lists an unreadable folder as empty,
// and fails where another push removes a file meanwhile. A folder has no checksums.
func listFolder(dir string) (map[string]object, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	objects := map[string]object{}
	for _, entry := range entries {
		info, err := os.Stat(filepath.Join(dir, entry.Name()))
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case !info.IsDir():
			objects[entry.Name()] = object{size: info.Size()}
		}
	}
	return objects, nil
}

// writeInFolder adds the fsync that the file driver leaves out.
func (b *Bucket) writeInFolder(ctx context.Context, key string, options *blob.WriterOptions, content io.Reader) error {
	var file *os.File
	options.BeforeWrite = func(as func(any) bool) error {
		as(&file)
		return nil
	}
	staged := uploadsFolder + "/" + rand.Text()
	if err := b.upload(ctx, staged, options, content, func() error { return file.Sync() }); err != nil {
		return err
	}
	target := filepath.Join(b.location.Folder(), key)
	if err := os.MkdirAll(filepath.Dir(target), dirMode); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(b.location.Folder(), staged), target); err != nil {
		return err
	}
	parent, err := os.Open(filepath.Dir(target))
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}
