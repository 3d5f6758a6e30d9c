// Package api writes requests in the protocols that servers speak, and finds out
// which dialect of one a server accepts. It sends nothing itself.
package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/runner/internal/prompt"
	"perfdb/schema"
)

// A Protocol is one route of the OpenAI API. Content is the JSON value of its
// ContentField, in parts.
type Protocol interface {
	Route() string
	ContentField() string
	TakesTokenIDs() bool
	TakesMedia() bool
	TakesTools() bool
	// Prompt returns the content for a JSON string or list of token ids.
	Prompt(parts [][]byte) [][]byte
	// Messages returns the content for a conversation, cut where its text begins.
	Messages(messages []prompt.Message) (before, after []byte)
	// Text returns what a stream event adds to the reply's text.
	Text(event []byte) string

	// frame is what surrounds a message's text in a Transcript, and closing what follows the last message.
	frame(message Message, first bool) (before string, after [][]byte)
	closing() string
	// portable lists the plainest dialects, of which a server should take one.
	portable() []Dialect
}

// Find returns the protocol that a value of schema.Workload.API names.
func Find(name string) (Protocol, error) {
	switch name {
	case schema.APICompletions:
		return completions{}, nil
	case schema.APIChat:
		return chat{}, nil
	}
	return nil, fmt.Errorf("unknown --api %q; use completions or chat", name)
}

type completions struct{}

func (completions) Route() string                  { return "/v1/completions" }
func (completions) ContentField() string           { return "prompt" }
func (completions) TakesTokenIDs() bool            { return true }
func (completions) TakesMedia() bool               { return false }
func (completions) TakesTools() bool               { return false }
func (completions) Prompt(parts [][]byte) [][]byte { return parts }
func (completions) Text(event []byte) string       { return gjson.GetBytes(event, "choices.0.text").Str }
func (completions) portable() []Dialect            { return []Dialect{{}} }

func (completions) Messages(messages []prompt.Message) (before, after []byte) {
	var texts []string
	for _, message := range messages {
		texts = append(texts, message.Content)
	}
	return encodeAndCut(strings.Join(texts, "\n\n"), `"`)
}

type chat struct{}

func (chat) Route() string            { return "/v1/chat/completions" }
func (chat) ContentField() string     { return "messages" }
func (chat) TakesTokenIDs() bool      { return false }
func (chat) TakesMedia() bool         { return true }
func (chat) TakesTools() bool         { return true }
func (chat) Text(event []byte) string { return gjson.GetBytes(event, "choices.0.delta.content").Str }
func (chat) portable() []Dialect      { return []Dialect{{}, {newLimitName: true}} }

var (
	openUserMessage  = [][]byte{[]byte(`[{"role":"user","content":`)}
	closeUserMessage = [][]byte{[]byte("}]")}
)

func (chat) Prompt(parts [][]byte) [][]byte {
	return slices.Concat(openUserMessage, parts, closeUserMessage)
}

func (chat) Messages(messages []prompt.Message) (before, after []byte) {
	type message struct {
		Role       string            `json:"role"`
		Content    any               `json:"content"`
		ToolCalls  []prompt.ToolCall `json:"tool_calls,omitempty"`
		ToolCallID string            `json:"tool_call_id,omitempty"`
	}
	var sent []message
	for _, m := range messages {
		sent = append(sent, message{m.Role, m.Content, m.ToolCalls, m.ToolCallID})
		if m.HasMedia() {
			sent[len(sent)-1].Content = m.Parts
		}
	}
	if !messages[0].HasMedia() {
		return encodeAndCut(sent, `"content":"`)
	}
	const opening = `{"type":"text","text":"` // of a part of its own, so that the user's stay as they are
	sent[0].Content = append([]any{json.RawMessage(opening + `"}`)}, messages[0].Parts...)
	return encodeAndCut(sent, opening)
}

// encodeAndCut cuts a value's JSON after the first opening.
func encodeAndCut(value any, opening string) (before, after []byte) {
	encoded, _ := json.Marshal(value) // it holds strings, and what was read as JSON
	at := bytes.Index(encoded, []byte(opening)) + len(opening)
	return encoded[:at], encoded[at:]
}
