package ingest

import (
	"strings"

	"perfdb/schema"
)

// A unit converts to its kind's unit in the schema.
type unit struct {
	kind   string
	factor float64
}

const (
	kindTime     = "a time"
	kindTokens   = "tokens a second"
	kindRequests = "requests a second"
	kindCount    = "a count"
	kindMemory   = "gigabytes"
	kindPower    = "watts"
	kindShare    = "a share"
)

var units = spellings(map[unit]string{
	{kindTime, 1e-6}:         "ns nanoseconds",
	{kindTime, 1e-3}:         "us µs μs microseconds",
	{kindTime, 1}:            "ms msec msecs millis millisecond milliseconds",
	{kindTime, 1000}:         "s sec secs second seconds",
	{kindTime, 60000}:        "min mins minutes",
	{kindTokens, 1}:          "toks",
	{kindRequests, 1}:        "reqs persec",
	{kindRequests, 1 / 60.0}: "rpm",
	{kindCount, 1}:           "tokens token tok requests users",
	{kindMemory, 1}:          "gb gib",
	{kindPower, 1}:           "w",
	{kindShare, 0.01}:        "%",
})

func spellings[T comparable](words map[T]string) map[string]T {
	meanings := map[string]T{}
	for meaning, list := range words {
		for word := range strings.FieldsSeq(list) {
			meanings[word] = meaning
		}
	}
	return meanings
}

func unitNamed(text string) (unit, bool) {
	u, ok := units[strings.Join(words(text), "")]
	return u, ok
}

// storedUnits goes by the units of the schema's columns.
var storedUnits = map[string]unit{
	"ms":    {kindTime, inMilliseconds},
	"s":     {kindTime, inSeconds},
	"tok/s": {kindTokens, 1},
	"req/s": {kindRequests, 1},
	"GB":    {kindMemory, 1},
	"W":     {kindPower, 1},
	"share": {kindShare, 1},
}

// unitIn returns the unit that a column stores.
func unitIn(name string) unit {
	column, _ := schema.Results.Column(name)
	if stored, ok := storedUnits[column.Unit]; ok {
		return stored
	}
	return unit{kindCount, 1}
}
