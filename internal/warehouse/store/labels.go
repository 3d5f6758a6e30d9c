package store

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"perfdb/internal/text/shell"
	"perfdb/schema"
)

var (
	runLabels     = []string{"name", "tags", "started_at"}
	derivedLabels = []string{"config_id", "setup_id", "origins"}
)

// labelsOf returns the run's name, date, tags and setup, by the keys of perfdb tag.
func labelsOf(row *schema.Result) map[string]string {
	labels := map[string]string{}
	for _, column := range schema.Results.Columns {
		isLabel := column.Group == "Setup" || slices.Contains(runLabels, column.Name)
		if !isLabel || slices.Contains(derivedLabels, column.Name) {
			continue
		}
		switch value := column.Get(row).(type) {
		case nil:
		case map[string]string:
			for key, text := range value {
				labels[column.Name+"."+key] = text
			}
		case time.Time:
			labels[column.Name] = value.UTC().Format(time.RFC3339)
		default:
			labels[column.Name] = fmt.Sprint(value)
		}
	}
	return labels
}

// labels returns those of a results file. A damaged one has none.
func (s *Snapshot) labels() map[string]string {
	var labels map[string]string
	_ = scanContent(s.reader(), s.path, func(batch arrow.RecordBatch) error {
		rows, err := fromBatch(schema.Results, batch)
		if labels == nil && len(rows) > 0 {
			labels = labelsOf(&rows[0])
		}
		return err
	})
	return labels
}

// labelsOnlyIn returns, as key=value, what only the old labels say.
func labelsOnlyIn(old, current map[string]string) []string {
	var lost []string
	for _, key := range changedKeys(old, current) {
		if old[key] != "" {
			lost = append(lost, shell.Quote(key+"="+old[key]))
		}
	}
	return lost
}

// Relabelled returns the arguments of perfdb tag that lead from one version of a run to another.
func Relabelled(before, after *schema.Result) []string {
	labels := labelsOf(after)
	var changes []string
	for _, key := range changedKeys(labelsOf(before), labels) {
		changes = append(changes, shell.Quote(key+"="+labels[key]))
	}
	return changes
}

func changedKeys(before, after map[string]string) []string {
	both := map[string]string{}
	maps.Copy(both, before)
	maps.Copy(both, after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(key string) bool { return before[key] == after[key] })
}
