package setup

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"perfdb/schema"
)

// A Change is a column, or an entry of one, in which two rows differ. An unknown value is "".
type Change struct {
	Key      schema.Key
	From, To string
}

// What a row says of its run, setup, launch and load, apart from what follows from the rest.
var describing = slices.DeleteFunc(slices.Clone(schema.Results.Columns), func(c schema.Column[schema.Result]) bool {
	isDescription := c.Group == "Run" || c.Group == "Setup" || c.Group == "Workload" || c.Name == "launch_id"
	return !isDescription || slices.Contains(derived, c.Name) ||
		slices.Contains([]string{"run_id", "updated_at", "workload_id"}, c.Name)
})

// Changes lists what two rows say differently of their run, setup, launch and load.
func Changes(from, to *schema.Result) []Change {
	var changes []Change
	for _, column := range describing {
		keys := []schema.Key{{Column: column}}
		if column.Kind == schema.Map {
			keys = nil
			for _, entry := range slices.Sorted(maps.Keys(overlay(entriesOf(column, from), entriesOf(column, to)))) {
				keys = append(keys, schema.Key{Column: column, Entry: entry})
			}
		}
		for _, key := range keys {
			if was, is := textOf(key, from), textOf(key, to); was != is {
				changes = append(changes, Change{key, was, is})
			}
		}
	}
	return changes
}

func entriesOf(column schema.Column[schema.Result], row *schema.Result) map[string]string {
	entries, _ := column.Get(row).(map[string]string)
	return entries
}

func textOf(key schema.Key, row *schema.Result) string {
	switch value := key.Column.Get(row).(type) {
	case nil:
		return ""
	case map[string]string:
		return value[key.Entry]
	case time.Time:
		return value.Format(time.RFC3339Nano)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return fmt.Sprint(value)
	}
}

// Copy gives a row another's values of some keys, with their origins, and recomputes what follows from them.
func Copy(row, from *schema.Result, changes []Change) {
	setupChanged := false
	for _, change := range changes {
		column := change.Key.Column
		copyValue(row, from, change.Key)
		if column.Name == "launch_cmd" {
			row.Origins = withEntry(row.Origins, "config_id", from.Origins["config_id"])
		}
		setupChanged = setupChanged || column.Group == "Setup"
	}
	if setupChanged {
		rederive(&row.Setup)
	}
	row.Derive()
}

func copyValue(row, from *schema.Result, key schema.Key) {
	column := key.Column
	value := column.Get(from)
	if column.Kind == schema.Map {
		value = withEntry(entriesOf(column, row), key.Entry, textOf(key, from))
	}
	_ = column.Set(row, value) // a column takes what it gave
	if origin := from.Origins[column.Name]; origin != row.Origins[column.Name] && (origin != "" || key.Entry == "") {
		row.Origins = withEntry(row.Origins, column.Name, origin)
	}
}
