package runner

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"perfdb/runner/internal/api"
	"perfdb/runner/internal/spool"
	"perfdb/runner/internal/talk"
)

// An encodedRow is JSON with a gap where its text begins, for a heading.
type encodedRow struct {
	before, after []byte
	tools         []byte // from api.ToolsField
	line, output  int
	turns         []talk.Turn // of the conversation that it begins, where the plan has conversations
}

func (r encodedRow) content(heading []byte) [][]byte {
	if r.tools == nil {
		return [][]byte{r.before, heading, r.after}
	}
	return [][]byte{r.before, heading, r.after, r.tools}
}

// fileRows are the rows of a dataset file that a plan reaches. Their text is in a spool,
// ready to be sent, so that neither the file's size nor a later change to it matters.
type fileRows struct {
	index []rowEntry // in the order of sending
	spool spool.Spool
	lost  atomic.Pointer[error] // a failed read of the spool

	record []byte // of the row being added
}

// A rowEntry is what is known of a row without reading it. There may be millions.
type rowEntry struct {
	at     int64
	length int32 // of its record, which begins with its text
	size   int32 // of that text, in which the tools come first, as in a chat template
	shared int32 // bytes at the beginning of the text that an earlier row has too

	line, output, turns int32
}

var errRowTooLarge = errors.New("the row is over the limit of 2 GiB once it is encoded")

func (f *fileRows) add(row encodedRow) error {
	w := recordWriter(append(append(f.record[:0], row.tools...), row.after...))
	size := len(w)
	w.number(len(row.tools))
	w.field(row.before)
	for _, turn := range row.turns {
		w.turn(turn)
	}
	f.record = w
	if len(w) > math.MaxInt32 {
		return errRowTooLarge
	}
	f.index = append(f.index, rowEntry{
		at: f.spool.Size(), length: int32(len(w)), size: int32(size),
		line: int32(row.line), output: int32(row.output), turns: int32(len(row.turns)),
	})
	_, err := f.spool.Write(w)
	return err
}

// finish ends the adding, and shuffles the rows: order[i] is the one, of those added, to send as the ith.
func (f *fileRows) finish(order []int) error {
	added := f.index
	f.index = make([]rowEntry, len(order))
	for i, from := range order {
		f.index[i] = added[from]
	}
	f.record = nil
	return f.spool.Flush()
}

func (f *fileRows) count() int { return len(f.index) }

// entry is that of request or conversation n. The rows begin again when they run out.
func (f *fileRows) entry(n int) *rowEntry { return &f.index[n%len(f.index)] }

// row reads the row of request or conversation n. If that fails the row is blank, and err says why.
func (f *fileRows) row(n int) encodedRow {
	e := f.entry(n)
	row := encodedRow{line: int(e.line), output: int(e.output)}
	record := make([]byte, e.length)
	if !f.read(record, e.at) {
		row.turns = []talk.Turn{{Messages: make([]api.Message, 1)}}
		return row
	}
	r := recordReader(record[e.size:])
	toolsSize := r.number()
	if toolsSize > 0 {
		row.tools = record[:toolsSize]
	}
	row.after = record[toolsSize:e.size]
	row.before = r.field()
	for range e.turns {
		row.turns = append(row.turns, r.turn())
	}
	return row
}

// text reads only a row's text, into a buffer that may be too small.
func (f *fileRows) text(n int, buffer []byte) []byte {
	e := f.entry(n)
	buffer = slices.Grow(buffer[:0], int(e.size))[:e.size]
	f.read(buffer, e.at)
	return buffer
}

func (f *fileRows) read(into []byte, at int64) (ok bool) {
	_, err := f.spool.ReadAt(into, at)
	if err != nil {
		f.lost.Store(new(fmt.Errorf("read the dataset's prompts back from the temporary folder: %w", err)))
	}
	return err == nil
}

// err is not nil once any row could not be read. What was measured with it must be dropped.
func (f *fileRows) err() error {
	if lost := f.lost.Load(); lost != nil {
		return *lost
	}
	return nil
}

type recordWriter []byte

func (w *recordWriter) number(n int) { *w = binary.AppendUvarint(*w, uint64(n)) }

func (w *recordWriter) field(bytes []byte) {
	w.number(len(bytes))
	*w = append(*w, bytes...)
}

func (w *recordWriter) turn(turn talk.Turn) {
	w.number(turn.Output)
	w.number(len(turn.Messages))
	for _, message := range turn.Messages {
		role, text, media := message.Fields()
		w.field(role)
		w.field(text)
		w.field(media)
	}
}

type recordReader []byte

func (r *recordReader) number() int {
	n, width := binary.Uvarint(*r)
	*r = (*r)[width:]
	return int(n)
}

func (r *recordReader) field() []byte {
	size := r.number()
	field := (*r)[:size:size]
	*r = (*r)[size:]
	return field
}

func (r *recordReader) turn() talk.Turn {
	turn := talk.Turn{Output: r.number()}
	for range r.number() {
		role := r.field()
		text := r.field()
		media := r.field()
		turn.Messages = append(turn.Messages, api.MessageOf(role, text, media))
	}
	return turn
}
