package api

import (
	"bytes"
	"testing"

	"perfdb/runner/internal/prompt"
	"perfdb/schema"
)

func TestProtocols(t *testing.T) {
	const head = `{"model":"m","stream":true,"max_tokens":7,`
	for name, test := range map[string]struct{ prompt, messages, event string }{
		schema.APICompletions: {
			prompt:   `"prompt":"hi"}`,
			messages: `"prompt":"CUTBe brief.\n\nWhy?"}`,
			event:    `{"choices":[{"text":" \"é\""}]}`,
		},
		schema.APIChat: {
			prompt:   `"messages":[{"role":"user","content":"hi"}]}`,
			messages: `"messages":[{"role":"system","content":"CUTBe brief."},{"role":"user","content":"Why?"}]}`,
			event:    `{"choices":[{"delta":{"reasoning":"hm","content":" \"\u00e9\""}}]}`,
		},
	} {
		protocol, err := Find(name)
		if err != nil {
			t.Fatal(err)
		}
		encoder := NewEncoder(protocol, Dialect{}, "m", nil)
		body := func(content ...[]byte) string { return string(bytes.Join(encoder.Body(content, 7), nil)) }
		if got := body(protocol.Prompt([][]byte{[]byte(`"hi"`)})...); got != head+test.prompt {
			t.Errorf("%s: a prompt gives %s", name, got)
		}
		before, after := protocol.Messages([]prompt.Message{{Role: "system", Content: "Be brief."}, {Role: "user", Content: "Why?"}})
		if got := body(before, []byte("CUT"), after); got != head+test.messages {
			t.Errorf("%s: messages give %s", name, got)
		}
		if got := protocol.Text([]byte(test.event)) + protocol.Text([]byte(`{"choices":[]}`)); got != ` "é"` {
			t.Errorf("%s: the events have the text %q", name, got)
		}
	}
}
