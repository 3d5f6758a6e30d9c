package store

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"perfdb/internal/text/shell"
	"perfdb/schema"
)

// replacedDir, in the trash, has a folder for each time that files gave way to
// others. Each reads as a warehouse.
const replacedDir = "replaced"

// A Replacement is a version of a run that gave way to a higher one.
type Replacement struct {
	RunID    string
	Old, New Version
	Dir      string   // where the old one is kept
	Labels   []string // what only the old one said of the run, as key=value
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

// labelsOnlyIn compares two results files of a run. A damaged one has no labels.
func labelsOnlyIn(oldPath, newPath string) []string {
	old := labelsOf(oldPath)
	current := labelsOf(newPath)
	var lost []string
	for _, key := range slices.Sorted(maps.Keys(old)) {
		if old[key] != current[key] {
			lost = append(lost, shell.Quote(key+"="+old[key]))
		}
	}
	return lost
}

var derivedLabels = []string{"config_id", "setup_id", "origins"}

// labelsOf returns the run's name, tags and setup, by the keys of perfdb tag.
func labelsOf(path string) map[string]string {
	rows, err := readRows(schema.Results, path)
	if err != nil || len(rows) == 0 {
		return nil
	}
	labels := map[string]string{}
	for _, column := range schema.Results.Columns {
		isLabel := column.Group == "Setup" || column.Name == "name" || column.Name == "tags"
		if !isLabel || slices.Contains(derivedLabels, column.Name) {
			continue
		}
		switch value := column.Get(&rows[0]).(type) {
		case nil:
		case map[string]string:
			for key, text := range value {
				labels[column.Name+"."+key] = text
			}
		default:
			labels[column.Name] = fmt.Sprint(value)
		}
	}
	return labels
}
