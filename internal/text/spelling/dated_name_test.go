package spelling

import (
	"strings"
	"testing"
)

func TestWithoutDate(t *testing.T) {
	for date := range strings.SplitSeq("2026-03-04 | 20260304_101500 | 2026-3-4 | 04-03-2026 | 4.3.2026 | 03_14_26 | 26-03-04 | "+
		"04Mar2026 | Mar-04-2026 | March 4, 2026 | mar4 | 2026-Mar-04 | 2026-03 | 2026-W10 | Wed_2026-03-04 | date=2026-03-04 | "+
		"2026-03-04T10:15:00+01:00 | 2026-03-04T10-15-00.123Z | 2026-03-04_10h15", " | ") {
		for name, want := range map[string]string{date: "", "nightly-" + date: "nightly", "a_" + date + "_tp2": "a_tp2"} {
			if got := WithoutDate(name); got != want {
				t.Errorf("%s becomes %q, want %q", name, got, want)
			}
		}
	}
	for name := range strings.FieldsSeq("tp2 1024-128 2048-16 isl2048-osl12 v0.10.2 marlin-4 decode-8 llama-3.1-70b 8-16-32 16-32-64") {
		if got := WithoutDate(name); got != name {
			t.Errorf("%s becomes %q", name, got)
		}
	}
}
