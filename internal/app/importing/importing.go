// Package importing stores what other tools measured, and reads files that are given as REFs.
package importing

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"perfdb/ingest"
	"perfdb/internal/app"
	"perfdb/internal/judge"
	"perfdb/internal/misread"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// A Request says what to import.
type Request struct {
	Paths   []string // files and folders; "-" is Stdin
	Stdin   io.Reader
	Builtin bool // the published results that come with perfdb
	Options ingest.Options
	// Replace asks for today's reading in place of any other: a run's gaps are filled even without
	// options, and a run that was read from the same path in another way counts as misread.
	Replace bool
	Imports ImportScanner // may be nil, and then only a run that kept its id can be found misread
}

// A Batch is what the inputs of one import hold.
type Batch struct {
	Files    []File
	Runs     []Run // each once, in the order of the files
	Repeated int   // runs that an earlier file held too
	// Misread are the stored runs that read the same measurements otherwise, and Choice is what becomes of them.
	Misread []Misread
	Choice  Choice

	request Request
	// unspread says why the flags do not go to the runs that were imported before, or is "".
	unspread string
	reread   []Misread // the stored runs that other flags made of the same files
	holders  holders
	divided  []string // a note on each run whose rows others hold now

	storedSeries map[series]bool // among the runs that were found so far
}

// A File is one input. One with an error is either refused, which fails the import, or skipped.
type File struct {
	ingest.File
	Refused bool
}

// A Run is a run that was read, and where it was before the import.
type Run struct {
	schema.Bundle
	Before store.State

	file      *ingest.Plain // nil for a published result
	place     int           // in file.Runs
	held      bool          // back, as it would double a misread run
	gaps      gaps
	inherited bool // it has what was said of a misread run
	spared    bool // the flags would have changed it

	removedRows int // that are in the trash under another id
}

// ID is the run's id.
func (r Run) ID() string { return r.Results[0].RunID }

// plain returns the run as its file has it, without the options.
func (r *Run) plain() []schema.Result { return misread.Load(&r.file.File, r.place) }

// plainByPath is plain with what the file's path says.
func (r *Run) plainByPath() []schema.Result {
	r.plain()
	return r.file.ByPath[r.place]
}

const stdinName = "stdin"

// Read reads the inputs, and stores nothing. It gives up on a read, which may be
// waiting on a pipe, when ctx ends.
func Read(ctx context.Context, warehouse *store.Warehouse, request Request) (*Batch, error) {
	request.Options.NameByFolder = true
	misread.PutOffPlain(&request.Options)
	done := make(chan []ingest.File, 1)
	go func() { done <- request.readWhole(warehouse) }()
	select {
	case files := <-done:
		followReplacements(files, warehouse)
		batch := newBatch(files, append([]string{stdinName}, request.Paths...))
		batch.request = request
		return batch, batch.lookUp(ctx, warehouse)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// knownTo is true of the runs that a warehouse has, or that the user removed from it.
func knownTo(warehouse *store.Warehouse) func(runID string) bool {
	return func(runID string) bool {
		return warehouse.StateOf(runID) != store.Absent && !warehouse.IsSuperseded(runID)
	}
}

// lookUp finds what the warehouse has of the batch under other ids.
func (b *Batch) lookUp(ctx context.Context, warehouse *store.Warehouse) (err error) {
	if err := b.findMisread(ctx, warehouse); err != nil {
		return err
	}
	if err := b.findReread(ctx, warehouse); err != nil {
		return err
	}
	if err := b.findRemoved(ctx, warehouse); err != nil {
		return err
	}
	b.unspread = b.flagsAreOfSome(warehouse)
	b.holders, err = scanHolders(ctx, warehouse, b.request.Imports)
	return err
}

func (r Request) read() []ingest.File {
	var files []ingest.File
	if r.Builtin {
		files = ingest.Builtin()
	}
	at := slices.Index(r.Paths, "-")
	if at < 0 {
		return append(files, ingest.ReadPaths(r.Paths, r.Options)...)
	}
	files = append(files, ingest.ReadPaths(r.Paths[:at], r.Options)...)
	files = append(files, ingest.Read(r.Stdin, stdinName, r.Options))
	rest := slices.DeleteFunc(slices.Clone(r.Paths[at:]), func(path string) bool { return path == "-" })
	return append(files, ingest.ReadPaths(rest, r.Options)...)
}

// newBatch refuses a damaged file, and one of no known format if the user named it.
func newBatch(files []ingest.File, named []string) *Batch {
	b := &Batch{storedSeries: map[series]bool{}}
	runs := 0
	for _, file := range files {
		runs += len(file.Runs)
	}
	b.Runs = slices.Grow(b.Runs, runs)
	index := map[string]int{}
	for _, file := range files {
		refused := file.Err != nil && !errors.Is(file.Err, ingest.ErrNoMeasurement)
		if errors.Is(file.Err, ingest.ErrUnknownFormat) {
			refused = slices.Contains(named, file.Path)
		}
		b.Files = append(b.Files, File{File: file, Refused: refused})
		for place, bundle := range file.Runs {
			run := Run{Bundle: bundle, file: file.Plain, place: place}
			at, seen := index[run.ID()]
			if !seen {
				index[run.ID()] = len(b.Runs)
				b.Runs = append(b.Runs, run)
				continue
			}
			b.Repeated++
			if b.Runs[at].Requests == nil {
				b.Runs[at].Requests = run.Requests
			}
		}
	}
	return b
}

// Store adds the runs that the warehouse lacks, fills the gaps of those that it has, and deals with the
// misread. These go last, so a crash loses no measurement, and the same import finishes the work.
func (b *Batch) Store(warehouse *store.Warehouse) error {
	corrected := b.applyChoice()
	bundles := make([]schema.Bundle, 0, len(b.Runs))
	var runs []*Run
	for i := range b.Runs {
		if run := &b.Runs[i]; !run.held {
			bundles, runs = append(bundles, run.Bundle), append(runs, run)
		}
	}
	before, err := warehouse.Put(bundles...)
	if err != nil {
		return err
	}
	var added []*Run
	var unwanted []string
	for i, state := range before {
		b.found(runs[i], state, warehouse)
		if state == store.Absent && runs[i].wasRemoved() {
			unwanted = append(unwanted, runs[i].ID())
		} else if state == store.Absent {
			added = append(added, runs[i])
		}
	}
	if err := b.fill(warehouse, corrected); err != nil {
		return err
	}
	if b.Choice == Replace {
		unwanted = append(unwanted, app.RunIDs(b.MisreadRuns())...)
	}
	if len(unwanted) > 0 {
		if err := warehouse.Remove(unwanted); err != nil {
			return err
		}
	}
	return b.countOnce(warehouse, added)
}

// countOnce deals with the rows that the added runs share with others, and shows those runs with what they inherit.
func (b *Batch) countOnce(warehouse *store.Warehouse, added []*Run) (err error) {
	var runIDs []string
	for _, run := range added {
		runIDs = append(runIDs, run.ID())
		for i := range run.Results {
			b.holders.add(&run.Results[i])
		}
	}
	b.divided, err = b.holders.countOnce(warehouse, runIDs)
	for _, run := range added {
		if !b.holders.sharing[run.ID()] {
			continue
		}
		if stored, err := warehouse.Results(run.ID()); err == nil { // or it has given way itself
			run.Results = stored
		}
	}
	return err
}

// Preview is Store without the storing.
func (b *Batch) Preview(warehouse *store.Warehouse) {
	b.applyChoice()
	for i := range b.Runs {
		if run := &b.Runs[i]; !run.held {
			b.found(run, warehouse.StateOf(run.ID()), warehouse)
		}
	}
}

// found shows a run that was there already as it is stored, with any corrections and what the import fills.
func (b *Batch) found(run *Run, state store.State, warehouse *store.Warehouse) {
	run.Before = state
	switch {
	case run.wasRemoved():
		run.Before = store.Trashed
	case warehouse.IsSuperseded(run.ID()): // its rows are stored, in other runs
		run.Before = store.Stored
	}
	if state != store.Stored {
		return
	}
	stored, err := warehouse.Results(run.ID())
	if err != nil {
		return // verify names a damaged file
	}
	run.gaps = b.gapsOf(run, stored)
	if b.unspread != "" && !run.inherited {
		withFlags := run.gaps
		run.withoutFlags()
		run.gaps = b.gapsOf(run, stored)
		run.spared = len(withFlags.keys) > len(run.gaps.keys)
	}
	run.Results = stored
	b.storedSeries[series{run.file, stored[0].Name}] = true
	if b.fills() {
		for i := range stored {
			run.gaps.apply(&stored[i])
		}
	}
}

// Rows returns every row in the order of the files.
func (b *Batch) Rows() []schema.Result {
	type place struct {
		runID         string
		point, repeat int
	}
	stored := map[place]*schema.Result{}
	for _, run := range b.Runs {
		for i, row := range run.Results {
			stored[place{row.RunID, row.Point, row.Repeat}] = &run.Results[i]
		}
	}
	var rows []schema.Result
	for _, file := range b.Files {
		own := file.Rows()
		for i := range own {
			own[i] = *cmp.Or(stored[place{own[i].RunID, own[i].Point, own[i].Repeat}], &own[i])
		}
		if rows == nil { // a large table is not copied again
			rows = own
		} else {
			rows = append(rows, own...)
		}
	}
	return rows
}

// inFuture returns the runs that are dated after now.
func (b *Batch) inFuture(now time.Time) []*Run {
	return b.runsThat(func(run *Run) bool { return run.Results[0].StartedAt.After(now.Add(judge.ClockSkew)) })
}

func (b *Batch) runsThat(fit func(*Run) bool) (runs []*Run) {
	for i := range b.Runs {
		if fit(&b.Runs[i]) {
			runs = append(runs, &b.Runs[i])
		}
	}
	return runs
}
