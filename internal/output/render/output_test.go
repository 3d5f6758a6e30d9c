package render

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func printed(format Format, write func(*Output)) string {
	var text strings.Builder
	write(New(&text, format))
	return text.String()
}

func TestDataInEachFormat(t *testing.T) {
	rows := [][]any{
		{"a|b", 1234.56789, time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC), map[string]string{"k": "<v>"}},
		{"=1+1", int64(-2), nil, nil},
	}
	for format, want := range map[Format]string{
		FormatTable: `name        x  at                    x
a|b   1234.57  2026-03-04T05:06:07Z  {"k":"<v>"}
=1+1       -2  NULL                  NULL
`,
		FormatCSV: `name,x,at,x
a|b,1234.56789,2026-03-04T05:06:07Z,"{""k"":""<v>""}"
'=1+1,-2,,
`,
		FormatMarkdown: `| name | x | at | x |
|---|--:|---|---|
| a\|b | 1234.57 | 2026-03-04T05:06:07Z | {"k":"\<v\>"} |
| =1+1 | -2 | NULL | NULL |

`,
		FormatJSON: `[
  {
    "name": "a|b",
    "x": 1234.56789,
    "at": "2026-03-04T05:06:07Z",
    "x_1": {
      "k": "<v>"
    }
  },
  {
    "name": "=1+1",
    "x": -2,
    "at": null,
    "x_1": null
  }
]
`,
	} {
		if diff := cmp.Diff(want, printed(format, func(o *Output) { o.Data([]string{"name", "x", "at", "x"}, rows) })); diff != "" {
			t.Errorf("%s: %s", format, diff)
		}
	}
	if got := printed(FormatJSON, func(o *Output) { o.Data([]string{"x"}, nil) }); got != "[]\n" {
		t.Errorf("no rows: %q", got)
	}
}

func TestTextStaysText(t *testing.T) {
	const text = "\x1b[31m\u202e\r\n<b>[x](y)"
	write := func(o *Output) { o.Data([]string{text}, [][]any{{text}}) }
	for _, format := range []Format{FormatTable, FormatMarkdown} {
		if got := printed(format, write); strings.ContainsAny(got, "\x1b\u202e\r") || format == FormatMarkdown && strings.Contains(got, "<b>") {
			t.Errorf("%s: %q", format, got)
		}
	}
	var objects []map[string]string
	if err := json.Unmarshal([]byte(printed(FormatJSON, write)), &objects); err != nil || objects[0][text] != text {
		t.Errorf("JSON: %v, %v", objects, err)
	}
	for _, formula := range []string{"=a", "+a", "-a", "@a", "\t=a", "'a"} {
		got := printed(FormatCSV, func(o *Output) { o.Data([]string{formula}, [][]any{{formula}}) })
		if records, err := csv.NewReader(strings.NewReader(got)).ReadAll(); err != nil || records[0][0] != "'"+formula || records[1][0] != "'"+formula {
			t.Errorf("CSV: %q", got)
		}
	}
}

func TestALoneNullIsARowInCSV(t *testing.T) {
	got := printed(FormatCSV, func(o *Output) { o.Data([]string{"gpu"}, [][]any{{"H200"}, {nil}, {"B200"}}) })
	if want := "gpu\nH200\n\"\"\nB200\n"; got != want {
		t.Errorf("%q", got)
	}
}
