package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/ingest/internal/tool"
	"perfdb/internal/text/input"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
)

// ReadPaths reads files, and the files in folders and archives at any depth, hidden
// ones apart. It returns a File for each, in order. Files that belong together, such
// as a report's stages, become one run, and a run that a tool wrote in two
// formats counts once. A run with no date takes its file's modification time.
func ReadPaths(paths []string, options Options) []File {
	settings, err := options.check()
	if err != nil {
		files := make([]File, len(paths))
		for i, path := range paths {
			files[i] = File{Path: path, Err: err}
		}
		return files
	}
	found := &walk{settings: settings, seen: map[string]bool{}}
	for _, path := range paths {
		found.add(path)
	}
	sources := found.sources
	inParallel(len(sources), func(i int) { sources[i].open() })
	sources = withMembers(sources)
	folders := byFolder(sources)
	tool.Join(folders, settings.openBeside)
	dropCopies(sources) // first, so that no requests go to a copy
	for _, folder := range folders {
		tool.AttachRequests(folder)
	}
	noteParts(sources)
	sources = slices.DeleteFunc(sources, func(s *source) bool { return s.Absorbed })
	locate(sources, paths)
	files := make([]File, len(sources))
	inParallel(len(files), func(i int) { files[i] = sources[i].finish() })
	return files
}

// openBeside reads a file that is not among the inputs, but may belong to one.
func (s *settings) openBeside(path string) *tool.File {
	beside := s.newSource(record.Input{Path: path, InFolder: true})
	beside.open()
	return beside.File
}

// Few enough at once that large files do not multiply the memory needed.
const maxParallelFiles = 4

func inParallel(n int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxParallelFiles))
	for i := range n {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait() // nothing fails
}

// A walk finds each file under some paths once.
type walk struct {
	settings *settings
	sources  []*source
	seen     map[string]bool
}

func (w *walk) add(root string) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		w.addFile(root, false, nil)
		return
	}
	before := len(w.seen)
	// The separator makes WalkDir enter a root that is a link.
	_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		hidden := err == nil && strings.HasPrefix(entry.Name(), ".") && filepath.Clean(path) != filepath.Clean(root)
		switch {
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case err != nil || !hidden && !entry.IsDir():
			w.addFile(path, true, err)
		}
		return nil
	})
	if before == 0 && len(w.seen) == 0 {
		w.addFile(root, true, fmt.Errorf("%w: the folder is empty", ErrNoMeasurement))
	}
}

func (w *walk) addFile(path string, inFolder bool, err error) {
	if clean := filepath.Clean(path); !w.seen[clean] {
		w.seen[clean] = true
		file := record.Input{Path: path, Name: record.Stem(path), InFolder: inFolder, Err: withoutPath(err)}
		w.sources = append(w.sources, w.settings.newSource(file))
	}
}

func (s *source) open() {
	if s.Err == nil {
		s.Err = withoutPath(s.readFile())
	}
}

func (s *source) readFile() error {
	info, err := os.Stat(s.Path)
	if err != nil {
		return err
	}
	if s.InFolder && !info.Mode().IsRegular() {
		return fmt.Errorf("%w: it is not a plain file", ErrUnknownFormat)
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	switch {
	case info.Size() <= MaxFileSize:
		s.modified = info.ModTime()
		return s.readPacked(file, newUnpacker())
	case s.InFolder && !isText(file):
		return fmt.Errorf("%w: it is not text", ErrUnknownFormat)
	}
	return errTooLarge
}

// isText tells a result that is too large from a checkpoint that lies beside the results.
func isText(r io.Reader) bool {
	start, err := io.ReadAll(io.LimitReader(input.Decode(r, unicode.UTF8), 512))
	return err == nil && !bytes.Contains(start, []byte{0})
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func byFolder(sources []*source) map[string][]*tool.File {
	folders := map[string][]*tool.File{}
	for _, s := range sources {
		folder := filepath.Dir(s.Path)
		folders[folder] = append(folders[folder], s.File)
	}
	return folders
}
