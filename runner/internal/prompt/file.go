package prompt

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// A File is the user's own prompts: JSON Lines or one JSON array, perhaps in gzip. It holds only where
// its rows stand. Scan reads them all, and Reread then those that were chosen.
type File[T any] struct {
	// Scan sets these.
	Hash string // of the rows, so the same however the file was saved
	// Unusable are the conversations in which no user speaks, of which public ShareGPT files have many.
	Unusable Lines
	// LostTools are the rows whose tools or calls are not sent.
	LostTools Lines

	path   string
	source *source
	places []place // of the rows
	parse  func(line int, value any) (row T, lostTools bool, err error)
	wanted string // what an empty file lacks
}

// Lines counts the rows that have some trait.
type Lines struct{ Count, First int }

func (l *Lines) add(line int) {
	if l.Count == 0 {
		l.First = line
	}
	l.Count++
}

// OpenRows opens a file of prompts or conversations, each of which gives one request.
// It leaves out tools and their calls, unless the route takes them.
func OpenRows(path string, takesTools bool) (*File[Row], error) {
	parse := func(line int, value any) (row Row, lostTools bool, err error) {
		row, err = parseRow(value)
		row.Line = line
		row.Tools, lostTools = toolsOf(value, row.Messages, takesTools)
		return row, lostTools, err
	}
	return open(path, parse, `prompts; each line should look like {"prompt": "…"}`)
}

// OpenDialogues opens the same files for each conversation to its end. A lone prompt is one of one turn.
func OpenDialogues(path string, takesTools bool) (*File[Dialogue], error) {
	parse := func(line int, value any) (row Dialogue, lostTools bool, err error) {
		row.Line = line
		row.Turns, err = parseDialogue(value)
		row.Tools, lostTools = toolsOf(value, nil, takesTools)
		return row, lostTools, err
	}
	return open(path, parse, `conversations; each line should look like {"messages": [{"role": "user", "content": "…"}, …]}`)
}

func open[T any](path string, parse func(int, any) (T, bool, error), wanted string) (*File[T], error) {
	f := &File[T]{path: path, parse: parse, wanted: wanted}
	var err error
	f.source, err = openSource(path)
	if errors.Is(err, errTooLarge) {
		return nil, f.named(err)
	}
	return f, err
}

// Close ends the use of the file.
func (f *File[T]) Close() { f.source.close() }

func (f *File[T]) named(err error) error {
	if errors.Is(err, errTooLarge) {
		return fmt.Errorf("%s is %w; use a sample of it", f.path, err)
	}
	return fmt.Errorf("%s: %w", f.path, err)
}

// Scan checks every row, shows it to visit, and returns how many there are.
func (f *File[T]) Scan(visit func(T) error) (rows int, err error) {
	text, err := f.source.text()
	if err != nil {
		return 0, f.named(err)
	}
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	err = eachValue(text, func(at place, value any) error {
		row, lostTools, err := f.parse(int(at.line), value)
		if errors.Is(err, errNoUser) {
			f.Unusable.add(int(at.line))
			return nil
		} else if err != nil {
			return err
		}
		if lostTools {
			f.LostTools.add(int(at.line))
		}
		_ = encoder.Encode(row) // strings and numbers, into a hash
		f.places = append(f.places, at)
		return visit(row)
	})
	if err != nil {
		return 0, f.named(err)
	}
	if len(f.places) == 0 {
		return 0, fmt.Errorf("%s has no %s", f.path, f.wanted)
	}
	f.Hash = hex.EncodeToString(hash.Sum(nil)[:8])
	return len(f.places), nil
}

// Reread shows visit some of the rows that Scan counted. Their numbers, from 0, must ascend.
func (f *File[T]) Reread(numbers []int, visit func(T) error) error {
	err := f.reread(numbers, visit)
	if changed := f.source.checkUnchanged(); changed != nil {
		err = changed
	}
	if err != nil {
		return f.named(err)
	}
	return nil
}

func (f *File[T]) reread(numbers []int, visit func(T) error) error {
	text, err := f.source.text()
	if err != nil {
		return err
	}
	var raw []byte
	var decoder jsontext.Decoder
	var read uint32
	for _, number := range numbers {
		at := f.places[number]
		if _, err := text.Discard(int(at.start - read)); err != nil {
			return err
		}
		size := int(at.end - at.start)
		raw = slices.Grow(raw[:0], size)[:size]
		if _, err := io.ReadFull(text, raw); err != nil {
			return err
		}
		read = at.end
		decoder.Reset(bytes.NewBuffer(raw), lenient...)
		value, err := decodeValue(&decoder)
		if err != nil {
			return err
		}
		row, _, err := f.parse(int(at.line), value)
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", at.line, err)
		}
	}
	return nil
}
