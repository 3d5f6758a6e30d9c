package prompt

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func read(t *testing.T, content string) (*File, error) {
	path := filepath.Join(t.TempDir(), "prompts.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadFile(path, true)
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
		"\n":                    "has no prompts",
		good + "plain words\n":  "line 2: not JSON",
		good + good + `{"p`:     "line 3: not JSON",
		good + "}":              "line 2: stray",
		"[\n" + good:            "ends inside its array",
		good + `{"prompt": 5}`:  "line 2: prompt must be text",
		good + `{"title": "a"}`: `line 2: no prompt`,
		good + `{"prompt": "a", "max_tokens": 0}`:                                  "line 2: max_tokens must be",
		good + `{"messages": [{"role": "user", "content": [{"image_url": "a"}]}]}`: "line 2: message 1: only text",
	} {
		if _, err := read(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}
