package record

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"perfdb/schema"
)

// A LeftOut is a row or a result that an earlier perfdb stored and that is no
// measurement, such as a table's Max row or a warm-up. Its numbers identify that run.
type LeftOut struct {
	Label   string
	Numbers []float64
}

// LeaveOut records what an earlier perfdb may have stored of this input, so that it can be replaced.
func (in *Input) LeaveOut(label string, numbers ...float64) {
	in.LeftOut = append(in.LeftOut, LeftOut{Label: label, Numbers: numbers})
}

// Numbers returns every number of a row, whichever column, flag, tag or member of extra holds it.
func Numbers(row *schema.Result) []float64 {
	var numbers []float64
	for _, column := range schema.Results.Columns {
		if column.Group == "Position" {
			continue
		}
		switch value := column.Get(row).(type) {
		case int64:
			numbers = append(numbers, float64(value))
		case float64:
			numbers = append(numbers, value)
		case map[string]string:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				numbers = appendNumber(numbers, value[key])
			}
		}
	}
	var extra map[string]any
	_ = json.Unmarshal([]byte(row.Extra), &extra) // what is no object holds no number
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		numbers = appendNumber(numbers, extra[key])
	}
	return numbers
}

func appendNumber(numbers []float64, value any) []float64 {
	switch value := value.(type) {
	case float64:
		return append(numbers, value)
	case string:
		if number, err := strconv.ParseFloat(value, 64); err == nil {
			return append(numbers, number)
		}
		if count, err := schema.ParseTokens(value); err == nil {
			return append(numbers, float64(count))
		}
	}
	return numbers
}
