package query

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"perfdb/internal/warehouse"
	"perfdb/internal/warehouse/store"
)

// A remainder is the runs that pulls have left on remotes, which a DB reads beside its own.
type remainder struct {
	parts []remotePart
	urls  map[string]string // by run id
}

// A remotePart is some runs in an open pack.
type remotePart struct {
	pack   *os.File
	runIDs []string
}

// openRemainder leaves out the runs that are here.
func openRemainder(notes []store.Remainder, isHere map[string]bool) (remainder, error) {
	left := remainder{urls: map[string]string{}}
	for _, note := range notes {
		if err := left.add(note, isHere); err != nil {
			left.close()
			return remainder{}, err
		}
	}
	return left, nil
}

func (r *remainder) add(note store.Remainder, isHere map[string]bool) error {
	if note.URL == "" {
		return warehouse.PartialError{Problem: note.Dir + ", which says what a pull left out, is damaged; " +
			"repeat that pull or, if its remote is gone for good, delete that folder"}
	}
	if note.Unknown {
		problem := "the last pull has not finished, or held back a damaged run, so any history may lack runs"
		return warehouse.PartialError{Problem: problem, URL: note.URL, Ref: note.Ref}
	}
	for _, part := range note.Parts {
		var runIDs []string
		for _, runID := range part.RunIDs {
			if !isHere[runID] && r.urls[runID] == "" {
				r.urls[runID] = note.URL
				runIDs = append(runIDs, runID)
			}
		}
		if len(runIDs) == 0 {
			continue
		}
		pack, err := note.Open(part)
		if err != nil {
			problem := fmt.Sprintf("the list of the runs that the last pull left out cannot be used (%v)", err)
			return warehouse.PartialError{Problem: problem, URL: note.URL, Ref: note.Ref}
		}
		r.parts = append(r.parts, remotePart{pack, runIDs})
	}
	return nil
}

func (r remainder) close() {
	for _, part := range r.parts {
		_ = part.pack.Close() // it was only read
	}
}

// A Reader is the part of a DB that judges and pages use.
type Reader = warehouse.Reader

// Whole returns a reader that also sees the results of the runs which pulls have left on their remotes.
// It lasts until Refresh or Close. Where nothing was left, it is db.
func (db *DB) Whole() (Reader, error) {
	if db.whole != nil {
		return db.whole, nil
	}
	if db.trino != nil || db.left.urls != nil {
		return db, nil
	}
	notes, err := db.warehouse.Remainders()
	if err != nil || len(notes) == 0 {
		return db, err
	}
	isHere, err := db.warehouse.Here()
	if err != nil {
		return nil, err
	}
	for _, note := range notes {
		if runID := db.warehouse.Reimported(note, isHere); runID != "" {
			problem := "run " + runID + " was imported after the last pull, and lacks its correction or removal on the remote"
			return nil, warehouse.PartialError{Problem: problem, URL: note.URL, Ref: note.Ref}
		}
	}
	left, err := openRemainder(notes, isHere)
	if err != nil || len(left.parts) == 0 {
		return db, err
	}
	db.whole = &DB{warehouse: db.warehouse, options: db.options, files: map[string][]store.File{}, left: left}
	return db.whole, nil
}

// LeftOn returns the URL of the remote that has a run of Whole, or "" for one that is here.
func (db *DB) LeftOn(runID string) string { return db.left.urls[runID] }

// runCount is that of the view runs, once it exists.
func (db *DB) runCount() int { return len(db.files[results]) + len(db.left.urls) }

func (db *DB) closeWhole() error {
	if db.whole == nil {
		return nil
	}
	whole := db.whole
	db.whole = nil
	return whole.Close()
}

// needHere refuses to read the other tables of a run whose results are all that is known.
func (db *DB) needHere(runID string) error {
	if url := db.LeftOn(runID); url != "" {
		return warehouse.PartialError{Problem: "run " + runID + " has not been pulled", URL: url, Ref: runID}
	}
	return nil
}

// addRemainder adds the runs that were left to the views results and runs.
func (db *DB) addRemainder(ctx context.Context) error {
	if len(db.left.parts) == 0 {
		return nil
	}
	for _, file := range db.files[results] {
		delete(db.left.urls, file.RunID) // it has come meanwhile
	}
	data := statementData{Columns: resultColumns, RunColumns: runColumns()}
	if err := db.exec(ctx, "create_left", data); err != nil {
		return err
	}
	for i, part := range db.left.parts {
		var runIDs strings.Builder
		for _, runID := range part.runIDs {
			if db.LeftOn(runID) != "" {
				runIDs.WriteString(runID + ",")
			}
		}
		if err := db.exec(ctx, "insert_left", data, i, runIDs.String()); err != nil {
			return err
		}
		data.Packs = append(data.Packs, descriptorPath(part.pack))
	}
	return db.exec(ctx, "whole_views", data)
}

// SelectPacked returns the ids of the runs that a REF selects among some that a pull has
// packed in dir. packs has the ids of those runs by the path of their pack.
func SelectPacked(ctx context.Context, dir string, packs map[string][]string, ref string) ([]string, error) {
	db, err := Open(dir, Options{}) // which has no runs of its own
	if err != nil {
		return nil, err
	}
	db.left.urls = map[string]string{}
	for path, runIDs := range packs {
		pack, err := os.Open(path)
		if err != nil {
			return nil, errors.Join(err, db.Close())
		}
		db.left.parts = append(db.left.parts, remotePart{pack, runIDs})
		for _, runID := range runIDs {
			db.left.urls[runID] = path
		}
	}
	selected, err := db.resolve(ctx, ref, Page{})
	return selected.runIDs, errors.Join(err, db.Close())
}
