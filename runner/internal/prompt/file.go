package prompt

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"perfdb/internal/text/input"
)

// A File is the user's own prompts.
type File struct {
	Rows []Row
	Hash string // of the rows, so the same however the file was saved
	// Unusable holds the lines of conversations in which no user speaks, of which
	// public ShareGPT files have many.
	Unusable []int
	toolbox
}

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

const maxFileBytes = 2 << 30

// ReadFile reads JSON Lines, or one JSON array, of prompts or conversations.
// It leaves out tools and their calls, unless the route takes them.
func ReadFile(path string, takesTools bool) (*File, error) {
	data, err := readText(path)
	if err != nil {
		return nil, err
	}
	file := &File{toolbox: toolbox{takesTools: takesTools}}
	if err := eachValue(data, file.add); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(file.Rows) == 0 {
		return nil, fmt.Errorf(`%s has no prompts; each line should look like {"prompt": "…"}`, path)
	}
	hash := sha256.New()
	for _, row := range file.Rows {
		_ = json.NewEncoder(hash).Encode(row) // strings and numbers, into a hash
	}
	file.Hash = hex.EncodeToString(hash.Sum(nil)[:8])
	return file, nil
}

func readText(path string) ([]byte, error) {
	data, err := input.File(path, maxFileBytes)
	if errors.Is(err, input.TooLargeError(maxFileBytes)) {
		return nil, fmt.Errorf("%s is %w; use a sample of it", path, err)
	}
	return data, err
}

func (f *File) add(line int, value any) error {
	row, err := parseRow(value)
	switch {
	case errors.Is(err, errNoUser):
		f.Unusable = append(f.Unusable, line)
	case err != nil:
		return err
	default:
		row.Line = line
		row.Tools = f.toolsOf(line, value, row.Messages)
		f.Rows = append(f.Rows, row)
	}
	return nil
}

// eachValue visits the values of a sequence or of one array, with the line on
// which each begins.
func eachValue(data []byte, visit func(line int, value any) error) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	inArray := isOneArray(data)
	if inArray {
		_, _ = decoder.Token() // the bracket that isOneArray saw
	}
	line, counted := 1, 0
	nextLine := func() int {
		start := len(data) - len(bytes.TrimLeft(data[decoder.InputOffset():], ", \t\r\n"))
		line, counted = line+bytes.Count(data[counted:start], []byte("\n")), start
		return line
	}
	for decoder.More() {
		var value any
		at := nextLine()
		if err := decoder.Decode(&value); err != nil {
			return fmt.Errorf(`line %d: not JSON (%w); each line should look like {"prompt": "…"}`, at, err)
		}
		if err := visit(at, value); err != nil {
			return fmt.Errorf("line %d: %w", at, err)
		}
	}
	if inArray {
		if _, err := decoder.Token(); err != nil {
			return fmt.Errorf("line %d: the file ends inside its array", nextLine())
		}
	}
	if rest := bytes.TrimSpace(data[decoder.InputOffset():]); len(rest) > 0 {
		return fmt.Errorf("line %d: stray %q after the last prompt", nextLine(), rest[0])
	}
	return nil
}

// isOneArray tells an array of rows from lines that are each a list of messages.
func isOneArray(data []byte) bool {
	first, rest, _ := bytes.Cut(bytes.TrimSpace(data), []byte("\n"))
	if !bytes.HasPrefix(first, []byte("[")) {
		return false
	}
	return len(rest) == 0 || !json.Valid(first)
}
