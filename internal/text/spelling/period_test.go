package spelling

import (
	"strings"
	"testing"
	"time"
)

func TestAPeriodIsAsLongAsItsSpellingSays(t *testing.T) {
	now := time.Date(2026, 3, 14, 15, 0, 0, 0, time.UTC)
	for want, spellings := range map[string][]string{
		"2026-01-01 00:00:00 8760h0m0s": {"2026"},
		"2026-02-01 00:00:00 672h0m0s":  {"2026-02", "2026/2", "feb 2026", "February 2026"},
		"2026-03-13 00:00:00 24h0m0s": {
			"2026-03-13", "2026-3-13", "2026/03/13", "20260313", "2026_03_13", "13.03.2026", "13/3/2026", "3/13/2026",
			"13 March 2026", "13 mar 2026", "Mar 13, 2026", "March 13th, 2026", "March 13 2026", "13-Mar-2026", "Yesterday",
		},
		"2026-03-13 15:00:00 1h0m0s": {"2026-03-13T15"},
		"2026-03-13 15:04:00 1m0s":   {"2026-03-13 15:04", "2026-03-13T15:04", "2026-03-13T16:04+01:00", "20260313_1504"},
		"2026-03-13 15:04:05 1s":     {"2026-03-13T15:04:05Z", "20260313-150405", "2026-03-13_15-04-05"},
		"2026-03-13 15:04:05 10ms":   {"2026-03-13T15:04:05.25Z"},
		"2026-03-07 15:00:00 1µs":    {"7d", "7 days ago", "1w"},
	} {
		for _, text := range spellings {
			period, err := ParsePeriod(text, now)
			got := period.Start.Format(time.DateTime) + " " + period.End.Sub(period.Start).String()
			if err != nil || got != want {
				t.Errorf("%q is %s (%v), want %s", text, got, err, want)
			}
		}
	}
	for text, want := range map[string]string{"03/04/2026": "which is the day", "soon": "not a date", "2026-13-01": "not a date"} {
		if _, err := ParsePeriod(text, now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}
