package ingest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"perfdb/ingest/internal/record"
	"perfdb/ingest/internal/table"
	"perfdb/ingest/internal/tool"
	"perfdb/internal/text/input"
	"perfdb/internal/text/spelling"
)

const maxLineSize = 1 << 20 // a longer line is read in pieces

var jsonStart = regexp.MustCompile(`^\s*(\{\s*("|\}|$)|\[\s*(\{|\]|$))`)

// A source is one input, with a reader of each kind that adds to it.
type source struct {
	*tool.File
	tables   *table.Reader
	settings *settings
	modified time.Time // for runs that have no date
}

func (s *settings) newSource(in record.Input) *source {
	tables := table.NewReader(&in, s.tables)
	file := &tool.File{Input: &in, Decimal: s.Decimal, FillSetup: tables.FillSetup}
	return &source{File: file, tables: tables, settings: s}
}

// read recognises an input's format by its start, and reads it.
func (s *source) read(r io.Reader) error {
	limited := &input.LimitedReader{R: r, Left: MaxFileSize, Err: errTooLarge}
	text := bufio.NewReaderSize(input.Decode(limited, s.settings.encoding), record.HeadSize)
	head, err := text.Peek(record.HeadSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := s.readAs(string(head), text); err != nil {
		return err
	}
	s.SummarizeRequests()
	return nil
}

func (s *source) readAs(head string, r io.Reader) error {
	switch {
	case strings.TrimSpace(head) == "" && len(head) < record.HeadSize:
		return fmt.Errorf("%w: it is empty", ErrUnknownFormat)
	case isLog(head):
		return s.readLog(r)
	case strings.Contains(head, "\x00"):
		return record.OptionErrorf("%w: it is not text; unpack it, save a spreadsheet as CSV, or give --encoding",
			ErrUnknownFormat)
	case jsonStart.MatchString(head):
		return s.readJSON(r, 1)
	}
	if above := s.aboveJSON(head); above != "" {
		_, _ = io.CopyN(io.Discard, r, int64(len(above))) // it is in the buffer
		return s.readJSON(r, 1+strings.Count(above, "\n"))
	}
	if isYAML(head) {
		return s.readYAML(r)
	}
	for _, format := range tool.TextFormats {
		if format.Matches(head) {
			s.Format = format.Name
			return readWhole(r, func(text string) error { return format.Read(s.File, text) })
		}
	}
	if s.tables.IsDelimited(head) {
		return readWhole(r, s.tables.ReadDelimited)
	}
	if err := s.readLog(r); err != nil || s.Format != "" {
		return err
	}
	return s.tables.WhyUnknown(head)
}

func readWhole(r io.Reader, read func(text string) error) error {
	var text strings.Builder
	if _, err := io.Copy(&text, r); err != nil {
		return err
	}
	return read(text.String())
}

// isLog looks for a marker outside quotes, where it cannot be part of JSON or CSV.
func isLog(head string) bool {
	if strings.HasPrefix(head, "run_id,") { // perfdb's CSV, whose cells may say anything
		return false
	}
	for line := range strings.Lines(strings.ReplaceAll(strings.ToLower(head), "\u00a0", " ")) {
		for _, format := range tool.LogFormats {
			if strings.Contains(line, format.Marker) && !strings.Contains(line, `"`) {
				return true
			}
		}
	}
	return false
}

// A logAttempt reads a log as one format, into an input of its own.
type logAttempt struct {
	*record.Input
	reader record.LineReader
}

func (s *source) logAttempts() []logAttempt {
	fresh := func(format string) *source {
		return s.settings.newSource(record.Input{Path: s.Path, InFolder: s.InFolder, Name: s.Name, Format: format})
	}
	var attempts []logAttempt
	for _, format := range tool.LogFormats {
		own := fresh(format.Name)
		attempts = append(attempts, logAttempt{own.Input, format.Open(own.File)})
	}
	own := fresh(table.MarkdownFormat)
	return append(attempts, logAttempt{own.Input, own.tables.Markdown()})
}

// readLog shows each line to every log format, and keeps the first that finds anything.
func (s *source) readLog(r io.Reader) error {
	attempts := s.logAttempts()
	last, err := eachLine(r, func(number int, text string) {
		for _, attempt := range attempts {
			if attempt.Err == nil {
				attempt.Err = attempt.reader.Line(number, text)
			}
		}
	})
	if err != nil {
		return err
	}
	for _, attempt := range attempts {
		if attempt.Err == nil {
			attempt.Err = attempt.reader.End(last)
		}
		if attempt.Err != nil || len(attempt.Runs) > 0 {
			*s.Input = *attempt.Input
			return s.Err
		}
		if s.Nothing == nil && attempt.Nothing != nil {
			*s.Input = *attempt.Input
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
			visit(number, strings.ReplaceAll(spelling.WithoutColours(piece), "\u00a0", " "))
		}
		last = number
		if whole {
			number++
		}
	}
	return last, scanner.Err()
}
