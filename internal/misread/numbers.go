package misread

import (
	"encoding/json"
	"slices"
	"strconv"

	"perfdb/schema"
)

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
			for _, entry := range value {
				numbers = appendNumber(numbers, entry)
			}
		}
	}
	for _, member := range extraOf(row) {
		numbers = appendNumber(numbers, member)
	}
	return numbers
}

func extraOf(row *schema.Result) (extra map[string]any) {
	_ = json.Unmarshal([]byte(row.Extra), &extra) // what is no object has no members
	return extra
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

// A number is compared to seven digits, which forgives the rounding of a change of unit.
type number = float32

type numberSet map[number]bool

func setOf(numbers []float64) numberSet {
	set := make(numberSet, len(numbers))
	for _, x := range numbers {
		set[number(x)] = true
	}
	return set
}

// A figure is a metric of a row that its file stated.
type figure struct {
	metric *schema.Metric
	// spellings are what the file's number may have been: the value itself, and then the same in other units.
	spellings []number
}

var metrics = schema.Metrics()

// Columns names what File.MayHold reads of a row.
func Columns() []string {
	names := []string{"gpu_count"}
	for _, metric := range metrics {
		names = append(names, metric.Name)
	}
	return names
}

func figuresOf(row *schema.Result) []figure {
	var figures []figure
	for i := range metrics {
		metric := &metrics[i]
		value, known := metric.Of(row)
		if !known || value == 0 || isDerived(metric.Name, row) {
			continue
		}
		spellings := []number{number(value)}
		if metric.Unit == "ms" {
			spellings = append(spellings, number(value/1000), number(value*1000))
		} else if metric.Name == "output_tok_s" && row.OutputTokSPerGPU != nil {
			spellings = append(spellings, number(*row.OutputTokSPerGPU))
		}
		figures = append(figures, figure{metric, spellings})
	}
	return figures
}

func isDerived(metric string, row *schema.Result) bool {
	switch metric {
	case "output_tok_s_per_gpu":
		return row.OutputTokS != nil
	case "user_tok_s":
		return row.TPOTP50 != nil && number(*row.UserTokS) == number(1000 / *row.TPOTP50)
	}
	return false
}

// SameFigures reports whether two readings of one run agree in what was measured.
func SameFigures(a, b []schema.Result) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		differs := func(metric schema.Metric) bool {
			x, inA := metric.Of(&a[i])
			y, inB := metric.Of(&b[i])
			followsGPUs := metric.Name == "output_tok_s_per_gpu" && a[i].OutputTokS != nil
			return !followsGPUs && (inA != inB || number(x) != number(y))
		}
		if a[i].Status != b[i].Status || slices.ContainsFunc(metrics, differs) {
			return false
		}
	}
	return true
}

// inSamePlaces reports whether other has each of a row's figures in the same column.
func inSamePlaces(row, other *schema.Result) bool {
	for _, f := range figuresOf(row) {
		if value, known := f.metric.Of(other); !known || number(value) != f.spellings[0] {
			return false
		}
	}
	return true
}

// hasNoRival is false where today's reading has, in the column of an old figure, a number that the old row had nowhere.
func hasNoRival(old, now *schema.Result) bool {
	numbers := setOf(Numbers(old))
	isKnown := func(x number) bool { return numbers[x] }
	for _, f := range figuresOf(now) {
		if _, wasRead := f.metric.Of(old); wasRead && !slices.ContainsFunc(f.spellings, isKnown) {
			return false
		}
	}
	return true
}
