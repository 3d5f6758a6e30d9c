package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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

func listFiles(folder string) ([]File, []Problem, error) {
	dir, err := os.Open(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, fmt.Errorf("read warehouse: %w", err)
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	if err != nil {
		return nil, nil, fmt.Errorf("read warehouse: %w", err)
	}
	files := make([]File, 0, len(names))
	var problems []Problem
	descriptor := int(dir.Fd())
	for _, name := range names {
		path := folder + string(filepath.Separator) + name
		runID, isParquet := strings.CutSuffix(name, extension)
		var stat unix.Stat_t
		if strings.HasPrefix(name, ".") {
			continue // left by a file manager, or an rsync under way
		} else if !isParquet || !schema.ValidRunID(runID) {
			problems = append(problems, Problem{path, "its name is not a run id of 16 hex digits plus " + extension})
		} else if err := unix.Fstatat(descriptor, name, &stat, 0); err == nil {
			files = append(files, File{RunID: runID, Path: path, Stamp: stamp(name, &stat)})
		} else if exists(path) { // and was not just removed by another process
			problems = append(problems, Problem{path, err.Error()})
		}
	}
	return files, problems, nil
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
