package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"perfdb/schema"
)

// A File holds one run's rows of one table.
type File struct {
	RunID string
	Path  string
	// Stamp is a hash of the file's name, size, times and inode, so it changes
	// whenever the content may have.
	Stamp int64
}

// HasChanged reports whether the file is not as it was listed.
func (f File) HasChanged() bool {
	var stat unix.Stat_t
	return unix.Stat(f.Path, &stat) != nil || stamp(f.RunID+extension, &stat) != f.Stamp
}

// A Problem is a file in a table's folder that cannot be used.
type Problem struct {
	Path  string
	Cause string
}

func (p Problem) String() string { return p.Path + ": " + p.Cause }

// Files lists a table's files in no particular order, and what else lies in its folder.
func (w *Warehouse) Files(table string) ([]File, []Problem, error) {
	return listFiles(w.path(table))
}

// Names that one goroutine looks up.
const listingBatch = 2048

// listFiles looks files up while it still reads the folder, since at 100,000 runs that is most of a command's time.
func listFiles(folder string) ([]File, []Problem, error) {
	dir, err := os.Open(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, fmt.Errorf("read warehouse: %w", err)
	}
	defer dir.Close()
	descriptor := int(dir.Fd())
	var batches []*listing
	var lookups sync.WaitGroup
	for err == nil {
		var names []string
		names, err = dir.Readdirnames(listingBatch)
		batch := &listing{files: make([]File, 0, len(names))}
		batches = append(batches, batch)
		lookups.Go(func() { batch.lookUp(folder, descriptor, names) })
	}
	lookups.Wait()
	if !errors.Is(err, io.EOF) {
		return nil, nil, fmt.Errorf("read warehouse: %w", err)
	}
	var files [][]File
	var problems []Problem
	for _, batch := range batches {
		files = append(files, batch.files)
		problems = append(problems, batch.problems...)
	}
	return slices.Concat(files...), problems, nil
}

type listing struct {
	files    []File
	problems []Problem
}

func (l *listing) lookUp(folder string, descriptor int, names []string) {
	for _, name := range names {
		path := folder + string(filepath.Separator) + name
		runID, isParquet := strings.CutSuffix(name, extension)
		var stat unix.Stat_t
		if strings.HasPrefix(name, ".") {
			continue // left by a file manager, or an rsync under way
		} else if !isParquet || !schema.ValidRunID(runID) {
			l.problems = append(l.problems, Problem{path, "its name is not a run id of 16 hex digits plus " + extension})
		} else if err := unix.Fstatat(descriptor, name, &stat, 0); err == nil {
			l.files = append(l.files, File{RunID: runID, Path: path, Stamp: stamp(name, &stat)})
		} else if exists(path) { // and was not just removed by another process
			l.problems = append(l.problems, Problem{path, err.Error()})
		}
	}
}

func stamp(name string, stat *unix.Stat_t) int64 {
	facts := append(make([]byte, 0, 64), name...)
	for _, fact := range []uint64{uint64(stat.Size), uint64(stat.Mtim.Nano()), uint64(stat.Ctim.Nano()), stat.Ino} {
		facts = binary.LittleEndian.AppendUint64(facts, fact)
	}
	hash := fnv.New64a()
	hash.Write(facts)
	return int64(hash.Sum64())
}
