package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/term"

	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/internal/text/secret"
	"perfdb/internal/warehouse"
	"perfdb/internal/warehouse/store"
	"perfdb/query"
)

// A system is what the operating system gives a command, so that tests can give their own.
type system struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	getenv         func(string) string
	environment    []string // as NAME=value
	now            func() time.Time
	setGCPercent   func(int) int // nil where the process is not the command's own
}

// An environment is what one command runs in. It opens the warehouse on first use.
type environment struct {
	system
	out *render.Output // results, on standard output; execute checks its error
	log *render.Output // warnings and notes, on standard error

	secrets *secret.Scrubber // cleans both, and what is stored

	parsed    bool // the command line was understood
	dbFlag    string
	trinoFlag string
	store     *store.Warehouse
	db        *query.DB // the one that is open
	warned    map[string]bool
}

func newEnvironment(sys system) *environment {
	env := &environment{system: sys, warned: map[string]bool{}, secrets: &secret.Scrubber{}}
	env.secrets.LearnEnvironment(sys.environment)
	env.out = env.newOutput(sys.stdout)
	env.out.Scrub = env.secrets.Text
	env.log = env.newOutput(sys.stderr)
	env.log.Scrub = env.secrets.Message
	return env
}

func (e *environment) newOutput(stream io.Writer) *render.Output {
	output := render.New(stream, render.FormatTable)
	output.Color = isTerminal(stream) && e.getenv("NO_COLOR") == "" && e.getenv("TERM") != "dumb"
	return output
}

// canRedraw reports whether progress can be kept live on standard error.
func (e *environment) canRedraw() bool { return isTerminal(e.stderr) && e.getenv("TERM") != "dumb" }

// measureWidths fits both outputs to their streams, as those are now.
func (e *environment) measureWidths() {
	e.out.Width = e.widthOf(e.stdout)
	e.log.Width = e.widthOf(e.stderr)
}

// widthOf is $COLUMNS, or else the terminal's width. A pipe or a file has none.
func (e *environment) widthOf(stream io.Writer) int {
	const narrowest, usual = 20, 80
	if columns, err := strconv.Atoi(e.getenv("COLUMNS")); err == nil && columns > 0 {
		return max(columns, narrowest)
	}
	if !isTerminal(stream) {
		return 0
	}
	columns, _, err := term.GetSize(int(stream.(descriptor).Fd()))
	if err != nil || columns == 0 { // as on a serial line
		return usual
	}
	return max(columns, narrowest)
}

// allowGarbage lets garbage grow to that share of the memory in use.
func (e *environment) allowGarbage(percent int) {
	if e.setGCPercent != nil {
		e.setGCPercent(percent)
	}
}

type descriptor interface{ Fd() uintptr }

func isTerminal(stream any) bool {
	file, ok := stream.(descriptor)
	return ok && term.IsTerminal(int(file.Fd()))
}

// warehouse opens the warehouse, and publishes what a crash left staged in it.
func (e *environment) warehouse() (*store.Warehouse, error) {
	if e.store != nil {
		return e.store, nil
	}
	var err error
	e.store, err = e.openStore()
	if err != nil {
		return nil, err
	}
	recovered, err := e.store.Recover()
	for _, run := range recovered {
		e.log.Notef("recovered the finished points of %s (%s), whose process had died", cmp.Or(run.Name, "a run"), run.RunID)
		for _, partial := range run.Replaced {
			e.log.Warnings(partial.Describe())
		}
	}
	if err != nil {
		e.log.Warnings(err.Error())
	}
	return e.store, nil
}

// openStore leaves even a crashed run where it is.
func (e *environment) openStore() (*store.Warehouse, error) {
	workDir, _ := os.Getwd() // a deleted folder has no .perfdb above it
	dir, err := store.Locate(e.dbFlag, workDir, e.getenv)
	if err != nil {
		return nil, err
	}
	files, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	files.Secrets = e.secrets
	return files, nil
}

// query returns the warehouse as it was at its first use. A command that reads,
// writes and reads again calls Refresh on it.
func (e *environment) query() (*query.DB, error) {
	if e.db != nil {
		return e.db, nil
	}
	return e.openQuery(query.Options{ReadFile: e.readFileRef})
}

// reader is query for a use case that may never need it.
func (e *environment) reader() (warehouse.Reader, error) {
	return e.query()
}

// openQuery opens the warehouse with a command's own options, in place of any
// that was open. Later calls of query return it.
func (e *environment) openQuery(options query.Options) (*query.DB, error) {
	warehouse, err := e.warehouse()
	if err != nil {
		return nil, err
	}
	if err := e.closeQuery(); err != nil {
		return nil, err
	}
	options.Trino = e.trinoFlag
	options.Indexing = e.noteIndexing
	e.db, err = query.Open(warehouse.Dir(), options)
	return e.db, err
}

func (e *environment) noteIndexing(files int) {
	e.log.Notef("indexing %s…", view.Count(files, "new run"))
}

func (e *environment) closeQuery() error {
	if e.db == nil {
		return nil
	}
	e.warnOfSkippedFiles()
	return e.db.Close()
}

// warnOfSkippedFiles names each skipped file once.
func (e *environment) warnOfSkippedFiles() {
	for _, problem := range e.db.Problems() {
		if !e.warned[problem] {
			e.warned[problem] = true
			e.log.Warnings("skipped " + problem)
		}
	}
}

// readerHasGone reports whether standard output is a closed pipe, as after | head. That is no error.
func (e *environment) readerHasGone() bool { return errors.Is(e.out.Err(), syscall.EPIPE) }

func (e *environment) close() error {
	err := e.closeQuery()
	if e.out.Err() != nil && !e.readerHasGone() {
		err = errors.Join(err, fmt.Errorf("write output: %w", e.out.Err()))
	}
	return err
}
