package judging

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"perfdb/ingest"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/suggest"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// historyOf returns the runs of an --against that is no file of limits. It selects
// nothing only where the REF can name a series that has yet to begin: a job that
// forgives a lack of history would forgive a mistyped REF for ever.
func historyOf(ctx context.Context, ref string, u unmatched) (schema.Selection, error) {
	history, err := selectPulled(ctx, u.runs, ref)
	switch {
	case errors.Is(err, ingest.ErrUnknownFormat):
		return history, fmt.Errorf(`%s is no baseline (JSON with "limits"), no aicr overlay (kind: RecipeMetadata) and no result file`, ref)
	case errors.Is(err, fs.ErrNotExist):
		return history, missingFile(ref)
	case !errors.Is(err, warehouse.ErrNoMatch):
		return history, err
	}
	return schema.Selection{Ref: ref}, u.mistake(ctx, ref, err)
}

func missingFile(path string) error {
	return fmt.Errorf("%s does not exist; write it with: perfdb baseline REF --out %[1]s", path)
}

// unmatched explains a REF that selects no run.
type unmatched struct {
	runs         warehouse.Reader
	checkedNames []string // of runs that may not be stored yet
	measured     bool     // the checked runs exist, so their GPU and model are known to the warehouse
}

var (
	countedBack = lazy.MustCompile(`^(.+)~(\d+)$`)
	runID       = lazy.MustCompile(`^[0-9a-fA-F]{6,16}$`)
	// A version, as in llama-3.1 or qwen3-0.6b, is no extension. A setup of a sweep is NAME/key=value.
	fileLike = lazy.MustCompile(`\.[A-Za-z][A-Za-z0-9]{0,5}$|[/\\][^=*]*$`)
	// A term after a space or a semicolon, or with an operator that filters lack.
	misplacedTerm = lazy.MustCompile(`[^,\s][\s;&]+[\w.-]+[=<>]|,\s*[\w.-]+\s*!=`)
)

// mistake returns nil where the REF may well match once there are more runs.
func (u unmatched) mistake(ctx context.Context, ref string, noMatch error) error {
	isOwn := slices.ContainsFunc(u.checkedNames, func(name string) bool {
		return name == ref || strings.HasPrefix(name, ref+"/")
	})
	switch back := countedBack.FindStringSubmatch(ref); {
	case isOwn:
		return nil
	case ref != strings.TrimSpace(ref):
		return fmt.Errorf("--against %q has a space or a line break around it, and is neither a file nor a run's name", ref)
	case back != nil:
		return u.mistakeInCount(ctx, back[1], back[2], noMatch)
	case warehouse.IsFilter(ref):
		return u.mistakeInFilter(ctx, ref)
	case fileLike.MatchString(ref):
		return missingFile(ref)
	case runID.MatchString(ref):
		return noMatch
	}
	return u.mistakeInName(ctx, ref)
}

// mistakeInCount allows NAME~1 on the first night.
func (u unmatched) mistakeInCount(ctx context.Context, ref, back string, noMatch error) error {
	if back != "1" {
		return noMatch
	}
	_, _, err := u.runs.List(ctx, ref, warehouse.Page{Limit: 1})
	if ref != "latest" && errors.Is(err, warehouse.ErrNoMatch) {
		return u.mistake(ctx, ref, err)
	}
	if errors.Is(err, warehouse.ErrNoMatch) {
		return nil
	}
	return err
}

func (u unmatched) mistakeInName(ctx context.Context, ref string) error {
	names, err := u.runs.Names(ctx)
	if err != nil {
		return err
	}
	names = append(names, u.checkedNames...)
	if slices.Contains(names, ref) {
		return nil
	}
	hint := suggest.Hint(strings.Trim(ref, "*/"), withSweeps(names))
	if hint == "" {
		return nil
	}
	return fmt.Errorf("no run matches --against %q%s", ref, hint)
}

func withSweeps(names []string) []string {
	for _, name := range names {
		if sweep, _, isSetup := strings.Cut(name, "/"); isSetup {
			names = append(names, sweep)
		}
	}
	return names
}

func (u unmatched) mistakeInFilter(ctx context.Context, ref string) error {
	if misplacedTerm.MatchString(ref) {
		return fmt.Errorf("no run matches --against %q, in which a term became part of a value; a filter is key=value,key=value", ref)
	}
	for _, term := range warehouse.Terms(ref) {
		key, err := schema.ParseKey(term.Key)
		if err != nil {
			return err
		}
		isBound := term.Operator != "="
		switch {
		case isBound && key.Column.Kind == schema.Map:
			err = u.mistakeInEntry(ctx, key, term.Key, "*")
		case key.Column.Name == "name" && !strings.Contains(term.Value, "*"):
			err = u.mistakeInName(ctx, term.Value)
		case key.Column.Kind == schema.Map && term.Value != "":
			err = u.mistakeInEntry(ctx, key, term.Key, term.Value)
		case key.Column.Kind != schema.Map && key.Column.Name != "name" && u.measured:
			_, _, err = u.runs.List(ctx, term.String(), warehouse.Page{Limit: 1})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mistakeInEntry refuses a tag, flag or variable that no run has, or a near miss of one of its values.
func (u unmatched) mistakeInEntry(ctx context.Context, key schema.Key, spelt, value string) error {
	const enough = 500
	recent, _, err := u.runs.List(ctx, spelt+"=*", warehouse.Page{Limit: enough})
	if errors.Is(err, warehouse.ErrNoMatch) {
		return u.missingKey(ctx, spelt)
	}
	var values []string
	for _, rows := range recent {
		entries, _ := key.Column.Get(&rows[0]).(map[string]string)
		values = append(values, entries[key.Entry])
	}
	isWord := !strings.ContainsAny(value, "0123456789*") // numbers and versions are all near each other
	if hint := suggest.Hint(value, values); err == nil && hint != "" && isWord && !slices.Contains(values, value) {
		return fmt.Errorf("no run matches --against %s=%s%s", spelt, value, hint)
	}
	return err
}

// missingKey is nil in an empty warehouse, where the run that is about to be measured may be the first with the key.
func (u unmatched) missingKey(ctx context.Context, key string) error {
	names, err := u.runs.Names(ctx)
	if err != nil || len(names) == 0 {
		return err
	}
	return fmt.Errorf("no run has %s, by which --against filters; `perfdb show RUN` lists a run's tags and flags", key)
}
