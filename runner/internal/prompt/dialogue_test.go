package prompt

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func spellDialogue(t *testing.T, row string) string {
	t.Helper()
	var value any
	if err := json.Unmarshal([]byte(row), &value); err != nil {
		t.Fatal(err)
	}
	turns, err := parseDialogue(value)
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, turn := range turns {
		for _, message := range turn.Messages {
			words = append(words, message.Role+":"+message.Content)
		}
		words = append(words, fmt.Sprint("→", turn.Output))
	}
	return strings.Join(words, " ")
}

func TestDialoguesAsPeopleSaveThem(t *testing.T) {
	for _, c := range []struct{ row, want string }{
		{`{"conversations":[{"from":"gpt","value":"cut"},{"from":"Human","value":"a"},{"from":"gpt","value":"12345678"},
			{"from":"human","value":" "},{"from":"human","value":"b"}]}`, "user:a →2 user:b →0"},
		{`[{"role":"developer","content":"s"},{"role":"user","content":[{"type":"text","text":"a"}]}]`,
			"system:s user:a →0"},
		{`{"system":"s","max_tokens":9,"messages":[{"role":"user","content":"a"},{"role":"user","content":"b"}]}`,
			"system:s user:a →9 user:b →9"},
		{`{"messages":[{"role":"user","content":"a"},{"role":"assistant","content":null,"tool_calls":[{}]},
			{"role":"tool","content":"x"},{"role":"tool","content":"y"}]}`, "user:a →0 user:x\n\ny →0"},
		{`{"turns":["a","b"]}`, "user:a →0 user:b →0"},
		{`{"turns":[{"text":"a","output_length":5},{"text":"b"}]}`, "user:a →5 user:b →0"},
		{`{"prompt":"a","output_tokens":3}`, "user:a →3"},
		{`{"messages":[{"role":"assistant","content":"a"}]}`, "no user speaks"},
		{`{"messages":[{"role":"user","content":"a"},{"role":"judge","content":"b"}]}`,
			`message 2: unknown speaker "judge"; want "user", "assistant", "system" or "tool"`},
	} {
		if got := spellDialogue(t, c.row); got != c.want {
			t.Errorf("%s\ngives %q\n want %q", c.row, got, c.want)
		}
	}
}
