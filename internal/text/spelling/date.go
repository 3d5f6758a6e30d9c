package spelling

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/araddon/dateparse"

	"perfdb/internal/text/lazy"
)

// Values of Options.DateOrder.
const (
	DayFirst   = "dmy"
	MonthFirst = "mdy"
)

var (
	numericDate = lazy.MustCompile(`^(\d{1,2})([./-]) ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b,?(.*)$`)
	clockTime   = lazy.MustCompile(`(?i)^\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?$`)
	serialDate  = lazy.MustCompile(`^[3-7]\d{4}([.,]\d+)?$`)
	namedZone   = lazy.MustCompile(`\d ?(?i:[ap]m )?([A-Z]{2,4}T)\b`)

	spreadsheetEpoch = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	// ErrNotDate completes a sentence about a cell.
	ErrNotDate = errors.New("is not a date; write it as 2026-03-04 or 2026-03-04T15:00:00Z")
)

// DateOrderOf returns the order that some cell proves, or "".
func DateOrderOf(cells []string) string {
	var days, months bool
	for _, cell := range cells {
		if match := numericDate.FindStringSubmatch(cell); match != nil {
			first, _ := strconv.Atoi(match[1])
			second, _ := strconv.Atoi(match[3])
			days = days || first > 12
			months = months || second > 12
		}
	}
	switch {
	case days == months:
		return ""
	case days:
		return DayFirst
	}
	return MonthFirst
}

// ParseDate reads a time as people and spreadsheets write it. One without a zone is UTC.
func ParseDate(text, order string) (time.Time, error) {
	if match := numericDate.FindStringSubmatch(text); match != nil {
		iso, err := isoDate(match, order)
		if err != nil {
			return time.Time{}, err
		}
		text = iso
	}
	if serialDate.MatchString(text) {
		days, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64) // the pattern is a number
		return spreadsheetEpoch.Add(time.Duration(days * 24 * float64(time.Hour))).Round(time.Second), nil
	}
	if zone := namedZone.FindStringSubmatch(text); zone != nil && zone[1] != "GMT" {
		return time.Time{}, fmt.Errorf("names the zone %s, which has no single meaning; "+
			"write an offset such as -08:00", zone[1])
	}
	for _, layout := range []string{
		time.RFC3339Nano, "20060102-150405", "2-Jan-2006", "2-Jan-06", "2-Jan-2006 15:04", "2-Jan-2006 15:04:05",
	} {
		if parsed, err := time.Parse(layout, text); err == nil && !Storable(parsed).IsZero() {
			return Storable(parsed), nil
		}
	}
	parsed, err := dateparse.ParseIn(text, time.UTC)
	if err != nil || Storable(parsed).IsZero() {
		return time.Time{}, ErrNotDate
	}
	return Storable(parsed), nil
}

// IsClockTime reports whether text is a time of day alone.
func IsClockTime(text string) bool { return clockTime.MatchString(text) }

// IsDate reports whether text looks like a date, and not like a duration or a count.
func IsDate(text string) bool {
	_, err := ParseDate(text, DayFirst)
	return strings.ContainsAny(text, "-/:") && (err == nil || numericDate.MatchString(text))
}

func isoDate(match []string, order string) (string, error) {
	day, _ := strconv.Atoi(match[1])
	month, _ := strconv.Atoi(match[3])
	year, _ := strconv.Atoi(match[4])
	if year < 100 {
		year += 2000
	}
	if match[2] == "." { // nobody writes the month first with dots
		order = cmp.Or(order, DayFirst)
	}
	order = cmp.Or(order, DateOrderOf(match[:1]))
	switch {
	case order == MonthFirst:
		day, month = month, day
	case order == "" && day > 12:
		return "", ErrNotDate
	case order == "" && day != month:
		return "", OptionErrorf("could be %d %s or %d %s; give --date-order dmy or --date-order mdy",
			day, time.Month(month), month, time.Month(day))
	}
	return fmt.Sprintf("%04d-%02d-%02d%s", year, month, day, match[5]), nil
}

// Storable returns the zero time for a year in which nothing was measured.
func Storable(t time.Time) time.Time {
	t = t.UTC()
	if t.Year() < 1970 || t.Year() > 9999 {
		return time.Time{}
	}
	return t.Truncate(time.Microsecond)
}
