// Package rowtest makes up runs for tests, from a short notation.
package rowtest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"perfdb/schema"
)

// Start is when a Diary's first run began.
var Start = time.Date(2025, 1, 1, 2, 0, 0, 0, time.UTC)

// A Diary gives each run the next day, a launch of its own, and an id that
// starts with its number from 1, as "000003…". The zero value is ready.
type Diary struct{ Days int }

const defaults = "name=test source=perfdb run_status=complete model=org/model gpu=H200 gpu_count=1 engine=vllm " +
	"launch_cmd=serve phase=serve api=chat dataset=random input_tokens=128 output_tokens=128 concurrency=16 " +
	"status=ok completed=200 failed=0 "

// Runs returns the rows that key=value words describe, with the keys of a REF
// filter. Lists, as in "output_tok_s=100,101", give a run for each item; an
// empty value is NULL. Each "|" starts a point, which inherits what precedes
// the first. It panics on a fault in the notation.
func (d *Diary) Runs(notation string) []schema.Result {
	points := strings.Split(notation, "|")
	shared := ""
	if len(points) > 1 {
		shared, points = points[0], points[1:]
	}
	runs := 1
	for word := range strings.FieldsSeq(notation) {
		runs = max(runs, 1+strings.Count(word, ","))
	}
	var rows []schema.Result
	for run := range runs {
		d.Days++
		for i, point := range points {
			row := schema.Result{Position: schema.Position{Point: i, LaunchID: fmt.Sprint("launch", d.Days)}}
			row.RunID, row.StartedAt = fmt.Sprintf("%06dabcdef0123", d.Days), Start.AddDate(0, 0, d.Days-1)
			for word := range strings.FieldsSeq(defaults + shared + " " + point) {
				key, list, _ := strings.Cut(word, "=")
				values := strings.Split(list, ",")
				if err := set(&row, key, values[min(run, len(values)-1)]); err != nil {
					panic(fmt.Sprintf("rowtest: %s: %v", word, err))
				}
			}
			row.Derive()
			rows = append(rows, row)
		}
	}
	return rows
}

// Select is Runs for several notations, as the selection of the first row's name.
func (d *Diary) Select(notations ...string) schema.Selection {
	var rows []schema.Result
	for _, notation := range notations {
		rows = slices.Concat(rows, d.Runs(notation))
	}
	return schema.Selection{Ref: rows[0].Name, Rows: rows}
}

func set(row *schema.Result, name, text string) error {
	key, err := schema.ParseKey(name)
	if err != nil {
		return err
	}
	var value any = text
	switch kind := key.Column.Kind; {
	case kind == schema.Map:
		entries := map[string]string{}
		old, _ := key.Column.Get(row).(map[string]string)
		maps.Copy(entries, old)
		entries[key.Entry] = text
		value = entries
		if text == "" {
			delete(entries, key.Entry)
		}
	case text == "":
		value = nil
	case kind == schema.Time:
		value, err = time.Parse(time.RFC3339, text)
		if err != nil {
			return err
		}
	case kind == schema.List:
		value = []string{text}
	case kind == schema.Int || kind == schema.Float:
		if value, err = strconv.ParseFloat(text, 64); err != nil {
			return err
		}
	}
	return key.Column.Set(row, value)
}
