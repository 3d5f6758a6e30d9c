package ingest

import "strings"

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

// unitIn returns the unit that a column stores.
func unitIn(column string) unit {
	switch {
	case strings.HasSuffix(column, "_ms"):
		return unit{kindTime, inMilliseconds}
	case column == "duration_s":
		return unit{kindTime, inSeconds}
	case strings.Contains(column, "tok_s"):
		return unit{kindTokens, 1}
	case strings.HasSuffix(column, "_per_s") || column == "rate":
		return unit{kindRequests, 1}
	case column == "gpu_memory_gb":
		return unit{kindMemory, 1}
	case column == "power_limit_w":
		return unit{kindPower, 1}
	case column == "prefix_hit_rate" || column == "kv_usage_max" || column == "client_cpu":
		return unit{kindShare, 1}
	}
	return unit{kindCount, 1}
}
