package main

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"perfdb/internal/judge"
	"perfdb/internal/test/rowtest"
	"perfdb/internal/text/compact"
	"perfdb/internal/warehouse/store"
	"perfdb/query"
	"perfdb/schema"
)

func TestJUnitIsTonightsWhenTheReaderHasGone(t *testing.T) {
	t.Parallel()
	d := newDrill(t)
	d.put(0, 1)
	d.perfdb("check", "latest", "--require", "output_tok_s>=1", "--junit", "report.xml")
	reader, writer, err := os.Pipe()
	d.check(err)
	d.check(reader.Close())
	defer writer.Close()
	command, _ := d.command("check", "latest", "--require", "output_tok_s>=1e9", "--junit", "report.xml")
	command.Stdout = writer
	if command.Run() == nil {
		t.Error("the check exits 0")
	}
	report, err := os.ReadFile(filepath.Join(d.dir, "report.xml"))
	if err != nil || !bytes.Contains(report, []byte(`failures="3"`)) {
		t.Errorf("%v\n%s", err, report)
	}
}

func TestAgainstWithALineEndIsNoFirstNight(t *testing.T) {
	t.Parallel()
	d := newDrill(t)
	d.put(0, 1)
	d.refuses("a line break", "check", "latest", "--against", "gate.json\r")
}

// status reads few columns, and must miss none that a verdict or its report rests on.
func TestStatusOfSkimmedRowsIsThatOfWholeOnes(t *testing.T) {
	t.Parallel()
	d := newDrill(t)
	var diary rowtest.Diary
	var bundles []schema.Bundle
	for _, name := range []string{"name=a phase=prefill input_tok_s=9000,9010,8990,5000 ", "name=b "} {
		for _, rows := range diary.Select(
			name+"commit=aaaaaaa image=one driver=1 output_tok_s=1000,1010,990,1005,995 tags.baseline=,accept,,exclude,",
			name+"commit=bbbbbbb run_status=interrupted output_tok_s=1000",
			name+"commit=bbbbbbb output_tok_s=1000 | | concurrency=99",
			name+"commit=ccccccc image=two driver=2 engine_version=9 power_limit_w=300 flags.x=,1 output_tok_s=500",
			name+"gpu=B200 | output_tok_s=1000 failed=0,0,70 | repeat=1 output_tok_s=1001",
		).Runs() {
			bundles = append(bundles, schema.Bundle{Results: rows})
		}
	}
	warehouse, err := store.Open(d.db)
	d.check(err)
	_, err = warehouse.Put(bundles...)
	d.check(err)
	db, err := query.Open(d.db, query.Options{})
	d.check(err)
	defer db.Close()
	whole, err := db.Select(t.Context(), "*")
	d.check(err)
	skimmed, err := db.Skim(t.Context(), "", judge.StatusColumns(nil)...)
	d.check(err)
	statusOf := func(rows []schema.Result) (lines []string) {
		for _, s := range judge.Statuses(rows, judge.StatusOptions{}) {
			facts := []any{s, s.Series, s.Misdated, s.BadRuns, s.AcceptCommand()}
			for _, run := range s.Trend(60).Runs {
				facts = append(facts, run.Value, run.Limit, run.State)
			}
			lines = append(lines, compact.Text(facts))
		}
		return lines
	}
	if got, want := statusOf(skimmed), statusOf(whole.Rows); len(want) != 4 || !reflect.DeepEqual(got, want) {
		t.Errorf("skimmed %+v\nwhole %+v", got, want)
	}
}
