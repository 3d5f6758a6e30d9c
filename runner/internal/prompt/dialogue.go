package prompt

import (
	"cmp"
	"fmt"
	"slices"
)

// The roles of a dialogue's messages.
const (
	System    = "system"
	User      = "user"
	Assistant = "assistant"
)

// A Dialogue is the user's side of a conversation. The server gives the other.
type Dialogue struct {
	Line  int `json:"-"`
	Turns []Turn
	Tools []any `json:",omitempty"`
}

// A Turn is what is said before one reply.
type Turn struct {
	Messages []Message // the last is the user's
	Output   int       // tokens to ask for; 0 if the file does not say
}

func parseDialogue(value any) ([]Turn, error) {
	fields := fieldsOf(value)
	_, found := fields.find(slices.Concat(conversationKeys, []string{"turns"})...)
	entries, isList := found.([]any)
	if !isList {
		row, err := parseRow(value)
		return []Turn{{Messages: row.Messages, Output: row.Output}}, err
	}
	var log dialogueLog
	if system, _ := fields[System].(string); system != "" {
		log.pending = []Message{{Role: System, Content: system}}
	}
	for i, entry := range entries {
		if err := log.add(entry); err != nil {
			return nil, fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	if len(log.turns) == 0 {
		return nil, errNoUser
	}
	output, err := statedLength(fields)
	for i := range log.turns {
		log.turns[i].Output = cmp.Or(output, log.turns[i].Output)
	}
	return log.turns, err
}

// A live reply makes no call for a tool's result to answer, so the user brings the result.
var (
	resultRoles = []string{"tool", "function", "observation", "ipython"}
	callRoles   = []string{"function_call", "tool_call"}
)

// A dialogueLog cuts a list of messages into turns.
type dialogueLog struct {
	turns       []Turn
	pending     []Message // system messages, for the next turn
	afterResult bool
}

func (l *dialogueLog) add(entry any) error {
	fields := asObject(entry)
	if text, isText := entry.(string); isText {
		fields["content"] = text
	}
	if _, speaker := fields.find("role", "from"); speaker == nil {
		if _, text := fields.find("content", "text"); text != nil {
			fields["role"] = User // a list of turns has only the user's
		}
	}
	message, err := parseMessage(fields)
	if err != nil {
		return err
	}
	isResult := slices.Contains(resultRoles, message.Role)
	joins := isResult && !message.HasMedia()
	switch {
	case message.Role == System:
		l.pending = append(l.pending, message)
	case message.Role == Assistant || slices.Contains(callRoles, message.Role):
		l.addReply(message.Content)
	case joins && l.afterResult: // of calls that were made together
		last := l.turns[len(l.turns)-1].Messages
		last[len(last)-1].Content += "\n\n" + message.Content
	case message.Role != User && !isResult:
		return fmt.Errorf(`unknown speaker %q; want "user", "assistant", "system" or "tool"`, message.Role)
	case message.isBlank():
		return nil
	default:
		message.Role = User
		message.ToolCallID = ""
		output, err := statedLength(fields)
		if err != nil {
			return err
		}
		l.turns = append(l.turns, Turn{Messages: append(l.pending, message), Output: output})
		l.pending = nil
	}
	l.afterResult = joins
	return nil
}

// addReply keeps only a reply's length. One before any turn is from a log that was split in mid-conversation.
func (l *dialogueLog) addReply(text string) {
	if len(l.turns) > 0 {
		last := &l.turns[len(l.turns)-1]
		last.Output = cmp.Or(last.Output, estimateTokens(text))
	}
}
