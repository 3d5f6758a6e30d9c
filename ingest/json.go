package ingest

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/table"
	"perfdb/ingest/internal/tool"
)

const (
	// A data set has millions of records; this many without a result end the search.
	maxUnknownRecords = 1000
	// Scripts wrap results in an object, or in a list inside one.
	maxWrapping = 2
	// More than this is a document in which JSON is an example.
	maxLinesAboveJSON = 6
)

// condensers are those of every format, since a record's format shows only once it is read.
var condensers = func() map[string]jsondoc.Condenser {
	all := map[string]jsondoc.Condenser{}
	for _, format := range tool.JSONFormats {
		maps.Copy(all, format.Condense)
	}
	return all
}()

func (s *source) jsonStream(r io.Reader, line int) *jsondoc.Stream {
	return jsondoc.NewStream(r, line, jsondoc.Options{Condense: condensers, DateOrder: s.settings.DateOrder})
}

// readJSON reads the records of text that starts on that line.
func (s *source) readJSON(r io.Reader, line int) error {
	stream := s.jsonStream(r, line)
	unknown := &unknownRecords{console: s.toolAttempts()}
	for s.Format != "" || len(unknown.lines) < maxUnknownRecords {
		value, err := stream.Next()
		switch {
		case errors.Is(err, jsondoc.ErrFenceClosed):
			s.Notef("read up to the end of the first code block")
			return s.endJSON(unknown)
		case errors.Is(err, io.EOF):
			return s.endJSON(unknown)
		case errors.Is(err, jsondoc.ErrTooLarge) && s.Format == "":
			return fmt.Errorf("%w: %w", ErrUnknownFormat, err)
		case err != nil:
			return err
		}
		known, err := s.readRecord(value)
		if err != nil {
			return err
		}
		if !known {
			unknown.add(value)
		}
	}
	return s.endJSON(unknown)
}

// aboveJSON returns the title, comment or code fence in front of a result, if there is one.
func (s *source) aboveJSON(head string) string {
	above := ""
	for line := range strings.Lines(head) {
		if strings.Count(above, "\n") >= maxLinesAboveJSON {
			break
		}
		if jsonStart.MatchString(line) && strings.TrimSpace(line) != "" {
			value, err := s.jsonStream(strings.NewReader(head[len(above):]), 1).Next()
			if err == nil && (formatOf(value) != nil || table.IsRow(value)) {
				return above
			}
			break
		}
		above += line
	}
	return ""
}

// unknownRecords are those of no known format. Their strings may hold what a tool printed.
type unknownRecords struct {
	lines   []int
	console logAttempts
}

func (u *unknownRecords) add(record *jsondoc.Value) {
	line := record.Line()
	u.lines = append(u.lines, line)
	for text := range record.Strings() {
		for printed := range strings.Lines(text) {
			eachPiece(line, strings.TrimSuffix(printed, "\n"), u.console.line)
		}
	}
}

func (s *source) endJSON(unknown *unknownRecords) error {
	if s.Format == "" && len(unknown.lines) > 0 {
		unknown.console.end(slices.Max(unknown.lines))
		s.keepResults(unknown.console)
		if s.Err != nil { // a script may keep only the start or the end of what was printed
			return fmt.Errorf("%w: it is JSON with a part of %s in it: %w", ErrUnknownFormat, s.Format, s.Err)
		}
		if s.Format != "" {
			return nil
		}
	}
	if s.Format == "" {
		return fmt.Errorf("%w: it is JSON, but neither that of a tool that perfdb reads "+
			"nor a list of flat rows that name a metric", ErrUnknownFormat)
	}
	for _, line := range unknown.lines {
		s.Notef("line %d: skipped a record of no known format", line)
	}
	return s.tables.End()
}

func (s *source) readRecord(value *jsondoc.Value) (known bool, err error) {
	if format := formatOf(value); format != nil {
		s.Format = format.Name
		format.Read(s.File, value)
		return true, value.Err()
	}
	if !table.IsRow(value) {
		known, err = s.readWrapped(value, maxWrapping)
		amongResults := s.Format != "" && s.Format != table.ObjectFormat
		switch {
		case known || err != nil || amongResults:
			return known, err
		case value.IsObject() && s.tables.AddListed(value):
			s.Format = table.ObjectFormat
			return true, value.Err()
		case !s.tables.HasMetricKey(value):
			return false, nil
		}
	}
	s.Format = table.ObjectFormat
	s.tables.AddObject(value)
	return true, value.Err()
}

func formatOf(value *jsondoc.Value) *tool.JSONFormat {
	for i, format := range tool.JSONFormats {
		if value.IsObject() && format.Matches(value) {
			return &tool.JSONFormats[i]
		}
	}
	return nil
}

// readWrapped reads the tools' results inside a record of no known format.
func (s *source) readWrapped(wrapper *jsondoc.Value, depth int) (known bool, err error) {
	for _, inner := range wrapper.All() {
		found := formatOf(inner) != nil
		if found {
			err = s.readAgain(inner)
		} else if depth > 1 && !table.IsRow(inner) {
			found, err = s.readWrapped(inner, depth-1)
		}
		known = known || found
		if err != nil {
			return known, err
		}
	}
	return known, nil
}

// readAgain streams a wrapped record, since condense paths start at the top.
func (s *source) readAgain(inner *jsondoc.Value) error {
	value, err := s.jsonStream(strings.NewReader(inner.Raw), inner.Line()).Next()
	if err != nil {
		return err
	}
	_, err = s.readRecord(value)
	return err
}
