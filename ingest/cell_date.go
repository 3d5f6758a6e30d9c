package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/araddon/dateparse"
)

// Values of Options.DateOrder.
const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
)

var (
	numericDate = regexp.MustCompile(`^(\d{1,2})([./-]) ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b,?(.*)$`)
	clockTime   = regexp.MustCompile(`(?i)^\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?$`)
	serialDate  = regexp.MustCompile(`^[3-7]\d{4}([.,]\d+)?$`)
	namedZone   = regexp.MustCompile(`\d ?(?i:[ap]m )?([A-Z]{2,4}T)\b`)

	spreadsheetEpoch = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	errNotDate       = errors.New("is not a date; write it as 2026-03-04 or 2026-03-04T15:00:00Z")
)

// dateOrderOf returns the order that some cell proves, or "".
func dateOrderOf(cells []string) string {
	var days, months bool
	for _, cell := range cells {
		if match := numericDate.FindStringSubmatch(cell); match != nil {
			first, _ := strconv.Atoi(match[1])
			second, _ := strconv.Atoi(match[3])
			days, months = days || first > 12, months || second > 12
		}
	}
	switch {
	case days == months:
		return ""
	case days:
		return dayFirst
	}
	return monthFirst
}

// parseDate reads a time as people and spreadsheets write it. One without a zone is UTC.
func parseDate(text, order string) (time.Time, error) {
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
		return time.Time{}, fmt.Errorf("names the zone %s, which has no single meaning; write an offset such as -08:00", zone[1])
	}
	for _, layout := range []string{time.RFC3339Nano, "20060102-150405", "2-Jan-2006", "2-Jan-06", "2-Jan-2006 15:04", "2-Jan-2006 15:04:05"} {
		if parsed, err := time.Parse(layout, text); err == nil && !storable(parsed).IsZero() {
			return storable(parsed), nil
		}
	}
	parsed, err := dateparse.ParseIn(text, time.UTC)
	if err != nil || storable(parsed).IsZero() {
		return time.Time{}, errNotDate
	}
	return storable(parsed), nil
}

func isoDate(match []string, order string) (string, error) {
	day, _ := strconv.Atoi(match[1])
	month, _ := strconv.Atoi(match[3])
	year, _ := strconv.Atoi(match[4])
	if year < 100 {
		year += 2000
	}
	if match[2] == "." { // nobody writes the month first with dots
		order = cmp.Or(order, dayFirst)
	}
	switch order = cmp.Or(order, dateOrderOf(match[:1])); {
	case order == monthFirst:
		day, month = month, day
	case order == "" && day > 12:
		return "", errNotDate
	case order == "" && day != month:
		return "", fmt.Errorf("could be %d %s or %d %s; give --date-order dmy or --date-order mdy",
			day, time.Month(month), month, time.Month(day))
	}
	return fmt.Sprintf("%04d-%02d-%02d%s", year, month, day, match[5]), nil
}
