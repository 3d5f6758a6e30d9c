package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Row is one prompt of a File.
type Row struct {
	Line     int       `json:"-"`
	Messages []Message // the last is the user's, or a tool's result
	Output   int       // tokens to ask for; 0 if the row does not say
	Tools    []any     `json:",omitempty"`
}

// A Message is one turn of a conversation.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	// Parts is the content as the file has it, if some of it is not text.
	Parts []any `json:"parts,omitempty"`

	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"` // that a result answers
}

// HasMedia reports whether the message holds an image, or another part that is not text.
func (m Message) HasMedia() bool { return m.Parts != nil }

func (m Message) systemText() string {
	if m.Role != System {
		return ""
	}
	return m.Content
}

func (m Message) isBlank() bool { return strings.TrimSpace(m.Content) == "" && !m.HasMedia() }

// The names that people and other tools give to each part of a row.
var (
	conversationKeys = []string{"messages", "conversations", "conversation"}
	promptKeys       = []string{"prompt", "text", "text_input", "question", "instruction", "input", "query", "turns"}
	replyKeys        = []string{"completion", "response", "answer", "output"}
	lengthKeys       = []string{"output_tokens", "max_tokens", "max_completion_tokens", "output_length", "output_len", "expected_output_len"}
	roles            = map[string]string{
		"user": "user", "human": "user", "system": "system", "developer": "system",
		"assistant": "assistant", "gpt": "assistant", "chatgpt": "assistant", "bing": "assistant", "bard": "assistant", "model": "assistant",
	}
)

var errNoUser = errors.New("no user speaks")

// A reference reply's length is estimated, not tokenized, so that one file asks
// the same of every model.
const bytesPerToken = 4

type object map[string]any

func asObject(value any) object {
	fields, _ := value.(map[string]any)
	lowered := make(object, len(fields))
	for key, field := range fields {
		lowered[strings.ToLower(strings.TrimSpace(key))] = field
	}
	return lowered
}

// find returns the first of the keys that has a value.
func (o object) find(keys ...string) (key string, value any) {
	for _, key := range keys {
		if value := o[key]; value != nil && value != "" {
			return key, value
		}
	}
	return "", nil
}

// fieldsOf also takes a row that is only a prompt, or only a list of messages.
func fieldsOf(value any) object {
	fields := asObject(value)
	switch value.(type) {
	case string:
		fields["prompt"] = value
	case []any:
		fields["messages"] = value
	}
	if fields["body"] != nil && fields["url"] != nil { // a request of OpenAI's batch format
		fields = asObject(fields["body"])
	}
	return fields
}

func parseRow(value any) (row Row, err error) {
	fields := fieldsOf(value)
	var reply string
	if key, turns := fields.find(conversationKeys...); turns != nil {
		row.Messages, reply, err = parseConversation(key, turns)
	} else {
		row.Messages, reply, err = parsePrompt(fields)
	}
	if err != nil {
		return row, err
	}
	if system, _ := fields[System].(string); system != "" && system != row.Messages[0].systemText() {
		row.Messages = slices.Insert(row.Messages, 0, Message{Role: System, Content: system})
	}
	stated, err := statedLength(fields)
	row.Output = cmp.Or(stated, estimateTokens(reply))
	return row, err
}

func estimateTokens(reply string) int { return (len(reply) + bytesPerToken - 1) / bytesPerToken }

// statedLength is 0 where the fields give no length of output.
func statedLength(fields object) (int, error) {
	key, length := fields.find(lengthKeys...)
	if length == nil {
		return 0, nil
	}
	count, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(length)), 64)
	if err != nil || count < 1 || count > math.MaxInt32 || count != math.Trunc(count) {
		return 0, fmt.Errorf("%s must be a whole number of 1 or more", key)
	}
	return int(count), nil
}

func parsePrompt(fields object) (messages []Message, reply string, err error) {
	key, value := fields.find(promptKeys...)
	if value == nil {
		return nil, "", fmt.Errorf(`no prompt: want text in "prompt", or a list in "messages" or "conversations"; the keys here are %q`, slices.Sorted(maps.Keys(fields)))
	}
	if list, ok := value.([]any); ok && len(list) > 0 {
		if _, isMessage := list[0].(map[string]any); isMessage {
			return parseConversation(key, list)
		} else if key == "turns" {
			value = list[0]
		}
	}
	text, _ := value.(string)
	if strings.TrimSpace(text) == "" {
		return nil, "", fmt.Errorf("%s must be text, and not blank", key)
	}
	if input, _ := fields["input"].(string); key == "instruction" && input != "" {
		text += "\n\n" + input
	}
	_, value = fields.find(replyKeys...)
	reply, _ = value.(string)
	return []Message{{Role: User, Content: text}}, reply, nil
}

// parseConversation keeps "messages" up to the user's last turn or tool result, as a client
// would send them, and a ShareGPT log up to the first, as other load tools do.
func parseConversation(key string, value any) (messages []Message, reply string, err error) {
	turns, ok := value.([]any)
	if !ok {
		return nil, "", fmt.Errorf("%s must be a list of messages", key)
	}
	isLog, asked := strings.HasPrefix(key, "conversation"), -1
	for i, turn := range turns {
		message, err := parseMessage(asObject(turn))
		if err != nil {
			return nil, "", fmt.Errorf("message %d: %w", i+1, err)
		}
		if isLog && asked < 0 && roles[message.Role] == "" {
			return nil, "", fmt.Errorf(`message %d: unknown speaker %q; want "human", "gpt" or "system"`, i+1, message.Role)
		}
		if isLog && asked < 0 && message.Role == "assistant" {
			continue // the log was split in mid-conversation
		}
		isResult := message.Role == "tool" && asked >= 0
		if (isResult || message.Role == User && !message.isBlank()) && (asked < 0 || !isLog) {
			asked = len(messages)
		}
		messages = append(messages, message)
	}
	switch {
	case asked < 0 && isLog:
		return nil, "", errNoUser
	case asked < 0:
		return nil, "", fmt.Errorf("%s has no text from the user", key)
	case asked+1 < len(messages):
		reply = messages[asked+1].Content
	}
	return slices.Clone(messages[:asked+1]), reply, nil
}

func parseMessage(fields object) (Message, error) {
	_, speaker := fields.find("role", "from")
	name, _ := speaker.(string)
	if name == "" {
		return Message{}, errors.New(`want "role" and "content", or "from" and "value"`)
	}
	message := Message{Role: strings.ToLower(strings.TrimSpace(name))}
	if role, ok := roles[message.Role]; ok {
		message.Role = role
	}
	message.ToolCalls = parseCalls(fields["tool_calls"])
	message.ToolCallID, _ = fields["tool_call_id"].(string)
	switch _, content := fields.find("content", "value", "text"); content := content.(type) {
	case nil:
	case string:
		message.Content = content
	case []any:
		for _, part := range content {
			text, isText := asObject(part)["text"].(string)
			if !isText && asObject(part)["type"] == nil {
				return message, errors.New(`only text can be sent without a "type"; ` +
					`write an image as {"type": "image_url", "image_url": {"url": "…"}}`)
			}
			if !isText {
				message.Parts = content
			}
			message.Content += text
		}
	default:
		return message, errors.New("its content is not text")
	}
	return message, nil
}
