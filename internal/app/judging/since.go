package judging

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/araddon/dateparse"

	"perfdb/internal/app"
	"perfdb/internal/text/lazy"
	"perfdb/internal/warehouse"
)

var daysOrWeeks = lazy.MustCompile(`^(\d{1,4}(?:\.\d+)?)([dw])$`)

// ParseAge reads a Go duration, or a number of days or weeks.
func ParseAge(text string) (time.Duration, error) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	hours := time.Duration(1)
	if parts := daysOrWeeks.FindStringSubmatch(text); parts != nil {
		text, hours = parts[1]+"h", map[string]time.Duration{"d": 24, "w": 7 * 24}[parts[2]]
	}
	age, err := time.ParseDuration(text)
	if err != nil || age <= 0 {
		return 0, errors.New("give a time above 0, as 90m, 12h or 7d")
	}
	return age * hours, nil
}

// parseSince reads an age, a date in the local zone, or a REF, which stands for the start of its oldest run.
func parseSince(ctx context.Context, runs warehouse.Reader, text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if age, err := ParseAge(text); err == nil {
		return now.Add(-age), nil
	}
	if selection, err := runs.Select(ctx, text); err == nil && !selection.Rows[0].StartedAt.IsZero() {
		return selection.Rows[0].StartedAt, nil
	}
	if _, err := dateparse.ParseStrict(text); errors.Is(err, dateparse.ErrAmbiguousMMDD) {
		return time.Time{}, app.UsageErrorf("--since %s does not say which is the day and which the month; write it as 2026-01-31", text)
	}
	date, err := dateparse.ParseLocal(text)
	if err != nil || date.Year() < 1970 {
		return time.Time{}, app.UsageErrorf("--since %s is not a date (2026-01-31), an age (30d) or a run with a start time", text)
	}
	return date, nil
}
