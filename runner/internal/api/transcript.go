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
	Role string   // one of prompt's roles
	Text [][]byte // in parts, escaped for a JSON string
}

// Escape returns text as a part of a Message.
func Escape(text string) []byte {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return quoted[1 : len(quoted)-1]
}

// A Transcript is a conversation so far. It shares its messages' parts and never
// encodes one twice, so a turn costs the same however long the history is.
type Transcript struct {
	Protocol Protocol
	parts    [][]byte
}

// Add appends messages.
func (t *Transcript) Add(messages ...Message) {
	for _, message := range messages {
		t.parts = append(t.parts, []byte(t.Protocol.opening(message.Role, len(t.parts) == 0)))
		t.parts = append(t.parts, message.Text...)
	}
}

// Content returns the content of a request that continues the conversation.
func (t *Transcript) Content() [][]byte {
	return append(slices.Clip(t.parts), []byte(t.Protocol.closing()))
}

// A reply follows its prompt directly, as it did in the server's cache.
func (completions) opening(role string, first bool) string {
	switch {
	case first:
		return `"`
	case role == prompt.Assistant:
		return ""
	}
	return `\n\n`
}

func (completions) closing() string { return `"` }

func (chat) opening(role string, first bool) string {
	if first {
		return `[{"role":"` + role + `","content":"`
	}
	return `"},{"role":"` + role + `","content":"`
}

func (chat) closing() string { return `"}]` }

// An Answer gathers the text of a streamed reply.
type Answer struct {
	Protocol Protocol
	text     strings.Builder
	aside    bool
}

// An answer keeps this much, which is 256K tokens of 64 bytes.
const longestAnswer = 16 << 20

// Add takes a stream event.
func (a *Answer) Add(event []byte) {
	text := a.Protocol.Text(event)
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
	return Message{Role: prompt.Assistant, Text: [][]byte{Escape(a.text.String())}}
}

// IsEmpty reports whether there is nothing to send back.
func (a *Answer) IsEmpty() bool { return a.text.Len() == 0 }

// IsWhole reports whether the next prompt will hold all that the model wrote. A chat
// template drops the reasoning that a server without a parser leaves in the text.
func (a *Answer) IsWhole() bool {
	dropped := a.Protocol == chat{} && strings.Contains(a.text.String(), "</think>")
	return !a.aside && !dropped && !a.IsEmpty()
}
