package render

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/mattn/go-runewidth"

	"perfdb/internal/output/view"
)

func atWidth(width int, write func(*Output)) string {
	return printed(FormatTable, func(o *Output) {
		o.Width = width
		write(o)
	})
}

func checkFits(t *testing.T, text string, width int) {
	t.Helper()
	for line := range strings.SplitSeq(text, "\n") {
		if got := runewidth.StringWidth(line); got > width {
			t.Fatalf("a line of %d columns in %d:\n%s", got, width, text)
		}
	}
}

// randomTable also returns the cells that may never be shortened or left out.
func randomTable(random *rand.Rand) (table view.Table, essential []string) {
	kinds := []view.Column{{Right: true}, {Right: true}, {Whole: true}, {Cut: true}, {}, {Right: true, Spare: 1}}
	words := []string{"模型", "qwen", "-", " x", "/", "é", "🚀"}
	for c := range 1 + random.IntN(14) {
		column := kinds[random.IntN(len(kinds))]
		column.Title = fmt.Sprint("column no ", c)
		table.Columns = append(table.Columns, column)
	}
	for r := range 4 {
		var cells []string
		for c, column := range table.Columns {
			text := "a"
			for range random.IntN(40) {
				text += words[random.IntN(len(words))]
			}
			if column.Right {
				text = fmt.Sprintf("%d.%02d%d", random.IntN(1e5), c, r)
			} else if column.Whole {
				text = fmt.Sprintf("no change %02d%d", c, r)
			}
			if (column.Right || column.Whole) && column.Spare == 0 {
				essential = append(essential, text)
			}
			cells = append(cells, text)
		}
		table.Add(cells...)
	}
	return table, essential
}

func TestATableFitsAnyWidthWithItsNumbersAndVerdicts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		table, essential := randomTable(random)
		width := 60 + random.IntN(191)
		got := atWidth(width, func(o *Output) { o.Table(table) })
		checkFits(t, got, width)
		for _, text := range essential {
			if !strings.Contains(got, text) {
				t.Fatalf("%q is lost in %d columns:\n%s", text, width, got)
			}
		}
	}
}

func TestAPipeGetsEachRowWholeOnOneLine(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 30 {
		table, _ := randomTable(random)
		lines := strings.Split(atWidth(0, func(o *Output) { o.Table(table) }), "\n")
		if len(lines) != len(table.Rows)+2 {
			t.Fatalf("%d lines for %d rows", len(lines), len(table.Rows))
		}
		for r, row := range table.Rows {
			for _, cell := range row {
				if !strings.Contains(lines[r+1], cell.Text) {
					t.Fatalf("%q is not in %q", cell.Text, lines[r+1])
				}
			}
		}
	}
}

func TestANarrowTableKeepsWhatTellsItsRowsApart(t *testing.T) {
	table := view.Table{Columns: []view.Column{
		{Title: "name", Cut: true}, {Title: "model", Spare: 1}, {Title: "output tok/s", Right: true},
	}}
	table.Add("a-long-sweep-of-the-batch-size/n=128", "Qwen3-32B", "1,200")
	table.Add("a-long-sweep-of-the-batch-size/n=256", "Qwen3-32B", "2,400")
	const want = `                                  output
name                               tok/s
a-long-swe…-the-batch-size/n=128   1,200
a-long-swe…-the-batch-size/n=256   2,400
A wider window also shows: model.
`
	if diff := cmp.Diff(want, atWidth(40, func(o *Output) { o.Table(table) })); diff != "" {
		t.Error(diff)
	}
}

func TestAQueryIsATableWhereverItFits(t *testing.T) {
	var columns []string
	var row []any
	for c := range 12 {
		columns = append(columns, fmt.Sprint("column_", c))
		row = append(row, "twelve_chars")
	}
	for width, want := range map[int]int{0: 3, 200: 3, 80: 25} {
		got := atWidth(width, func(o *Output) { o.Data(columns, [][]any{row, row}) })
		if lines := strings.Count(got, "\n"); lines != want {
			t.Errorf("%d lines in %d columns, want %d", lines, width, want)
		}
	}
}

func TestWideTextFitsAndLosesNothing(t *testing.T) {
	long := strings.Repeat("模型x", 60)
	got := atWidth(100, func(o *Output) { o.Data([]string{"a", "b"}, [][]any{{long, long}}) })
	checkFits(t, got, 100)
	if count := strings.Count(got, "x"); count != 120 {
		t.Errorf("%d of 120 letters are left", count)
	}
}

func TestSentencesWrapButCommandsDoNot(t *testing.T) {
	const text = "the run was cut short, and two points are kept; to go on: perfdb run --resume 3fa9c1d2e4b5a6c7"
	const want = "warning: the run was cut short, and two\n  points are kept; to go\n  on: perfdb run --resume 3fa9c1d2e4b5a6c7\n"
	if got := atWidth(42, func(o *Output) { o.Warnings(text) }); got != want {
		t.Errorf("%q", got)
	}
	if got := atWidth(0, func(o *Output) { o.Warnings(text) }); got != "warning: "+text+"\n" {
		t.Errorf("in a pipe: %q", got)
	}
}

func TestABrokenLineShowsNoPartOfASecret(t *testing.T) {
	const key = "QQQQQQQQQQQQQQQ QQQQQQQQQQQQQQQ"
	got := atWidth(30, func(o *Output) {
		o.Scrub = func(text string) string { return strings.ReplaceAll(text, key, "***") }
		o.Notef("the key %s", key)
		table := view.Table{Columns: []view.Column{{Cut: true}, {}}}
		table.Add(key, key)
		o.Table(table)
	})
	if strings.Contains(got, "Q") {
		t.Error(got)
	}
}
