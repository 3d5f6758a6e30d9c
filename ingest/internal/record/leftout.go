package record

import (
	"perfdb/internal/misread"
	"perfdb/schema"
)

// A LeftOut is a row or a result that an earlier perfdb stored and that is no measurement.
type LeftOut = misread.LeftOut

// LeaveOut records what an earlier perfdb may have stored of this input, so that it can be replaced.
func (in *Input) LeaveOut(label string, numbers ...float64) {
	in.LeftOut = append(in.LeftOut, LeftOut{Label: label, Numbers: numbers})
}

// Numbers returns every number of a row, for LeaveOut.
func Numbers(row *schema.Result) []float64 { return misread.Numbers(row) }
