package trace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"perfdb/internal/text/spelling"
)

// jsonStart matches a text whose first value is an object, or a list of them.
var jsonStart = regexp.MustCompile("^(\\s*(#|//|```).*\\n)*[\\s\\[]*\\{")

// isJSON is false of a text that cannot be read, whose error comes when it is read as CSV.
func isJSON(text source) (matches bool) {
	_ = text(func(r io.Reader) error {
		matches = jsonStart.MatchReader(bufio.NewReader(r))
		return nil
	})
	return matches
}

func readJSON(text source, options Options) (*Trace, error) {
	var conversations agents
	rows := jsonLog{log: log{kind: plainJSON}, headings: map[string]heading{}}
	rows.numbers.Decimal = spelling.DecimalPoint
	err := eachObject(text, func(line int, object gjson.Result) error {
		if len(conversations.requests) > 0 || len(rows.rows) == 0 && isWeka(object) {
			return conversations.add(line, object)
		}
		return rows.add(line, object)
	})
	lacks := rows.layout.missing()
	if len(rows.rows) <= 1 && len(lacks) > 0 {
		if list := rows.listWithin(text); list != nil {
			return readJSON(textSource(list), options)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case len(conversations.requests) > 0:
		return conversations.trace(), nil
	case len(rows.rows) > 0 && len(lacks) > 0:
		return nil, atLine(rows.rows[0].line, fmt.Errorf("no key has %s", strings.Join(lacks, " or ")))
	}
	rows.dropStandIns()
	return rows.trace(options)
}

// eachObject visits a sequence of objects, or the items of lists of them, with the line on which each begins.
func eachObject(text source, visit func(line int, object gjson.Result) error) error {
	return text(func(r io.Reader) error { return decodeObjects(newJSONLines(r), visit) })
}

func decodeObjects(lines *jsonLines, visit func(line int, object gjson.Result) error) error {
	decoder := jsontext.NewDecoder(lines, jsontext.AllowDuplicateNames(true))
	for {
		kind := decoder.PeekKind()
		line := lines.lineOf(bytes.TrimLeft(decoder.UnreadBuffer(), ", \t\r\n"))

		var value jsontext.Value
		var err error
		if kind == '[' || kind == ']' {
			_, err = decoder.ReadToken()
		} else {
			value, err = decoder.ReadValue()
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && lines.err != nil && !errors.Is(lines.err, io.EOF):
			return lines.err
		case errors.Is(err, io.ErrUnexpectedEOF):
			return atLine(line, errors.New("the file ends inside a JSON value"))
		case err != nil: // its text may quote a prompt
			return atLine(line, errors.New("not valid JSON"))
		case kind == '{':
			err = visit(line, gjson.ParseBytes(value))
		case value != nil:
			err = errors.New(`want an object, as {"timestamp": …, "input_tokens": …, "output_tokens": …}`)
		}
		if err != nil {
			return atLine(line, err)
		}
	}
}

// A jsonLog takes the best key for each field from all its rows, since a failed request lacks some.
type jsonLog struct {
	log
	headings map[string]heading // by key; one without a title means nothing
}

func (l *jsonLog) add(line int, object gjson.Result) error {
	r := row{line: line}
	var found layout
	l.gather(object, &r, &found)
	for _, h := range found {
		if h.title != "" {
			l.layout.offer(h)
		}
	}
	return l.log.add(r)
}

// dropStandIns clears what a row has in place of the layout's key, as max_tokens for completion_tokens.
func (l *jsonLog) dropStandIns() {
	for i := range l.rows {
		r := &l.rows[i]
		for f := range fieldBlocks {
			if !l.layout[f].admits(int(r.ranks[f])) {
				r.cells[f] = ""
			}
		}
	}
}

// listWithin finds the rows of an export such as {"data": […]}, and leaves them on their lines.
func (l *jsonLog) listWithin(file source) []byte {
	var text []byte
	err := file(func(r io.Reader) (err error) {
		text, err = io.ReadAll(newJSONLines(r))
		return err
	})
	if err != nil || !gjson.ValidBytes(text) {
		return nil
	}
	export := gjson.ParseBytes(text)
	if isWeka(export) || export.IsArray() {
		return nil
	}
	for _, value := range export.ForEach {
		var found layout
		for _, item := range value.ForEach {
			l.gather(item, &row{}, &found)
		}
		if value.IsArray() && len(found.missing()) == 0 {
			lines := bytes.Count(text[:value.Index], []byte("\n"))
			return append(bytes.Repeat([]byte("\n"), lines), value.Raw...)
		}
	}
	return nil
}

// gather also looks inside objects, as usage.prompt_tokens is.
func (l *jsonLog) gather(object gjson.Result, r *row, found *layout) {
	for key, value := range object.ForEach {
		if value.IsObject() {
			l.gather(value, r, found)
			continue
		}
		h := l.heading(key.Str)
		if h.title == "" || !found.offer(h) {
			continue
		}
		r.ranks[h.field] = uint8(h.rank)
		switch value.Type {
		case gjson.Null:
			r.cells[h.field] = ""
		case gjson.String:
			r.cells[h.field] = strings.Clone(strings.TrimSpace(value.Str)) // or it would keep the row's prompt
		default:
			r.cells[h.field] = strings.Clone(value.Raw)
		}
	}
}

const mostKeys = 10_000

func (l *jsonLog) heading(key string) heading {
	h, seen := l.headings[key]
	if seen {
		return h
	}
	key = strings.Clone(key)
	h, known := readHeading(key)
	if !known {
		h = heading{}
	}
	if len(l.headings) < mostKeys {
		l.headings[key] = h
	}
	return h
}
