package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/file"

	"perfdb/internal/text/shell"
	"perfdb/schema"
)

// historyMark is a key in the footer of a results file that has been changed. It holds the history.
const historyMark = "perfdb.changes"

// A history lists the changes that led to a version, oldest first. By it a version
// that followed another is told from one that was made in ignorance of it.
type history []revision

// A revision is one tag, removal or undo.
type revision struct {
	ID        string   `json:"id"`
	Labels    []string `json:"labels,omitempty"` // the keys that it set or cleared
	Removes   bool     `json:"removes,omitempty"`
	Successor string   `json:"successor,omitempty"` // the run that took this one over
	// Reinstates marks an undo that perfdb made by itself.
	Reinstates bool `json:"reinstates,omitempty"`
}

// history is empty for a file that is as it was stored, that perfdb 0.1.0 has changed, or that is damaged.
func (s *Snapshot) history() history {
	pages, err := file.NewParquetReader(s.reader())
	if err != nil {
		return nil
	}
	var past history
	mark := pages.MetaData().KeyValueMetadata().FindValue(historyMark)
	if mark == nil || json.Unmarshal([]byte(*mark), &past) != nil {
		return nil
	}
	return past
}

// A Past is what has been done to a run since it was stored.
type Past struct {
	Labels    []string // the keys that were set or cleared
	Successor string   // the run that took it over, if that came last
	Restored  bool     // a user brought it back from the trash
	KeptApart bool     // that was after another run had taken it over
}

// PastOf returns the zero Past for a run that is absent or damaged.
func (w *Warehouse) PastOf(runID string) Past {
	snapshot, err := w.Snapshot(results, runID)
	if err != nil {
		return Past{}
	}
	defer snapshot.Close()
	var past Past
	inTrash := false
	for _, r := range snapshot.history() {
		past.Labels = append(past.Labels, r.Labels...)
		if inTrash && !r.Removes && !r.Reinstates {
			past.Restored = true
			past.KeptApart = past.KeptApart || past.Successor != ""
		}
		inTrash = r.Removes
		past.Successor = r.Successor
	}
	return past
}

func (h history) mark() string {
	text, _ := json.Marshal(h) // it holds only text
	return string(text)
}

// without returns the revisions that another history lacks.
func (h history) without(other history) history {
	known := map[string]bool{}
	for _, r := range other {
		known[r.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(h), func(r revision) bool { return known[r.ID] })
}

func (h history) successor() string {
	for _, r := range slices.Backward(h) {
		if schema.ValidRunID(r.Successor) {
			return r.Successor
		}
	}
	return ""
}

// differences returns the labels that the revisions changed and in which own differs from other, as key=value.
func (h history) differences(own, other map[string]string) []string {
	differing := map[string]bool{}
	for _, r := range h {
		for _, key := range r.Labels {
			if own[key] != other[key] {
				differing[shell.Quote(key+"="+own[key])] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(differing))
}

// A Conflict is what a version undoes of another, which it was made without having seen.
type Conflict struct {
	RunID     string
	Labels    []string // that it undoes, as key=value
	Revives   bool     // it undoes a removal
	Removes   bool     // it is a removal itself
	Successor string   // the run that took this one over, in either version
	ownLabels []string // that only the higher version has set
}

// Undoes returns what would be lost if this results file took the place of a lower one, or nil.
func (s *Snapshot) Undoes(lower *Snapshot) *Conflict {
	own := s.history()
	theirs := lower.history()
	unseen := theirs.without(own)
	if len(own) == 0 || len(unseen) == 0 { // without a history, there is no telling what it has seen
		return nil
	}
	ownLabels := s.labels()
	theirLabels := lower.labels()
	conflict := &Conflict{
		RunID:     s.runID,
		Labels:    unseen.differences(theirLabels, ownLabels),
		Revives:   lower.Removed && !s.Removed && unseen[len(unseen)-1].Removes,
		Removes:   s.Removed,
		Successor: slices.Concat(theirs, own).successor(),
		ownLabels: own.without(theirs).differences(ownLabels, theirLabels),
	}
	if len(conflict.Labels) == 0 && !conflict.Revives {
		return nil
	}
	return conflict
}

// Describe names the change that is undone, and the commands that keep it.
func (c Conflict) Describe() string {
	labels := strings.Join(c.Labels, " ")
	switch {
	case c.Revives && c.Successor != "":
		text := fmt.Sprintf("its takeover by run %s; to keep that: perfdb rm %s", c.Successor, c.RunID)
		if len(c.ownLabels) > 0 {
			text += fmt.Sprintf(", and perfdb tag %s %s", c.Successor, strings.Join(c.ownLabels, " "))
		}
		return text
	case c.Revives:
		return "its removal; to keep that: perfdb rm " + c.RunID
	case c.Removes && c.Successor != "":
		return fmt.Sprintf("labels that run %s, which took it over, did not get; to carry them over: perfdb tag %[1]s %s",
			c.Successor, labels)
	case c.Removes:
		return "the labels " + labels
	}
	return fmt.Sprintf("a change of labels; to keep that: perfdb tag %s %s", c.RunID, labels)
}
