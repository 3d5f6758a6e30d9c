package spelling

import "strings"

// A Unit converts to its kind's unit in the schema.
type Unit struct {
	Kind   string
	Factor float64
}

// The kinds of Unit, in words that complete a message.
const (
	KindTime     = "a time"
	KindTokens   = "tokens a second"
	KindRequests = "requests a second"
	KindCount    = "a count"
	KindMemory   = "gigabytes"
	KindPower    = "watts"
	KindShare    = "a share"
)

// Units are the units by their spellings.
var Units = Index(map[Unit]string{
	{KindTime, 1e-6}:         "ns nanoseconds",
	{KindTime, 1e-3}:         "us µs μs microseconds",
	{KindTime, 1}:            "ms msec msecs millis millisecond milliseconds",
	{KindTime, 1000}:         "s sec secs second seconds",
	{KindTime, 60000}:        "min mins minutes",
	{KindTokens, 1}:          "toks",
	{KindRequests, 1}:        "reqs persec",
	{KindRequests, 1 / 60.0}: "rpm",
	{KindCount, 1}:           "tokens token tok requests users",
	{KindMemory, 1}:          "gb gib",
	{KindPower, 1}:           "w",
	{KindShare, 0.01}:        "%",
})

// UnitNamed reads a unit in any spelling, as "tokens/sec".
func UnitNamed(text string) (Unit, bool) {
	u, ok := Units[strings.Join(Words(text), "")]
	return u, ok
}
