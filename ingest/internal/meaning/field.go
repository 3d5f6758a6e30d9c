// Package meaning says what the words of a table mean: which column a heading names and how
// surely, and which load, GPU or model a title names. It knows nothing of rows or files.
package meaning

import (
	"slices"

	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// A Field says what a table's column holds.
type Field struct {
	Heading string
	Key     schema.Key    // its Column has no name where the cells go to extra
	Unit    spelling.Unit // of bare numbers; zero if the heading gives none
	Stated  bool          // the heading is a column's name, or was mapped
	Mapped  bool
	Doubt   Doubt
	// Later is set where perfdb 0.1.0 kept the cells in extra, as a run's id still does.
	Later bool

	Variant string // the words that set it apart from other columns of its metric, as "before"
	Lengths bool   // holds both lengths, as "128/2048"
	Summed  bool   // holds the tokens of all requests, for a column of their mean
	Labels  bool   // gives each row its label
	Secret  bool   // is dropped
	Clock   bool   // holds the time of day of the date in another column
}

// A Doubt says how likely a heading is to mean something else. Of two headings for
// one column, the less doubtful gets it.
type Doubt int

// The doubts, in rising order.
const (
	Certain Doubt = iota
	Likely        // "Aggregate tok/s"
	Vague         // "tok/s", "TTFT", "Context"
	Loose         // "Decode tok/s", "Batch size"
	remote        // "Peak tok/s"
)

var metrics = schema.Metrics()

// IsMetric reports whether the field gives a metric.
func (f Field) IsMetric() bool {
	return slices.ContainsFunc(metrics, func(metric schema.Metric) bool { return metric.Name == f.Column() })
}

// ExtraKey is the heading, except for the sum that perfdb 0.1.0 knew under a key of its own.
func (f Field) ExtraKey() string {
	if f.Summed && !f.Later && f.Column() == "mean_output_tokens" {
		return "total_output_tokens"
	}
	return f.Heading
}

// Unread returns the field of a column that goes to extra.
func (f Field) Unread() Field { return Field{Heading: f.Heading} }

// Column is the name of the field's column, or "" for extra.
func (f Field) Column() string { return f.Key.Column.Name }

// IsGuess reports whether the reading is to be marked as a guess.
func (f Field) IsGuess() bool { return f.Doubt > Vague || f.Doubt > Certain && f.IsMetric() }

// IsSame reports whether two fields want one slot.
func (f Field) IsSame(other Field) bool { return f.Slot() == other.Slot() }

// Suspicion leaves out the doubt of a latency, which is only about its statistic.
func (f Field) Suspicion() Doubt {
	if metric, _ := f.Key.Column.Metric(); metric.Family == schema.FamilyTPOT || metric.Family == schema.FamilyTTFT {
		return Certain
	}
	return f.Doubt
}

// IsCount reports whether a column counts the requests, tokens or seconds of one measurement.
func (f Field) IsCount() bool {
	return f.Key.Column.Group == "Outcome" && f.Column() != "status" || f.Summed
}

// Slot is what only one heading can have: a column, in one variant.
func (f Field) Slot() string { return f.Key.String() + " " + f.Variant }

func (f Field) rank() int {
	switch {
	case f.Stated:
		return -1
	case f.Later:
		return 2*int(f.Doubt) + 1
	}
	return 2 * int(f.Doubt)
}

// HasColumn reports whether some field gives a column.
func HasColumn(fields []Field, column string) bool {
	return slices.ContainsFunc(fields, func(f Field) bool { return f.Column() == column })
}

// As returns the field that reads the same cells into another column.
func (f Field) As(column string, doubt Doubt) Field {
	return Field{Heading: f.Heading, Key: KeyOf(column), Unit: f.Unit, Doubt: doubt, Later: true}
}

// IsBareSpeed reports whether the heading says "tok/s", and not of which tokens.
func (f Field) IsBareSpeed() bool { return f.Column() == "output_tok_s" && f.Doubt == Vague }
