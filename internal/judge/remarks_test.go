package judge

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"perfdb/schema"
)

func TestEachDoubtIsSaidOnceAndTheSeriousFirst(t *testing.T) {
	var remarks Remarks
	row := &schema.Result{}
	row.Warnings = []string{"the KV cache was 97% full", "its authors later withdrew this figure"}
	remarks.Warn(StoredDoubts(row, Place{Side: "a"})...)
	remarks.Warnings = append(remarks.Warnings, "from a file")
	remarks.Warn(StoredDoubts(row, Place{Side: "b"})...)
	remarks.Warn(
		Doubt{Text: "alike", Places: []Place{{"a", "c=1"}, {"a", "c=8"}, {"b", "c=1"}, {"b", "c=8"}, {"a", "c=1"}}},
		Doubt{Text: "apart", Places: []Place{{"a", "c=1"}}},
		Doubt{Text: "apart", Places: []Place{{"b", "c=8"}}},
	)
	want := []string{
		"a and b: its authors later withdrew this figure",
		"from a file",
		"a and b: alike (c=1, c=8)",
		"apart (a at c=1; b at c=8)",
		"a and b: the KV cache was 97% full",
	}
	if diff := cmp.Diff(want, remarks.Warnings); diff != "" {
		t.Error(diff)
	}
}

func TestWhatASideDoesNotRecordIsNoDifference(t *testing.T) {
	launched := func(gpu, seqs string) Side {
		return Side{Setup: schema.Setup{GPU: gpu, LaunchCmd: "vllm serve", Flags: map[string]string{"max-num-seqs": seqs}}}
	}
	for name, c := range map[string]struct {
		first, third Side
		known, lacks []string
	}{
		"nothing is recorded":       {Side{}, launched("H200", "8"), nil, []string{"gpu", "flags"}},
		"the others differ":         {Side{}, launched("H200", "16"), []string{"flags.max-num-seqs"}, []string{"gpu"}},
		"a flag was left unchanged": {Side{Setup: schema.Setup{LaunchCmd: "vllm serve"}}, launched("H200", "8"), []string{"flags.max-num-seqs"}, []string{"gpu"}},
	} {
		second := launched("H200", "8")
		comparison := Comparison{Sides: []Side{c.first, second, c.third}, Differences: Differences(c.first.Setup, second.Setup, c.third.Setup)}
		known, unrecorded := comparison.KnownDifferences()
		var keys []string
		for _, difference := range known {
			keys = append(keys, difference.Key)
		}
		if !cmp.Equal(keys, c.known) || !cmp.Equal(unrecorded, [][]string{c.lacks, nil, nil}) {
			t.Errorf("%s: %v differ, and %v are not recorded", name, keys, unrecorded)
		}
	}
}
