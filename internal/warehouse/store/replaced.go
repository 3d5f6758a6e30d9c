package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
)

// replacedDir, in the trash, has a folder for each time that files gave way to
// others. Each reads as a warehouse.
const replacedDir = "replaced"

// A Replacement is a version of a run that gave way to a higher one.
type Replacement struct {
	RunID    string
	Old, New Version
	Dir      string    // where the old one is kept
	Labels   []string  // what only the old one said of the run, as key=value
	Conflict *Conflict // the changes to the old one that the new one was made without, if any
}

// compare finds what is lost with the old version. A file that cannot be read loses nothing.
func (r *Replacement) compare(oldRoot, newRoot string) {
	old, err := openSnapshot(oldRoot, results, r.RunID)
	if err != nil {
		return
	}
	defer old.Close()
	current, err := openSnapshot(newRoot, results, r.RunID)
	if err != nil {
		return
	}
	defer current.Close()
	old.Removed = r.Old.Removed
	current.Removed = r.New.Removed
	r.Labels = labelsOnlyIn(old.labels(), current.labels())
	r.Conflict = current.Undoes(old)
}

// WasPartial reports whether the old version held less of the run.
func (r Replacement) WasPartial() bool { return r.Old.Extent.Compare(r.New.Extent) < 0 }

// Describe says what has become of a partial copy, and of the changes made to it.
func (r Replacement) Describe() string {
	text := fmt.Sprintf("run %s: a version with %s replaces a partial copy with %d",
		r.RunID, english.Plural(int(r.New.Extent.Rows), "point", ""), r.Old.Extent.Rows)
	if r.Old.Removed && !r.New.Removed {
		text += "; only that copy was removed, so remove the run again if it is not wanted"
	}
	return text + "; " + r.Whereabouts()
}

// Whereabouts says where the old version is, and what was lost with it.
func (r Replacement) Whereabouts() string {
	text := "the old version is kept in " + r.Dir
	if len(r.Labels) > 0 {
		text += fmt.Sprintf("; to take over its labels: perfdb tag %s %s", r.RunID, strings.Join(r.Labels, " "))
	}
	return text
}

// Replaced lists the folders of replaced versions, oldest first.
func (w *Warehouse) Replaced() []string {
	entries, _ := os.ReadDir(w.path(trashDir, replacedDir)) // without the folder there are none
	var dirs []string
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, w.path(trashDir, replacedDir, entry.Name()))
		}
	}
	return dirs
}

func (w *Warehouse) newReplacedDir() string {
	return w.path(trashDir, replacedDir, time.Now().UTC().Format("20060102T150405.000000Z"))
}

// duplicate gives a file a second name or, on a file system without links, a copy.
func duplicate(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	return writeDurably(to, in)
}

func writeDurably(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Sync(), out.Close())
}
