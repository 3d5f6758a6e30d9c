package prompt

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "prompts.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

type reading struct {
	Hash string
	Rows []Row
}

// read also holds a second reading, of every row but the first, to the first.
func read(t *testing.T, content string) (got reading, err error) {
	file, err := OpenRows(write(t, content), true)
	if err != nil {
		return got, err
	}
	defer file.Close()
	into := func(rows *[]Row) func(Row) error {
		return func(row Row) error {
			*rows = append(*rows, row)
			return nil
		}
	}
	count, err := file.Scan(into(&got.Rows))
	if err != nil {
		return got, err
	}
	got.Hash = file.Hash
	var numbers []int
	for n := 1; n < count; n++ {
		numbers = append(numbers, n)
	}
	again := []Row{}
	if err := file.Reread(numbers, into(&again)); err != nil || !reflect.DeepEqual(again, got.Rows[1:]) {
		t.Errorf("read again: %+v, %v; want %+v", again, err, got.Rows[1:])
	}
	return got, nil
}

func packed(text string) string {
	var out strings.Builder
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return out.String()
}

func TestFormsOfOneFile(t *testing.T) {
	const clean = `{"prompt": "Où?", "output_tokens": 2}` + "\n" + `{"prompt": "Why?", "output_tokens": 1}` + "\n"
	want, err := read(t, clean)
	if rows := []Row{{Line: 1, Messages: []Message{{Role: "user", Content: "Où?"}}, Output: 2}, {Line: 2, Messages: []Message{{Role: "user", Content: "Why?"}}, Output: 1}}; err != nil || !reflect.DeepEqual(want.Rows, rows) {
		t.Fatalf("got %+v, %v", want, err)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, content := range map[string]string{
		"BOM, CRLF, empty lines": "\ufeff\r\n" + strings.ReplaceAll(clean, "\n", "\r\n \r\n"),
		"gzip":                   packed(utf16),
		"UTF-16":                 utf16,
		"an indented array":      "[\n  {\n    \"Prompt\": \"Où?\",\n    \"max_tokens\": \"2\"\n  },\n  {\"text\": \"Why?\", \"output_length\": 1.0}\n]",
		"messages":               `{"messages":[{"role":"user","content":[{"type":"text","text":"Où?"}]}],"max_tokens":2} {"messages":[{"role":"user","content":"Why?"},{"role":"assistant","content":"No."}]}`,
		"a batch":                `{"url":"/v1/completions","body":{"prompt":"Où?","max_tokens":2}}` + "\n" + `{"question":"Why?","answer":"No."}`,
		"ShareGPT": `[{"conversations":[{"from":"human","value":"Où?"},{"from":"gpt","value":"Ici, là"},{"from":"human","value":"More"}]},{"conversations":[]},
			{"conversations":[{"from":"gpt","value":"…"},{"from":" Human ","value":"Why?"},{"from":"gpt","value":"No."}]}]`,
	} {
		if got, err := read(t, content); err != nil || got.Hash != want.Hash {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestBadFilesNameTheLine(t *testing.T) {
	const good = `{"prompt": "a"}` + "\n"
	for content, want := range map[string]string{
		good + `{"conversations": [{"from": "humain", "value": "a"}]}`: `line 2: message 1: unknown speaker "humain"`,
		"\n":                                      "has no prompts",
		good + "plain words\n":                    "line 2: not JSON",
		good + good + `{"p`:                       "line 3: not JSON",
		good + "]":                                "line 2: stray ']'",
		"[\n" + good + "]\n" + good:               "line 4: stray '{'",
		"[\n" + good + good + "]":                 "line 3: not JSON",
		"[\n" + good + ",]":                       "line 3: not JSON",
		good + "," + good:                         "line 2: not JSON",
		strings.Repeat(good, 2000) + "\n {1}":     "line 2002: not JSON",
		strings.TrimSuffix(packed(good), "\x00"):  "unexpected EOF",
		good + "}":                                "line 2: stray",
		"[\n" + good:                              "ends inside its array",
		good + `{"prompt": 5}`:                    "line 2: prompt must be text",
		good + `{"title": "a"}`:                   `line 2: no prompt`,
		good + `{"prompt": "a", "max_tokens": 0}`: "line 2: max_tokens must be",
		good + `{"messages": [{"role": "user", "content": [{"image_url": "a"}]}]}`: "line 2: message 1: only text",
	} {
		if _, err := read(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

// A file's hash, and so its workload_id, rests on this.
func TestValuesAreThoseOfEncodingJSON(t *testing.T) {
	for _, text := range []string{
		`{"a":1,"a":[2.50,-0,1e3,true,false,null,[],{}],"\u0061b":{"":""}}`,
		`"\ud800 \ud83d\ude00 \udc00\ud800\u0041 \u2028 <\/> \u0000"`,
		`12345678901234567890`,
	} {
		var want any
		if err := json.Unmarshal([]byte(text), &want); err != nil {
			t.Fatal(err)
		}
		got, err := decodeValue(newValueStream(strings.NewReader(text)).decoder)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v, %v; want %#v", text, got, err, want)
		}
	}
}

func TestAFileThatChangesBetweenReadingsIsRefused(t *testing.T) {
	path := write(t, `{"prompt": "a"}`)
	file, err := OpenRows(path, true)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	ignore := func(Row) error { return nil }
	_, err = file.Scan(ignore)
	if err := errors.Join(err, os.WriteFile(path, []byte(`{"prompt": "b"} `), 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := file.Reread([]int{0}, ignore); !errors.Is(err, errChanged) {
		t.Errorf("got %v, want %v", err, errChanged)
	}
}
