package jsondoc

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/transform"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/input"
)

// maxRecordSize limits what is held of one record, apart from condensed values.
const maxRecordSize = 64 << 20

var (
	// ErrTooLarge is the error for a record past its limit.
	ErrTooLarge = errors.New("it holds a JSON value over the limit of 64 MiB")
	// ErrFenceClosed ends JSON that stands in a Markdown code block.
	ErrFenceClosed = errors.New("a code fence ends the JSON")
)

// A Condenser returns the JSON that stands in for a bulky value. With a nil one
// the value is skipped, however large.
type Condenser func(value []byte) []byte

// Options say how to read a stream.
type Options struct {
	// Condense shrinks bulky values as they stream by, so that prompts and
	// per-token times are never held. In a path, # stands for each element.
	Condense  map[string]Condenser
	DateOrder string // see spelling.ParseDate
}

// A rule is a node in the tree of the formats' condense paths.
type rule struct {
	below    map[string]*rule
	condense Condenser
	drop     bool
}

func condenseRules(condensers map[string]Condenser) *rule {
	root := &rule{below: map[string]*rule{}}
	for path, condense := range condensers {
		at := root
		for step := range strings.SplitSeq(path, ".") {
			if at.below[step] == nil {
				at.below[step] = &rule{below: map[string]*rule{}}
			}
			at = at.below[step]
		}
		at.condense, at.drop = condense, condense == nil
	}
	return root
}

// A Stream cuts a stream of JSON into records. A record keeps its line
// breaks, so that a value in it can be traced to its line.
type Stream struct {
	decoder   *jsontext.Decoder
	lines     *lineCounter
	budget    *input.LimitedReader
	rules     *rule
	inArray   bool
	dateOrder string

	record []byte
	line   int // on which record ends
	kept   int // bytes of record that were not condensed
}

// NewStream reads text that starts on that line of its file.
func NewStream(r io.Reader, line int, options Options) *Stream {
	budget := &input.LimitedReader{R: transform.NewReader(r, &finiteJSON{}), Left: maxRecordSize, Err: ErrTooLarge}
	lines := &lineCounter{r: budget, line: line}
	return &Stream{
		decoder: jsontext.NewDecoder(lines, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)),
		lines:   lines, budget: budget, rules: condenseRules(options.Condense), dateOrder: options.DateOrder,
	}
}

// Next returns the next record, or io.EOF.
func (s *Stream) Next() (*Value, error) {
	for {
		kind := s.decoder.PeekKind()
		if s.inArray && kind != ']' || !s.inArray && kind != '[' {
			break
		}
		if _, err := s.decoder.ReadToken(); err != nil {
			return nil, s.explain(err)
		}
		s.inArray = !s.inArray
	}
	if s.decoder.PeekKind() == 0 && !s.inArray &&
		bytes.HasPrefix(bytes.TrimSpace(s.decoder.UnreadBuffer()), []byte("`")) {
		return nil, ErrFenceClosed
	}
	first := s.lines.at(s.decoder.InputOffset())
	s.record = s.record[:0]
	s.line = first
	s.kept = 0
	if err := s.copy(s.rules); err != nil {
		return nil, s.explain(err)
	}
	text := string(s.record)
	if len(text) > 64<<10 {
		s.record = nil // so that a large record is held once
	}
	value := Parse(text, first)
	value.document.dateOrder = s.dateOrder
	return value, nil
}

// copy appends the next value to the record. It descends only where a rule does.
func (s *Stream) copy(r *rule) error {
	if r != nil && r.condense == nil {
		switch kind := s.decoder.PeekKind(); {
		case r.drop:
			return s.skip()
		case kind == '{':
			return s.copyMembers(r, '{', '}')
		case kind == '[' && r.below["#"] != nil:
			return s.copyMembers(r, '[', ']')
		}
	}
	value, err := s.decoder.ReadValue()
	if err != nil {
		return err
	}
	if r != nil && r.condense != nil {
		value = r.condense(value)
	} else {
		s.kept += len(value)
	}
	if s.kept > maxRecordSize {
		return ErrTooLarge
	}
	s.write(value)
	return nil
}

func (s *Stream) skip() error {
	for depth := s.decoder.StackDepth(); ; {
		if _, err := s.decoder.ReadToken(); err != nil {
			return err
		}
		if s.decoder.StackDepth() == depth {
			s.write([]byte("null"))
			return nil
		}
		s.write(nil)
	}
}

func (s *Stream) copyMembers(r *rule, opening, closing byte) error {
	if _, err := s.decoder.ReadToken(); err != nil {
		return err
	}
	s.write([]byte{opening})
	for n := 0; s.decoder.PeekKind() != jsontext.Kind(closing); n++ {
		if n > 0 {
			s.record = append(s.record, ',')
		}
		inner := r.below["#"]
		if opening == '{' {
			name, err := s.decoder.ReadValue()
			if err != nil {
				return err
			}
			inner = r.below[string(name[1:len(name)-1])]
			s.kept += len(name)
			s.record = append(append(s.record, name...), ':')
		}
		if err := s.copy(inner); err != nil {
			return err
		}
	}
	s.record = append(s.record, closing)
	_, err := s.decoder.ReadToken()
	return err
}

// write appends what was just read, so that it ends on its line.
func (s *Stream) write(value []byte) {
	end := s.lines.at(s.decoder.InputOffset())
	for range end - s.line - bytes.Count(value, []byte{'\n'}) {
		s.record = append(s.record, '\n')
	}
	s.record = append(s.record, value...)
	s.line = end
	s.budget.Left = maxRecordSize
}

func (s *Stream) explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		end := s.decoder.InputOffset() + int64(len(bytes.TrimRight(s.decoder.UnreadBuffer(), " \t\r\n")))
		return record.AtLine(s.lines.at(end),
			errors.New("the file ends inside a JSON value; it was cut short, or is still being written"))
	case ok:
		return record.AtLine(s.lines.at(syntax.ByteOffset), errors.New("this is not valid JSON: "+syntax.Err.Error()))
	}
	return cmp.Or(s.lines.err, err)
}

// A lineCounter turns rising offsets into line numbers.
type lineCounter struct {
	r      io.Reader
	offset int64  // of unseen's first byte
	unseen []byte // read, but beyond the last offset asked for
	line   int
	err    error // of r, which the decoder would wrap in words of its own
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.unseen = append(c.unseen, p[:n]...)
	if !errors.Is(err, io.EOF) {
		c.err = cmp.Or(c.err, err)
	}
	return n, err
}

func (c *lineCounter) at(offset int64) int {
	n := max(0, min(offset-c.offset, int64(len(c.unseen))))
	c.line += bytes.Count(c.unseen[:n], []byte{'\n'})
	c.unseen = c.unseen[n:]
	c.offset += n
	return c.line
}
