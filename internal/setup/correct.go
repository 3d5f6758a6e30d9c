package setup

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// Corrections change what a stored run says about itself: its name, tags and
// setup, never what was measured.
type Corrections []correction

// A correction gives a column, or an entry of one, a value. An empty value removes it.
type correction struct {
	key   schema.Key
	text  string
	value any // text as the column's type, or nil
}

var (
	// The user's word for these was taken at import, so it can be taken back.
	statedAtImport = []string{"input_tokens", "output_tokens", "concurrency", "rate"}
	// What can change beside the setup.
	correctable = append([]string{"name", "tags", "launch_id", "started_at"}, statedAtImport...)
	// A flag that has a column says what the column says.
	flagColumns = map[string]string{
		"tensor-parallel-size": "tp", "data-parallel-size": "dp", "pipeline-parallel-size": "pp",
		"kv-cache-dtype": "kv_cache_dtype", "revision": "model_revision",
	}
)

// ParseCorrections reads arguments of the form key=value, with the keys of a REF filter.
func ParseCorrections(args []string) (Corrections, error) {
	var changes Corrections
	for _, arg := range args {
		name, text, ok := strings.Cut(arg, "=")
		if !ok {
			return nil, fmt.Errorf("%q has no value; write key=value, or key= to remove it", name)
		}
		change, err := parseChange(name, strings.TrimSpace(text))
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
		if column := flagColumns[change.key.Entry]; column != "" && change.key.Column.Name == "flags" {
			if change, err = parseChange(column, change.text); err != nil {
				return nil, err
			}
			changes = append(changes, change)
		}
	}
	// A launch command replaces the flags, so it goes before any change to them.
	slices.SortStableFunc(changes, func(a, b correction) int { return b.rank() - a.rank() })
	return changes, nil
}

func (c correction) rank() int {
	if c.key.Column.Name == "launch_cmd" {
		return 1
	}
	return 0
}

func parseChange(name, text string) (correction, error) {
	key, err := schema.ParseKey(name)
	if err != nil {
		return correction{}, err
	}
	if err := CheckKey(key); err != nil {
		return correction{}, err
	}
	column := key.Column
	switch {
	case text == "" && slices.Contains([]string{"name", "launch_id", "started_at"}, column.Name):
		return correction{}, fmt.Errorf("a run needs its %s", column.Name)
	case holdsAnotherChange(column.Name, text):
		return correction{}, fmt.Errorf("%s=%s reads as one value; put a space, not a comma, between changes",
			name, secret.Redact(text))
	}
	change := correction{key: key, text: secret.RedactPair(key.Entry, text)}
	if change.value, err = parseValue(column, change.text); err != nil {
		return correction{}, fmt.Errorf("%s: %w", column.Name, err)
	}
	return change, nil
}

// CheckKey refuses a key that is not the user's to set.
func CheckKey(key schema.Key) error {
	switch column := key.Column; {
	case slices.Contains(derived, column.Name):
		return fmt.Errorf("%s follows from the other columns; correct those", column.Name)
	case column.Group != "Setup" && !slices.Contains(correctable, column.Name):
		return fmt.Errorf("%s is part of the measurement, which never changes; "+
			"name, tags and the setup's columns can", column.Name)
	}
	return nil
}

var laterKey = lazy.MustCompile(`,\s*([\w.-]+)\s*=`)

// holdsAnotherChange spots changes that are joined like a REF filter. Launch
// options and the names of a sweep's runs have such commas by right.
func holdsAnotherChange(column, text string) bool {
	inSweep := column == "name" && strings.Contains(text, "/")
	if inSweep || slices.Contains([]string{"launch_cmd", "flags", "env"}, column) {
		return false
	}
	return slices.ContainsFunc(laterKey.FindAllStringSubmatch(text, -1), func(match []string) bool {
		_, err := schema.ParseKey(match[1])
		return err == nil
	})
}

func parseValue(column schema.Column[schema.Result], text string) (any, error) {
	switch {
	case text == "":
		return nil, nil
	case column.Kind == schema.Int:
		if count, err := schema.ParseTokens(text); err == nil && count > 0 {
			return count, nil
		}
		return nil, fmt.Errorf("%q is not a whole number of 1 or more", text)
	case column.Kind == schema.Float:
		if number, err := strconv.ParseFloat(text, 64); err == nil && number > 0 && !math.IsInf(number, 0) {
			return number, nil
		}
		return nil, fmt.Errorf("%q is not a number above 0", text)
	case column.Kind == schema.Time:
		period, err := spelling.ParsePeriod(text, time.Now())
		return period.Start, err
	case column.Name == "quantization" || column.Name == "engine" || column.Name == "engine_commit":
		return strings.ToLower(text), nil
	case column.Name == "launch_cmd":
		_, err := launch.Parse(text)
		return text, err
	}
	return text, nil
}

// Check refuses changes that would misdescribe what a run measured.
func (changes Corrections) Check(run []schema.Result) error {
	for _, change := range changes {
		column := change.key.Column
		if column.Name == "started_at" && !run[0].StartedAt.IsZero() && run[0].Origins[column.Name] == "" {
			return fmt.Errorf("run %s has a date of its own, which is part of the measurement; "+
				"origins.started_at=* selects the runs whose date was guessed or typed", run[0].RunID)
		}
		if !slices.Contains(statedAtImport, column.Name) {
			continue
		}
		if run[0].Source == schema.SourcePerfdb {
			return fmt.Errorf("perfdb measured run %s itself, so its %s is part of the measurement",
				run[0].RunID, column.Name)
		}
		if slices.ContainsFunc(run, func(row schema.Result) bool { return column.Get(&row) != column.Get(&run[0]) }) {
			return fmt.Errorf("the points of run %s differ in %s, so one value cannot describe them",
				run[0].RunID, column.Name)
		}
	}
	return nil
}

// Apply makes the changes in one row.
func (changes Corrections) Apply(row *schema.Result) error {
	var failures []error
	for _, change := range changes {
		failures = append(failures, change.apply(row))
	}
	return errors.Join(failures...)
}

func (c correction) apply(row *schema.Result) error {
	column := c.key.Column
	switch {
	case column.Name == "launch_cmd":
		return setLaunch(&row.Setup, c.text)
	case column.Kind == schema.Map:
		entries, _ := column.Get(row).(map[string]string)
		return column.Set(row, withEntry(entries, c.key.Entry, c.text))
	}
	if column.Name == "started_at" {
		row.Origins = withEntry(row.Origins, column.Name, OriginUser)
	}
	if err := column.Set(row, c.value); err != nil || column.Group != "Setup" {
		return err
	}
	if c.value == nil {
		row.Origins = withEntry(row.Origins, column.Name, "")
		return nil
	}
	row.Origins = withEntry(row.Origins, column.Name, OriginUser)
	rederive(&row.Setup)
	return nil
}

// Fill makes only the changes that replace nothing, and returns those that a row contradicts. It takes either
// the entries of maps or the plain columns. What follows from them is left to the caller.
func (changes Corrections) Fill(row *schema.Result, entries bool) (kept []Change) {
	for _, change := range changes {
		column, own := change.key.Column, textOf(change.key, row)
		var given schema.Result
		if entries != (column.Kind == schema.Map) || change.apply(&given) != nil {
			continue
		}
		switch text := textOf(change.key, &given); {
		case own != "" && !Agree(column.Name, own, text):
			kept = append(kept, Change{change.key, own, text})
		case own == "":
			copyValue(row, &given, change.key)
		}
	}
	return kept
}

func withEntry(entries map[string]string, key, value string) map[string]string {
	changed := map[string]string{}
	maps.Copy(changed, entries)
	changed[key] = value
	if value == "" {
		delete(changed, key)
	}
	return changed
}
