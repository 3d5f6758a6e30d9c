package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"perfdb/internal/text/input"
)

const (
	headSize    = 64 << 10
	maxLineSize = 1 << 20 // a longer line is read in pieces
)

var (
	jsonStart  = regexp.MustCompile(`^\s*(\{\s*("|\}|$)|\[\s*(\{|\]|$))`)
	ansiEscape = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\(B)`)
)

// read recognises an input's format by its start, and reads it.
func (d *draft) read(r io.Reader) {
	limited := &input.LimitedReader{R: r, Left: MaxFileSize, Err: errTooLarge}
	text := bufio.NewReaderSize(input.Decode(limited, d.encoding), headSize)
	start, err := text.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		d.err = err
		return
	}
	d.err = d.readAs(string(start), text)
	if d.err == nil && d.requests != nil {
		d.requests.summarize(d)
	}
}

func (d *draft) readAs(head string, r io.Reader) error {
	switch {
	case strings.TrimSpace(head) == "" && len(head) < headSize:
		return fmt.Errorf("%w: it is empty", ErrUnknownFormat)
	case isLog(head):
		return d.readLog(r)
	case strings.Contains(head, "\x00"):
		return fmt.Errorf("%w: it is not text; unpack it, save a spreadsheet as CSV, or give --encoding", ErrUnknownFormat)
	case jsonStart.MatchString(head):
		return d.readJSON(r)
	}
	if above := aboveJSON(head); above != "" {
		_, _ = io.CopyN(io.Discard, r, int64(len(above))) // it is in the buffer
		return d.readJSON(io.MultiReader(strings.NewReader(strings.Repeat("\n", strings.Count(above, "\n"))), r))
	}
	for _, format := range textFormats {
		if !format.matches(d, head) {
			continue
		}
		var text strings.Builder
		if _, err := io.Copy(&text, &input.LimitedReader{R: r, Left: cmp.Or(format.limit, MaxFileSize), Err: cmp.Or(format.tooLarge, errTooLarge)}); err != nil {
			return err
		}
		d.format = format.name
		return format.read(d, text.String())
	}
	if err := d.readLog(r); err != nil || d.format != "" {
		return err
	}
	return d.unknownText(head)
}

// isLog looks for a marker outside quotes, where it cannot be part of JSON or CSV.
func isLog(head string) bool {
	if strings.HasPrefix(head, "run_id,") { // perfdb's CSV, whose cells may say anything
		return false
	}
	for line := range strings.Lines(strings.ReplaceAll(strings.ToLower(head), "\u00a0", " ")) {
		for _, format := range logFormats {
			if format.marker != "" && strings.Contains(line, format.marker) && !strings.Contains(line, `"`) {
				return true
			}
		}
	}
	return false
}

// readLog shows each line to every log format, and keeps the first that finds anything.
func (d *draft) readLog(r io.Reader) error {
	drafts := make([]*draft, len(logFormats))
	readers := make([]lineReader, len(logFormats))
	for i, format := range logFormats {
		drafts[i] = new(*d)
		drafts[i].format = format.name
		readers[i] = format.open(drafts[i])
	}
	last, err := eachLine(r, func(number int, text string) {
		for i, reader := range readers {
			if drafts[i].err == nil {
				drafts[i].err = reader.line(number, text)
			}
		}
	})
	if err != nil {
		return err
	}
	for i, found := range drafts {
		if found.err == nil {
			found.err = readers[i].end(last)
		}
		if found.err != nil || len(found.runs) > 0 {
			*d = *found
			return d.err
		}
		if d.nothing == "" && found.nothing != "" {
			d.format, d.nothing = found.format, found.nothing
		}
	}
	return nil
}

// eachLine returns the last line's number. A carriage return, with which a
// progress bar redraws itself, ends a line but does not count as one.
func eachLine(r io.Reader, visit func(number int, text string)) (int, error) {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, 2*maxLineSize)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, '\n'); end >= 0 {
			return end + 1, data[:end+1], nil
		}
		if len(data) >= maxLineSize || atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	number, last := 1, 1
	for scanner.Scan() {
		line, whole := strings.CutSuffix(scanner.Text(), "\n")
		for piece := range strings.SplitSeq(strings.TrimRight(line, "\r"), "\r") {
			visit(number, strings.ReplaceAll(withoutColours(piece), "\u00a0", " "))
		}
		if last = number; whole {
			number++
		}
	}
	return last, scanner.Err()
}

func withoutColours(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return ansiEscape.ReplaceAllString(text, "")
}

// containsFold reports whether text holds marker, which is in lower case, in
// any letter case. It runs on every line of a log, so it does not allocate.
func containsFold(text, marker string) bool {
	for i := 0; i+len(marker) <= len(text); i++ {
		if text[i]|0x20 == marker[0] && strings.EqualFold(text[i:i+len(marker)], marker) {
			return true
		}
	}
	return false
}
