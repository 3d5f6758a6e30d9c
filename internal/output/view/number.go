package view

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Unknown stands for NULL in a table.
const Unknown = "–"

// Number writes a measurement with at least three significant figures and
// grouped thousands: 18,093, 219, 13.2, 0.512.
func Number(x float64) string {
	size := math.Abs(x)
	switch {
	case x == 0: // which may have a sign
		return "0"
	case size >= 99.95 && size < math.MaxInt64:
		return humanize.Comma(int64(math.Round(x)))
	case size >= 9.995:
		return strconv.FormatFloat(x, 'f', 1, 64)
	case size >= 0.9995:
		return strconv.FormatFloat(x, 'f', 2, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

// Optional writes a measurement that may be NULL.
func Optional(x *float64) string {
	if x == nil {
		return Unknown
	}
	return Number(*x)
}

// OptionalInt writes a count that may be NULL.
func OptionalInt(n *int) string {
	if n == nil {
		return Unknown
	}
	return humanize.Comma(int64(*n))
}

// Millis writes a latency that may be NULL, with its unit.
func Millis(ms *float64) string {
	if ms == nil {
		return Unknown
	}
	return Number(*ms) + " ms"
}

// Count writes a number of things, as "1 run" or "1,200 runs".
func Count(n int, singular string) string {
	plural := "" // the library's own
	if strings.HasSuffix(singular, "launch") {
		plural = singular + "es"
	}
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, singular, plural)
}

// Timestamp writes a time to the minute, with the local zone.
func Timestamp(t time.Time) string {
	if t.IsZero() {
		return Unknown
	}
	return t.Local().Format("2006-01-02 15:04 MST")
}

// Span writes a length of time as people say it: "4.2 s", "3 min 20 s", "2 h 5 min".
func Span(d time.Duration) string {
	switch seconds := int(d.Round(time.Second).Seconds()); {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case seconds < 120:
		return fmt.Sprintf("%d s", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%d h %d min", seconds/3600, seconds/60%60)
	}
}

// Percent writes a change with its sign, as "+13.3%".
func Percent(pct float64) string {
	switch size := math.Abs(pct); {
	case size < 0.05:
		return "0.0%"
	case size >= 99.95:
		return fmt.Sprintf("%+.0f%%", pct)
	}
	return fmt.Sprintf("%+.1f%%", pct)
}

// OptionalPercent writes a change that may be NULL.
func OptionalPercent(pct *float64) string {
	if pct == nil {
		return Unknown
	}
	return Percent(*pct)
}

// sixFigures drops the digits that no measurement has, but none before the point.
func sixFigures(x float64) string {
	if x == 0 { // SQL rounds a small loss to -0
		return "0"
	}
	if size := math.Abs(x); size >= 1e5 && size < 1e21 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}
