package prompt

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A place is where a value stands in a file's text, which has at most 2 GiB.
type place struct {
	start, end, line uint32
}

// eachValue visits the values of a sequence or of one array, and holds only one at a time.
func eachValue(text io.Reader, visit func(at place, value any) error) error {
	head, err := io.ReadAll(io.LimitReader(text, longestFirstLine))
	if err != nil {
		return err
	}
	inArray := isOneArray(head)
	s := newValueStream(io.MultiReader(bytes.NewReader(head), text))
	err = s.visitAll(inArray, visit)
	if s.lines.err != nil { // which is no fault of the JSON
		return s.lines.err
	}
	return err
}

// A first line that is longer is taken for an array of rows.
const longestFirstLine = 16 << 20

// isOneArray tells an array of rows from lines that are each a list of messages.
func isOneArray(head []byte) bool {
	first, rest, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	if !bytes.HasPrefix(first, []byte("[")) {
		return false
	}
	return len(rest) == 0 || !json.Valid(first)
}

// A valueStream decodes JSON, and knows the line of each value.
type valueStream struct {
	lines   *lineCounter
	decoder *jsontext.Decoder
}

// These make a decoder take what encoding/json does.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func newValueStream(text io.Reader) valueStream {
	lines := &lineCounter{text: text}
	return valueStream{lines, jsontext.NewDecoder(lines, lenient...)}
}

func (s valueStream) visitAll(inArray bool, visit func(at place, value any) error) error {
	if inArray {
		_, _ = s.decoder.ReadToken() // the bracket that isOneArray saw
	}
	for {
		at, first := s.next()
		if first == 0 || first == ']' || first == '}' {
			break
		}
		value, err := decodeValue(s.decoder)
		if err != nil {
			return fmt.Errorf(`line %d: not JSON (%w); each line should look like {"prompt": "…"}`, at.line, reason(err))
		}
		at.end = uint32(s.decoder.InputOffset())
		if err := visit(at, value); err != nil {
			return fmt.Errorf("line %d: %w", at.line, err)
		}
	}
	if inArray {
		at, first := s.next()
		if _, err := s.decoder.ReadToken(); first == 0 {
			return fmt.Errorf("line %d: the file ends inside its array", at.line)
		} else if err != nil {
			return fmt.Errorf("line %d: not JSON (%w)", at.line, reason(err))
		}
	}
	at, first := s.next()
	if _, err := s.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("line %d: stray %q after the last prompt", at.line, cmp.Or(first, ','))
	}
	return nil
}

// next returns the start of the next value and its first byte, which is 0 at the end.
func (s valueStream) next() (at place, first byte) {
	s.decoder.PeekKind() // it reads as far as that byte
	unread := s.decoder.UnreadBuffer()
	rest := bytes.TrimLeft(unread, ", \t\r\n")
	at.start = uint32(s.decoder.InputOffset()) + uint32(len(unread)-len(rest))
	at.line = uint32(1 + s.lines.breaks - bytes.Count(rest, []byte("\n")))
	if len(rest) == 0 {
		return at, 0
	}
	return at, rest[0]
}

// reason leaves out the offset and the path, which would quote the file's keys.
func reason(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return syntax.Err
	}
	return err
}

// decodeValue gives what encoding/json would put in an any, in a fraction of its time.
func decodeValue(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return strconv.ParseFloat(token.String(), 64)
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		return decodeList(decoder)
	case '{':
		return decodeObject(decoder)
	}
	return nil, nil
}

func decodeList(decoder *jsontext.Decoder) (any, error) {
	list := []any{}
	for decoder.PeekKind() != ']' {
		item, err := decodeValue(decoder)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	_, err := decoder.ReadToken()
	return list, err
}

func decodeObject(decoder *jsontext.Decoder) (any, error) {
	fields := map[string]any{}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return fields, err
		}
		key := token.String()
		fields[key], err = decodeValue(decoder)
		if err != nil {
			return nil, err
		}
	}
}

// A lineCounter counts the line breaks that pass through it.
type lineCounter struct {
	text   io.Reader
	breaks int
	err    error // of reading, other than the end
}

// What the decoder has read ahead is counted again for each value, so it is kept short.
const longestRead = 8 << 10

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.text.Read(p[:min(len(p), longestRead)])
	c.breaks += bytes.Count(p[:n], []byte("\n"))
	if err != nil && !errors.Is(err, io.EOF) {
		c.err = err
	}
	return n, err
}
