package record

import (
	"cmp"
	"slices"

	"perfdb/schema"
)

// Figures are the metrics of some rows, by which a second telling of one of them is known.
type Figures struct {
	sorted []figure
}

type figure struct {
	value float64
	row   *schema.Result
}

// FiguresIn indexes the rows of runs.
func FiguresIn(runs []*Run) Figures {
	var all []figure
	for _, run := range runs {
		for i := range run.Rows {
			for _, value := range MetricValues(&run.Rows[i]) {
				all = append(all, figure{value, &run.Rows[i]})
			}
		}
	}
	slices.SortFunc(all, func(a, b figure) int { return cmp.Compare(a.value, b.value) })
	return Figures{all}
}

// MetricValues returns a row's metrics that are above 0.
func MetricValues(row *schema.Result) []float64 {
	var values []float64
	for _, metric := range metrics {
		if value, ok := metric.Of(row); ok && value > 0 {
			values = append(values, value)
		}
	}
	return values
}

// Hold reports whether one row has most of values, under any metric and but for rounding.
func (f Figures) Hold(values []float64) bool {
	const (
		rounding   = 0.005 // of three digits
		maxMatches = 1000
	)
	counts := map[*schema.Result]int{}
	for _, value := range values {
		from, _ := slices.BinarySearchFunc(f.sorted, value*(1-rounding), func(a figure, least float64) int {
			return cmp.Compare(a.value, least)
		})
		seen := map[*schema.Result]bool{}
		for _, near := range f.sorted[from:min(len(f.sorted), from+maxMatches)] {
			if near.value > value*(1+rounding) {
				break
			}
			seen[near.row] = true
		}
		for row := range seen {
			counts[row]++
			if 2*counts[row] > len(values) {
				return true
			}
		}
	}
	return false
}
