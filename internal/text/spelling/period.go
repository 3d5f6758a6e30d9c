package spelling

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"perfdb/internal/text/lazy"
)

// A Period is the time that a date stands for: "2026-03" is all of March.
type Period struct {
	Start, End time.Time // End is the first moment after it
}

var (
	ago       = lazy.MustCompile(`(?i)^(\d{1,4}) ?(h|hours?|d|days?|w|weeks?)( ago)?$`)
	clockPart = lazy.MustCompile(`\d:\d\d(:\d\d(\.\d+)?)?`)
	// Layouts that name no day, or no minute, or have no colon to show their precision.
	periodLayouts = []struct {
		layout string
		months int
		length time.Duration
	}{
		{"2006", 12, 0}, {"2006-1", 1, 0}, {"2006-1-2", 0, day}, {"2006/1", 1, 0}, {"1/2006", 1, 0}, {"Jan 2006", 1, 0},
		{"January 2006", 1, 0}, {"2006-1-2T15", 0, time.Hour}, {"2006-1-2 15", 0, time.Hour},
		{"2006-1-2T15:04Z07:00", 0, time.Minute}, {"20060102-1504", 0, time.Minute},
		{"20060102-150405", 0, time.Second}, {"20060102T150405", 0, time.Second}, {"20060102150405", 0, time.Second},
		{"2006-01-02-15-04-05", 0, time.Second}, {"2006-01-02T15-04-05", 0, time.Second},
	}
)

const day = 24 * time.Hour

// ParsePeriod reads a date that someone typed or put in a file's name, as ParseDate does. It also
// takes a year, a month, today, yesterday and an age such as "7d ago". Its error starts with the text.
func ParsePeriod(text string, now time.Time) (Period, error) {
	text = strings.Join(strings.Fields(text), " ")
	if period, ok := relativePeriod(text, now); ok {
		return period, nil
	}
	plain := strings.ReplaceAll(text, "_", "-") // as in a file's name
	for _, form := range periodLayouts {
		start, err := time.Parse(form.layout, plain)
		if err == nil && !Storable(start).IsZero() {
			return Period{start.UTC(), start.UTC().AddDate(0, form.months, 0).Add(form.length)}, nil
		}
	}
	start, err := ParseDate(text, "")
	switch {
	case errors.Is(err, ErrNeedsOption):
		return Period{}, fmt.Errorf("%q does not say which is the day and which the month; write 2026-03-04", text)
	case err != nil:
		return Period{}, fmt.Errorf("%q %w", text, err)
	}
	return Period{start, start.Add(precisionOf(text, start))}, nil
}

func relativePeriod(text string, now time.Time) (Period, bool) {
	today := now.UTC().Truncate(day)
	switch strings.ToLower(text) {
	case "now":
		return Period{Storable(now), Storable(now).Add(time.Microsecond)}, true
	case "today":
		return Period{today, today.Add(day)}, true
	case "yesterday":
		return Period{today.Add(-day), today}, true
	}
	match := ago.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return Period{}, false
	}
	count, _ := strconv.Atoi(match[1]) // four digits at most
	unit := map[byte]time.Duration{'h': time.Hour, 'd': day, 'w': 7 * day}[match[2][0]]
	start := now.UTC().Add(-time.Duration(count) * unit).Truncate(time.Microsecond)
	return Period{start, start.Add(time.Microsecond)}, true
}

func precisionOf(text string, start time.Time) time.Duration {
	switch clock := clockPart.FindStringSubmatch(text); {
	case clock == nil && start.Equal(start.Truncate(day)):
		return day
	case clock != nil && clock[1] == "":
		return time.Minute
	case clock == nil || clock[2] == "":
		return time.Second
	}
	digits := len(clockPart.FindStringSubmatch(text)[2]) - len(".")
	precision := time.Second
	for range min(digits, 6) {
		precision /= 10
	}
	return precision
}
