package query

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/text/lazy"
	"perfdb/internal/text/suggest"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// ErrNoMatch is in the chain of the error for a well-formed REF that selects no run.
var ErrNoMatch = warehouse.ErrNoMatch

var (
	idPrefix    = lazy.MustCompile(`^[0-9a-fA-F]{6,16}$`)
	countedBack = lazy.MustCompile(`^(.+)~(\d{1,9})$`)
)

// A found is the runs of a REF, before their rows are read.
type found struct {
	runIDs []string // in the order asked for, and otherwise newest first
	later  int      // runs that follow those, beyond the page
	single bool
	// source selects exactly runIDs, where it is set; a long list makes slow SQL.
	source *condition
	// fromFile holds the rows where the REF is a path.
	fromFile []schema.Result
}

// part keeps at most count runs after the first skip.
func (f found) part(skip, count int) found {
	if all := len(f.runIDs); skip > 0 || count < all {
		skip = min(skip, all)
		f.runIDs, f.source = f.runIDs[skip:skip+min(count, all-skip)], nil
	}
	return f
}

// resolve tries each form of REF in turn.
func (db *DB) resolve(ctx context.Context, ref string, page Page) (found, error) {
	if runs, err := db.find(ctx, named(ref), page); err != nil || len(runs.runIDs) > 0 {
		return runs, err
	}
	if parts := countedBack.FindStringSubmatch(ref); parts != nil {
		back, _ := strconv.Atoi(parts[2]) // nine digits at most
		return db.countBack(ctx, parts[1], back)
	}
	if ref == "latest" {
		return db.countBack(ctx, ref, 0)
	}
	if idPrefix.MatchString(ref) {
		if run, err := db.findByID(ctx, ref); err != nil || len(run.runIDs) > 0 {
			return run, err
		}
	}
	if db.options.ReadFile != nil && isPath(ref) {
		return db.findInFile(ctx, ref)
	}
	if swept, err := db.find(ctx, where("starts_with(name, ?)", ref+"/"), page); err != nil || len(swept.runIDs) > 0 {
		return swept, err
	}
	return db.findByPattern(ctx, ref, page)
}

// named also matches FOLDER/NAME where an import made that of a file's name, so that the name still selects its runs.
func named(name string) condition {
	if strings.Contains(name, "*") {
		return where("name = ?", name)
	}
	byFolder := join("AND", like("name", "*/"+name), like("source_path", "*/"+name+".*"))
	return join("OR", where("name = ?", name), byFolder)
}

func (db *DB) countBack(ctx context.Context, ref string, back int) (runs found, err error) {
	newest := Page{Limit: back + 1}
	if ref != "latest" {
		runs, err = db.resolve(ctx, ref, newest)
	} else if runs, err = db.find(ctx, where("name = ?", ref), newest); err == nil && len(runs.runIDs) == 0 {
		runs, err = db.find(ctx, everything, newest)
	}
	switch {
	case err != nil:
		return found{}, err
	case len(runs.runIDs) == 0:
		return found{}, db.noMatch(ctx, ref)
	case back >= len(runs.runIDs):
		return found{}, fmt.Errorf("%w %q: the oldest is %s~%d", ErrNoMatch, fmt.Sprintf("%s~%d", ref, back), ref, len(runs.runIDs)-1)
	}
	runs.single, runs.later = true, 0
	return runs.part(back, 1), nil
}

func (db *DB) findByID(ctx context.Context, prefix string) (found, error) {
	run, err := db.find(ctx, where("starts_with(run_id, ?)", strings.ToLower(prefix)), Page{})
	if len(run.runIDs) > 1 {
		return found{}, fmt.Errorf("%s starts the ids of several runs, such as %s and %s; give more digits", prefix, run.runIDs[0], run.runIDs[1])
	}
	run.single = true
	return run, err
}

// isPath does not take a bare word for a folder, which may share its name with
// runs that are yet to be measured.
func isPath(ref string) bool {
	if info, err := os.Stat(ref); err == nil {
		return !info.IsDir() || strings.Contains(ref, "/") || ref == "."
	}
	return strings.HasPrefix(ref, "/") || strings.HasPrefix(ref, "./") || strings.HasPrefix(ref, "../")
}

func (db *DB) findInFile(ctx context.Context, path string) (found, error) {
	rows, err := db.options.ReadFile(ctx, path)
	if err != nil {
		return found{}, err
	} else if len(rows) == 0 {
		return found{}, fmt.Errorf("%s holds no measurement", path)
	}
	schema.SortResults(rows)
	runs := found{fromFile: rows}
	for _, run := range slices.Backward(schema.SplitRuns(rows)) {
		runs.runIDs = append(runs.runIDs, run[0].RunID)
	}
	runs.single = len(runs.runIDs) == 1
	return runs, nil
}

func (db *DB) findByFilter(ctx context.Context, ref string, page Page) (found, error) {
	matches, err := db.filter(ctx, warehouse.Terms(ref))
	if err != nil {
		return found{}, fmt.Errorf("REF %q: %w", ref, err)
	}
	return db.find(ctx, matches, page)
}

func (db *DB) findByPattern(ctx context.Context, ref string, page Page) (runs found, err error) {
	if warehouse.IsFilter(ref) {
		runs, err = db.findByFilter(ctx, ref, page)
	} else {
		runs, err = db.find(ctx, like("name", ref), page)
	}
	if err == nil && len(runs.runIDs) == 0 {
		err = db.noMatch(ctx, ref)
	}
	return runs, err
}

func (db *DB) noMatch(ctx context.Context, ref string) error {
	names, err := db.Names(ctx)
	if err != nil {
		return err
	}
	hint := suggest.Hint(ref, names)
	switch {
	case db.options.Trash:
		hint = cmp.Or(hint, "; perfdb list --trash shows the removed runs")
	case len(names) == 0 && db.trino != nil:
		hint = ": the tables of " + db.trinoName() + " are empty; perfdb push fills them"
	case len(names) == 0:
		hint = fmt.Sprintf(": warehouse %s is empty; add runs with perfdb run or perfdb import, or choose another with --db", db.warehouse.Dir())
	case hint == "":
		hint = "; perfdb list shows the runs"
	}
	return fmt.Errorf("%w %q%s", ErrNoMatch, ref, hint)
}
