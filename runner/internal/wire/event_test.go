package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const completionChunk = `{"id":"cmpl-0b5e6a1c9d7f4e2a8c3b5d7e9f1a2b3c","object":"text_completion","created":1790000000,"model":"some/model",` +
	`"choices":[{"index":0,"text":" word","logprobs":null,"finish_reason":null,"stop_reason":null,"prompt_token_ids":null,"token_ids":null}],` +
	`"usage":{"prompt_tokens":128,"total_tokens":135,"completion_tokens":7}}`

// decodeEvent is scanEvent by way of encoding/json.
func decodeEvent(fields map[string]any) event {
	object := func(value any) map[string]any { fields, _ := value.(map[string]any); return fields }
	filled := func(value any) bool {
		text, _ := value.(string)
		list, _ := value.([]any)
		return len(text)+len(list)+len(object(value)) > 0
	}
	count := func(value any) int {
		if number, ok := value.(float64); ok && number >= 0 && number <= math.MaxInt32 {
			return int(number)
		}
		return -1
	}
	usage := object(fields["usage"])
	e := event{
		failed: filled(fields["error"]) || fields["object"] == "error",
		usage:  Usage{count(usage["prompt_tokens"]), count(usage["completion_tokens"]), count(object(usage["prompt_tokens_details"])["cached_tokens"])},
	}
	if choices, _ := fields["choices"].([]any); len(choices) > 0 {
		choice := object(choices[0])
		delta := object(choice["delta"])
		finish, _ := choice["finish_reason"].(string)
		e.choice, e.finish = true, []byte(finish)
		e.role = filled(delta["role"])
		e.text = filled(choice["text"]) || filled(delta["content"]) || filled(delta["reasoning"]) || filled(delta["reasoning_content"]) || filled(delta["tool_calls"])
	}
	return e
}

// Decoding and encoding again removes what no server sends and the scanner need
// not follow: a key given twice, or spelt with escapes.
func FuzzScanEvent(f *testing.F) {
	for _, seed := range []string{
		completionChunk,
		`{"choices":[{"delta":{"role":"assistant","content":""}}],"usage":{"completion_tokens":0}}`,
		`{"choices":[{"delta":{"reasoning":"\"finish_reason\":\"stop\"\\"},"finish_reason":null},{"text":"x"}]}`,
		`{"choices":[{"finish_reason":"length","delta":{"content":null,"tool_calls":[{"function":{"arguments":"}]"}}]}}]}`,
		`{"choices":[],"usage":{"prompt_tokens":1e2,"completion_tokens":-1,"prompt_tokens_details":{"cached_tokens":96}}}`,
		`{"error":{"message":"no"}}`, `{"error":null,"choices":[ ]}`, `{"object":"error"}`, `{"usage":{"completion_tokens":12345678901234567890}}`,
		`{"timings":{"usage":{"completion_tokens":5}},"choices":7}`, `{"choices":[{"text":"cut`, `[]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _, accepted := scanEvent(data, nil)
		var fields map[string]any
		if json.Unmarshal(data, &fields) != nil || fields == nil {
			return
		}
		if !accepted {
			t.Fatalf("refused %q", data)
		}
		compact, _ := json.Marshal(fields)
		indented, _ := json.MarshalIndent(fields, "", " ")
		for _, text := range [][]byte{compact, indented} {
			got, _, ok := scanEvent(text, nil)
			if got.text != (got.textBytes > 0) {
				t.Fatalf("%s: got %+v", text, got)
			}
			got.textBytes = 0 // it counts escapes and spaces, which decoding drops
			decoded := gjson.GetManyBytes(text, "choices.0.text", "choices.0.delta.content")
			if said := string(got.said); said != "" && said != decoded[0].Str+decoded[1].Str {
				t.Fatalf("%s says %q", text, said)
			}
			got.said, got.sayings = nil, 0
			var finish string
			_ = json.Unmarshal(fmt.Appendf(nil, `"%s"`, got.finish), &finish)
			if got.finish = []byte(finish); !ok || fmt.Sprint(got) != fmt.Sprint(decodeEvent(fields)) {
				t.Fatalf("%s: got %+v (%t), want %+v", text, got, ok, decodeEvent(fields))
			}
			if _, _, ok := scanEvent(bytes.TrimSuffix(text, []byte("}")), nil); ok {
				t.Fatalf("accepted %s without its last byte", text)
			}
		}
	})
}

func FuzzPatternAgreesWithTheScanner(f *testing.F) {
	for _, change := range [][2]string{
		{" word", ""}, {" word", `\"`}, {`" word"`, "null"}, {":7}", ":1234}"}, {":7}", ":7.5}"}, {":128", ":129"},
		{`"finish_reason":null`, `"finish_reason":"stop"`}, {`" word"`, `"a","error":"b"`}, {"7}}", "7}"}, {"135", ""},
	} {
		f.Add([]byte(completionChunk), []byte(strings.Replace(completionChunk, change[0], change[1], 1)))
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var p pattern
		for _, data := range [][]byte{first, second, first} {
			got, gotOK := p.read(data)
			if want, _, ok := scanEvent(data, nil); gotOK != ok || ok && fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("%s: got %+v (%t), want %+v (%t)", data, got, gotOK, want, ok)
			}
		}
	})
}

func TestScanningAllocatesNothing(t *testing.T) {
	var p pattern
	data, other := []byte(completionChunk), []byte(`{"choices":[{"text":"a"}]}`)
	if allocations := testing.AllocsPerRun(100, func() { p.read(data); p.read(data); p.read(other) }); allocations != 0 {
		t.Errorf("%g allocations an event", allocations)
	}
}

func BenchmarkEvent(b *testing.B) {
	data := []byte(completionChunk)
	b.Run("pattern", func(b *testing.B) {
		var p pattern
		for b.Loop() {
			p.read(data)
		}
	})
	b.Run("scanner", func(b *testing.B) {
		holes := make([]hole, 0, 8)
		for b.Loop() {
			scanEvent(data, holes)
		}
	})
	b.Run("encoding-json", func(b *testing.B) {
		for b.Loop() {
			var chunk struct {
				Choices []struct{ Text string }
				Usage   struct {
					Completion int `json:"completion_tokens"`
				}
			}
			_ = json.Unmarshal(data, &chunk)
		}
	})
}

func TestOnlyPlainTextForTheUserIsSaid(t *testing.T) {
	var p pattern
	for _, c := range [][2]string{
		{`{"text":" a"}`, " a"}, {`{"text": "é"}`, "é"}, {`{"text":""}`, ""}, {`{"text":"\n"}`, ""}, {`{"text":null}`, ""},
		{`{"delta":{"content":"b"}}`, "b"}, {`{"delta":{"content":["b"]}}`, ""},
		{`{"delta":{"reasoning":"r"}}`, ""}, {`{"delta":{"content":"b","reasoning":"r"}}`, "b"},
		{`{"text":"a","delta":{"content":"b"}}`, ""},
	} {
		if e, ok := p.read([]byte(`{"choices":[` + c[0] + `]}`)); !ok || string(e.said) != c[1] {
			t.Errorf("%s says %q (%t), want %q", c[0], e.said, ok, c[1])
		}
	}
}
