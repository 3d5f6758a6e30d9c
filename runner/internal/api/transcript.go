package api

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/runner/internal/prompt"
)

// A Message is one of a Transcript.
type Message struct {
	Role  string   // one of prompt's roles
	Text  [][]byte // in parts, escaped for a JSON string
	media []byte   // the items of a JSON list of content parts, which follow any text
}

// Encode readies a file's messages for a Transcript.
func Encode(messages []prompt.Message) (encoded []Message) {
	for _, message := range messages {
		m := Message{Role: message.Role}
		if message.HasMedia() {
			m.media = inside(message.Parts)
		} else {
			m.Text = [][]byte{inside(message.Content)}
		}
		encoded = append(encoded, m)
	}
	return encoded
}

// inside returns the JSON of a string without its quotes, or of a list without its brackets.
func inside(value any) []byte {
	encoded, _ := json.Marshal(value) // it holds strings, and what was read as JSON
	return encoded[1 : len(encoded)-1]
}

// A Transcript is a conversation so far. It shares its messages' parts, and never encodes one twice.
type Transcript struct {
	Protocol Protocol
	parts    [][]byte
}

// Add appends messages.
func (t *Transcript) Add(messages ...Message) {
	for _, message := range messages {
		before, after := t.Protocol.frame(message, len(t.parts) == 0)
		t.parts = append(t.parts, []byte(before))
		t.parts = append(t.parts, message.Text...)
		t.parts = append(t.parts, after...)
	}
}

// Content returns the content of a request that continues the conversation.
func (t *Transcript) Content() [][]byte {
	return append(slices.Clip(t.parts), []byte(t.Protocol.closing()))
}

// A reply follows its prompt directly, as it did in the server's cache.
func (completions) frame(message Message, first bool) (before string, after [][]byte) {
	switch {
	case first:
		return `"`, nil
	case message.Role == prompt.Assistant:
		return "", nil
	}
	return `\n\n`, nil
}

func (completions) closing() string { return `"` }

func (chat) frame(message Message, first bool) (before string, after [][]byte) {
	before = ","
	if first {
		before = "["
	}
	before += `{"role":"` + message.Role + `","content":`
	switch {
	case message.media == nil:
		return before + `"`, [][]byte{[]byte(`"}`)}
	case message.Text == nil:
		return before + "[", [][]byte{message.media, []byte("]}")}
	}
	return before + `[{"type":"text","text":"`, [][]byte{[]byte(`"},`), message.media, []byte("]}")}
}

func (chat) closing() string { return "]" }

// An Answer gathers the text of a streamed reply.
type Answer struct {
	Protocol Protocol
	text     strings.Builder
	aside    bool
}

// An answer keeps this much, which is 256K tokens of 64 bytes.
const longestAnswer = 16 << 20

// Add takes a stream event, and its text if that has been found already.
func (a *Answer) Add(event, said []byte) {
	text := string(said)
	if text == "" {
		text = a.Protocol.Text(event)
	}
	if a.text.Len()+len(text) <= longestAnswer {
		a.text.WriteString(text)
	}
	if text == "" && !a.aside {
		delta := gjson.GetBytes(event, "choices.0.delta")
		a.aside = delta.Get("reasoning").Str != "" || delta.Get("reasoning_content").Str != "" ||
			delta.Get("tool_calls.0").Exists()
	}
}

// Message returns what a client sends back, which is neither reasoning nor a tool call.
func (a *Answer) Message() Message {
	return Message{Role: prompt.Assistant, Text: [][]byte{inside(a.text.String())}}
}

// IsEmpty reports whether there is nothing to send back.
func (a *Answer) IsEmpty() bool { return a.text.Len() == 0 }

// IsWhole reports whether the next prompt will hold all that the model wrote. A chat
// template drops the reasoning that a server without a parser leaves in the text.
func (a *Answer) IsWhole() bool {
	dropped := a.Protocol == chat{} && strings.Contains(a.text.String(), "</think>")
	return !a.aside && !dropped && !a.IsEmpty()
}
