package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"perfdb/schema"
)

// ReadPaths reads files, and the files in folders at any depth, hidden ones
// apart. It returns a File for each, in order. Files that belong together, such
// as a report's stages, become one run, and a run that a tool wrote in two
// formats counts once. A run with no date takes its file's modification time.
func ReadPaths(paths []string, options Options) []File {
	settings, err := options.check()
	found := &inputs{settings: settings, seen: map[string]bool{}}
	for _, path := range paths {
		if err != nil {
			found.drafts = append(found.drafts, &draft{path: path, err: err})
		} else {
			found.add(path)
		}
	}
	inParallel(len(found.drafts), func(i int) { found.drafts[i].open() })
	folders := byFolder(found.drafts)
	for _, folder := range folders {
		joinInferencePerf(folder)
	}
	dropCopies(found.drafts) // first, so that no requests go to a copy
	for _, folder := range folders {
		attachRequests(folder)
	}
	found.drafts = slices.DeleteFunc(found.drafts, func(d *draft) bool { return d.absorbed })
	files := make([]File, len(found.drafts))
	inParallel(len(files), func(i int) { files[i] = found.drafts[i].finish() })
	return files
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

type inputs struct {
	settings *settings
	drafts   []*draft
	seen     map[string]bool
}

func (in *inputs) add(root string) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		in.addFile(root, false, nil)
		return
	}
	before := len(in.seen)
	// The separator makes WalkDir enter a root that is a link.
	_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		hidden := err == nil && strings.HasPrefix(entry.Name(), ".") && filepath.Clean(path) != filepath.Clean(root)
		switch {
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case err != nil || !hidden && !entry.IsDir():
			in.addFile(path, true, err)
		}
		return nil
	})
	if before == 0 && len(in.seen) == 0 {
		in.addFile(root, true, fmt.Errorf("%w: the folder is empty", ErrNoMeasurement))
	}
}

func (in *inputs) addFile(path string, inFolder bool, err error) {
	if clean := filepath.Clean(path); !in.seen[clean] {
		in.seen[clean] = true
		in.drafts = append(in.drafts, &draft{settings: in.settings, path: path, name: stem(path), inFolder: inFolder, err: withoutPath(err)})
	}
}

// open reads the draft's file.
func (d *draft) open() {
	if d.err != nil {
		return
	}
	info, err := os.Stat(d.path)
	switch {
	case err != nil:
		d.err = withoutPath(err)
	case d.inFolder && !info.Mode().IsRegular():
		d.err = fmt.Errorf("%w: it is not a plain file", ErrUnknownFormat)
	case info.Size() > MaxFileSize && d.inFolder && !isText(d.path):
		d.err = fmt.Errorf("%w: it is not text", ErrUnknownFormat)
	case info.Size() > MaxFileSize:
		d.err = errTooLarge
	}
	if d.err != nil {
		return
	}
	file, err := os.Open(d.path)
	if err != nil {
		d.err = withoutPath(err)
		return
	}
	defer file.Close()
	d.modified = info.ModTime()
	d.read(file)
}

// isText tells a result that is too large from a checkpoint that lies beside the results.
func isText(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 512)
	n, _ := file.Read(start) // nothing read is no text
	return strings.HasPrefix(http.DetectContentType(start[:n]), "text/")
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func byFolder(drafts []*draft) map[string][]*draft {
	folders := map[string][]*draft{}
	for _, d := range drafts {
		folders[filepath.Dir(d.path)] = append(folders[filepath.Dir(d.path)], d)
	}
	return folders
}

// dropCopies withdraws each file whose every row is also in a file of a better
// format, in the same folder or below it: a log beside its JSON, or a summary
// table above the results that it lists.
func dropCopies(drafts []*draft) {
	holders := map[string][]*draft{} // by folder and figures
	for _, d := range drafts {
		for _, figures := range d.figures() {
			for folder := filepath.Dir(d.path); figures != ""; folder = filepath.Dir(folder) {
				holders[folder+figures] = append(holders[folder+figures], d)
				if folder == filepath.Dir(folder) {
					break
				}
			}
		}
	}
	for _, d := range drafts {
		if original := d.originalAmong(holders); original != nil {
			d.withdraw("it repeats %s", original.shownPath())
		}
	}
}

func (d *draft) originalAmong(holders map[string][]*draft) (original *draft) {
	for _, figures := range d.figures() {
		others := holders[filepath.Dir(d.path)+figures]
		i := slices.IndexFunc(others, func(other *draft) bool { return other.format != d.format && rank(other.format) < rank(d.format) })
		if i < 0 {
			return nil
		}
		original = others[i]
	}
	return original
}

// figures sums up each row to the two decimals that tools print, or as "" if
// it has too little to be told from another.
func (d *draft) figures() []string {
	if d.requests != nil {
		return nil
	}
	var all []string
	for _, r := range d.runs {
		for i := range r.rows {
			all = append(all, figuresOf(&r.rows[i]))
		}
	}
	return all
}

func figuresOf(row *schema.Result) string {
	latency := cmp.Or(row.TTFTMean, row.E2EMean)
	if row.OutputTokS == nil || latency == nil || row.RunID != "" {
		return ""
	}
	return fmt.Sprintf("\x00%.2f %.2f", *row.OutputTokS, *latency)
}
