package runner

import (
	"context"

	"perfdb/runner/internal/load"
	"perfdb/schema"
)

// A kind is one sort of workload. Each has a file, with all that sets it apart.
// One that is much like serve embeds it. Points have their defaults, except in
// claims, withDefaults and dial.
type kind interface {
	claims(Point) bool
	withDefaults(Point) Point
	// validate refuses what no server could make right.
	validate(Point) error
	// identify adds to a workload's options whatever else a server could tell
	// apart. It leaves defaults out, so that spelling one out changes no id.
	identify(p Point, options map[string]string)
	// dial says how a search varies the load of a point, or is nil where there is none to vary.
	dial(start Point) *dial
	// needsText reports whether prompts cannot be token ids, as when text is added to them.
	needsText() bool
	// fit refuses, or notes, what the target cannot take, before any load.
	fit(Point, *target, *notes) error
	// overCapacity says why a point is not run, or returns "".
	overCapacity(Point, *target) string
	newDriver(*measurement) driver
}

// A driver takes one point of its kind through a measurement.
type driver interface {
	// warmUp sends what is not measured.
	warmUp(context.Context, *load.Load)
	shape() load.Shape
	// offer sends the measured load.
	offer(context.Context, *load.Load)
	// record counts an exchange. Many streams call it at once.
	record(*load.Exchange)
	// fraction is how much of the point is done.
	fraction(Progress) float64
	// summarize fills in the row's status and numbers.
	summarize(*schema.Result)

	// The rest are for a row whose status is ok.

	warn(*schema.Result, *load.Load)
	// isCold reports whether the prompts were meant to miss the prefix cache.
	isCold() bool
	// lagYardstick is the time beside which a late send matters, or nil if none does.
	lagYardstick(*schema.Result) *float64
}

// A kindList is asked in order, so a new kind goes first. The last claims every point.
type kindList []kind

// newKinds returns kinds that remember nothing yet. A run keeps one list, so that
// a kind can carry what it learns from point to point.
func newKinds(traces excerpts) kindList {
	return kindList{replay{excerpts: traces}, conversation{}, &decode{}, prefill{}, serve{}}
}

func (l kindList) of(p Point) kind {
	for _, k := range l {
		if k.claims(p) {
			return k
		}
	}
	panic("runner: no kind claims the point")
}

func kindOf(p Point) kind { return newKinds(nil).of(p) }
