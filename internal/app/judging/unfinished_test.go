package judging

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/judge"
	"perfdb/internal/test/rowtest"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// A sweptWarehouse knows names, the name of a sweep, and the filter for all sweeps.
type sweptWarehouse struct {
	warehouse.Reader
	rows []schema.Result
}

func (w sweptWarehouse) Whole() (warehouse.Reader, error) { return w, nil }

func (sweptWarehouse) LeftOn(string) string { return "" }

func (w sweptWarehouse) Select(_ context.Context, ref string) (schema.Selection, error) {
	rows := slices.DeleteFunc(slices.Clone(w.rows), func(row schema.Result) bool {
		return ref != "" && !strings.HasPrefix(ref, "spec=") && !strings.HasPrefix(row.Name+"/", ref+"/")
	})
	return schema.Selection{Ref: ref, Rows: rows}, nil
}

func (w sweptWarehouse) Skim(ctx context.Context, ref string, _ ...string) ([]schema.Result, error) {
	selection, err := w.Select(ctx, ref)
	return selection.Rows, err
}

func (sweptWarehouse) List(_ context.Context, _ string, page warehouse.Page) ([][]schema.Result, int, error) {
	if page.IsFilter {
		return nil, 0, nil
	}
	return nil, 0, warehouse.ErrNoMatch
}

func (sweptWarehouse) Related(context.Context, []schema.Result) ([]schema.Result, error) {
	return nil, nil
}

func (sweptWarehouse) Problems() []string { return nil }

// swept takes nights such as "c 8,16 8": a sweep's id, the values that it planned and those
// that have a run, perhaps followed by more of their columns.
func swept(nights ...string) sweptWarehouse {
	var diary rowtest.Diary
	var w sweptWarehouse
	for _, night := range nights {
		words := strings.Fields(night)
		for n := range strings.SplitSeq(words[2], ",") {
			row := diary.Runs("output_tok_s=1000 name=s/n=" + n + " flags.n=" + n + " " + strings.Join(words[3:], " "))[0]
			row.Spec = fmt.Sprintf(`{"sweep":["n=%s"],"recorded":{"sweep_id":%q,"variant":"n=%s"}}`, words[1], words[0], n)
			w.rows = append(w.rows, row)
		}
	}
	return w
}

func TestASweepThatLacksAPlannedSetupFailsTheGate(t *testing.T) {
	const cut = "c 8,16 8"
	for name, c := range map[string]struct {
		nights      []string
		ref, broken string
	}{
		"whole":                    {nil, "s", ""},
		"cut short":                {[]string{cut}, "s", "s/n=16"},
		"only the missing setup":   {[]string{cut}, "s/n=16", "s/n=16"},
		"only the measured setup":  {[]string{cut}, "s/n=8", ""},
		"resumed":                  {[]string{cut, "c 8,16 16"}, "s", ""},
		"swept again":              {[]string{cut, "d 8,16 8,16"}, "s", ""},
		"dropped on purpose":       {[]string{"c 8 8"}, "s", ""},
		"dropped after a cut":      {[]string{cut, "d 8 8"}, "s", ""},
		"excluded":                 {[]string{cut + " tags.baseline=exclude"}, "s", ""},
		"a new setup is missing":   {[]string{"c 8,16,32 8,16"}, "s", "s/n=16"},
		"whole on another machine": {[]string{cut, "d 8,16 8,16 gpu=A100", "e 8,16 8,16 gpu=A100"}, "s", "s/n=16"},
	} {
		t.Run(name, func(t *testing.T) {
			runs := swept(append([]string{"a 8,16 8,16", "b 8,16 8,16"}, c.nights...)...)
			check, err := Check(t.Context(), runs, CheckRequest{Ref: c.ref, Against: "s"})
			if err != nil {
				t.Fatal(err)
			}
			if check.Passed != (c.broken == "") || !check.Passed && !strings.Contains(check.Problems[0], "--resume") {
				t.Errorf("passed: %v; problems: %q", check.Passed, check.Problems)
			}
			statuses, err := Status(t.Context(), runs, c.ref, judge.StatusOptions{})
			if err != nil {
				t.Fatal(err)
			}
			broken := ""
			for _, status := range statuses {
				if status.State == judge.StateBroken {
					broken += status.Name
				}
			}
			if broken != c.broken {
				t.Errorf("%q is broken, want %q", broken, c.broken)
			}
		})
	}
}

func TestComparingASweepNamesTheSetupThatItLacks(t *testing.T) {
	runs := swept("a 8,16,32 8,16")
	const want = "planned n=32"
	_, err := Compare(t.Context(), runs, []string{"s"}, judge.CompareOptions{Gate: true})
	if !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("the gate gives %v", err)
	}
	runs.Reader = &busyWarehouse{}
	comparison, err := Compare(t.Context(), runs, []string{"s"}, judge.CompareOptions{})
	if err != nil || !strings.Contains(strings.Join(comparison.Warnings, "\n"), want) {
		t.Errorf("got %+v, %v", comparison, err)
	}
}

func TestThePlannedSetupsAreSpeltAsTheirRunsRecordThem(t *testing.T) {
	spec := storedSpec{Sweep: []string{"n = 8, 16", "c={a:1,b:2},"}}
	want := []string{"n=8,c={a:1,b:2}", "n=16,c={a:1,b:2}", "n=8,c=", "n=16,c="}
	if got := spec.variants(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
