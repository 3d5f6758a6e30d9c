package importing

import (
	"strings"
	"testing"
)

func TestALongNameKeepsBothEnds(t *testing.T) {
	const usual = "agg_dsr1_1k8k/deepseek-r1-0528-h200-sglang-fp8-tp8"
	if got := shortName(usual); got != usual {
		t.Errorf("a usual name became %q", got)
	}
	want := "a" + strings.Repeat("é", 35) + "…" + strings.Repeat("é", 35) + "z"
	if got := shortName("a" + strings.Repeat("é", 300) + "z"); got != want {
		t.Errorf("a long name became %q", got)
	}
}
