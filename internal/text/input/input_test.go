package input

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestTextIsTheSameHoweverItWasSaved(t *testing.T) {
	const want = "name: café\n"
	for _, saved := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		text, _ := saved.NewEncoder().String(want)
		if got, err := Text(strings.NewReader(text), 1<<20); err != nil || string(got) != want {
			t.Errorf("%v: got %q and the error %v", saved, got, err)
		}
	}
}

func TestTheLimitIsExact(t *testing.T) {
	const limit = 1 << 20
	for size, want := range map[int]error{limit: nil, limit + 1: TooLargeError(limit)} {
		text := strings.Repeat("a", size)
		path := filepath.Join(t.TempDir(), "text")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, fromReader := Text(strings.NewReader(text), limit)
		_, fromFile := File(path, limit)
		if !errors.Is(fromReader, want) || !errors.Is(fromFile, want) {
			t.Errorf("%d bytes: the errors are %v and %v", size, fromReader, fromFile)
		}
	}
}

func TestYAMLResolvesAliasesAndKeepsLines(t *testing.T) {
	documents, err := YAML([]byte("\uFEFFbase: &b {x: 1, y: 2}\r\n# a note\r\nown:\r\n  <<: *b\r\n  y: 0123e4\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	own := documents[0].Get("own")
	if x, y := own.Get("x"), own.Get("y"); own.Line != 3 || x.Text != "1" || y.Text != "0123e4" || y.Line != 5 {
		t.Errorf("got %+v", own)
	}
}

func TestPastedYAMLIsTheSame(t *testing.T) {
	for _, text := range []string{
		"```yaml\na: x\n```\n", "\ra: x\r", "\na:\u00a0x", "// the pod\n{\"a\": \"x\"}", "```json\r\n{\"a\": \"x\"}\r\n```",
	} {
		documents, err := YAML([]byte(text))
		if err != nil || documents[0].Get("a").Text != "x" || documents[0].Get("a").Line != 2 {
			t.Errorf("%q: got %+v and the error %v", text, documents, err)
		}
	}
}

func TestYAMLPassesOverEmptyDocuments(t *testing.T) {
	documents, err := YAML([]byte("%YAML 1.2\n---\n---\n# Source: a.yaml\n---\na: x\n---\n\n---\nb: [y]\n---\n"))
	var got []any
	for _, document := range documents {
		got = append(got, document.Plain())
	}
	want := []any{map[string]any{"a": "x"}, map[string]any{"b": []any{"y"}}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestOnlyGeneratedYAMLMayRepeatAKey(t *testing.T) {
	text := []byte("a: x\na: y\n")
	if _, err := YAML(text); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("the error is %v", err)
	}
	documents, err := GeneratedYAML(text)
	if err != nil {
		t.Fatal(err)
	}
	var got map[string]string
	if err := documents[0].Decode(&got); err != nil || got["a"] != "y" {
		t.Errorf("got %v and the error %v", got, err)
	}
}

// doubling returns YAML whose last anchor, top, expands to 2^levels values.
func doubling(levels int, form string) string {
	text := "a0: &a0 {k: x}\n"
	for i := range levels {
		text += fmt.Sprintf("a%d: &a%[1]d "+form+"\n", i+1, i)
	}
	return text + fmt.Sprintf("top: &top [*a%d]\n", levels)
}

func TestYAMLPastALimitIsRefused(t *testing.T) {
	const list = "[*a%d, *a%[2]d]"
	for text, want := range map[string]string{
		doubling(40, list):                            "4 MiB, aliases expanded",
		doubling(40, "{<<: [*a%d, *a%[2]d]}"):         "4 MiB, aliases expanded",
		doubling(40, "{*a%d : x, k: *a%[2]d}"):        "4 MiB, aliases expanded",
		strings.Repeat(doubling(16, list)+"---\n", 9): "4 MiB, aliases expanded",
		"#" + strings.Repeat(" ", MaxYAML):            "4 MiB",
		"a: " + strings.Repeat("[", 101):              "deeper than the limit of 100",
		strings.Repeat("- ", 101):                     "deeper than the limit of 100",
		strings.Repeat("- a:\n", 1002):                "limit of 1000 empty values",
		strings.Repeat("-\n- x\n", 1003):              "limit of 1000 empty values",
		strings.Repeat("- {a: , b}\n", 501):           "limit of 1000 empty values",
		strings.Repeat("a: 1\n", 1001):                "line 1001: over the limit of 1000 keys",
	} {
		if _, err := YAML([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestValuesOnLaterLinesAreNotEmpty(t *testing.T) {
	text := strings.Repeat("- a:\n  - x\n  b: # why\n    c: null\n  d: {e: [f, g], h: {}, i: {j: k}}\n-\n  l\n", 1100)
	if documents, err := YAML([]byte(text)); err != nil || len(documents[0].Items) != 2200 {
		t.Errorf("the error is %v", err)
	}
}

func TestYAMLErrorsQuoteNoValue(t *testing.T) {
	for _, value := range []string{
		"'hunter2", `"hunter2`, "[hunter2", "{hunter2", "*hunter2", "|hunter2", ">hunter2", "@hunter2",
		"hunter2: x", "!!bool hunter2", "!!binary [hunter2]", "hunter2",
	} {
		documents, err := YAML([]byte("a: 1\nkey: " + value + "\n"))
		if err == nil {
			err = documents[0].Decode(&struct{ Key []int }{})
		}
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", value, err)
		}
	}
}

func FuzzYAML(f *testing.F) {
	for _, text := range []string{"a: &x\nb: !!str\n? \n: *x\n", "- !t\n- &a\n", "a: |\n", "? [a]\n: b\n", "<<: x\n", "!t", "&a"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		documents, err := YAML([]byte(text))
		if err != nil && documents != nil {
			t.Errorf("%d documents beside the error %v", len(documents), err)
		}
		for _, document := range documents {
			if document.size > MaxYAML {
				t.Errorf("a document of %d bytes", document.size)
			}
		}
	})
}
