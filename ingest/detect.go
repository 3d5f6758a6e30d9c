package ingest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"perfdb/ingest/internal/grid"
	"perfdb/ingest/internal/record"
	"perfdb/ingest/internal/table"
	"perfdb/ingest/internal/tool"
	"perfdb/internal/text/input"
	"perfdb/internal/text/lazy"
)

var jsonStart = lazy.MustCompile(`^\s*(\{\s*("|\}|$)|\[\s*(\{|\]|$))`)

// A source is one input, with a reader of each kind that adds to it.
type source struct {
	*tool.File
	tables   *table.Reader
	settings *settings
	modified time.Time // for runs that have no date
	place
	members []*source // of an archive, which stand in its place

	lastOrigins, lastTags map[string]string // of the run that was completed last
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
		return record.OptionErrorf("%w: it is not text; unpack it, save a spreadsheet as .xlsx, or give --encoding",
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

// isWorkbook tells a spreadsheet from other zips by its name, or by those of its first members.
func (s *source) isWorkbook(zipped *bufio.Reader) bool {
	start, _ := zipped.Peek(zipped.Size()) // a shorter file is all there
	return strings.EqualFold(filepath.Ext(s.Path), ".xlsx") || workbookMember.Match(start)
}

var workbookMember = lazy.MustCompile(`xl/(worksheets/|workbook\.xml|_rels/|theme/|drawings/)`)

func (s *source) readWorkbook(r io.Reader) error {
	packed, err := io.ReadAll(&input.LimitedReader{R: r, Left: grid.MaxWorkbookSize, Err: grid.ErrWorkbookTooLarge})
	if err != nil {
		return err
	}
	return s.tables.ReadWorkbook(packed)
}

func readWhole(r io.Reader, read func(text string) error) error {
	var text strings.Builder
	if _, err := io.Copy(&text, r); err != nil {
		return err
	}
	return read(text.String())
}
