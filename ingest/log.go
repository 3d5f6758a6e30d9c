package ingest

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/ingest/internal/table"
	"perfdb/ingest/internal/tool"
	"perfdb/internal/text/spelling"
)

const maxLineSize = 1 << 20 // a longer line is read in pieces

// isLog looks for a marker outside quotes, where it cannot be part of JSON or CSV.
func isLog(head string) bool {
	if strings.HasPrefix(head, "run_id,") { // perfdb's CSV, whose cells may say anything
		return false
	}
	for line := range strings.Lines(strings.ReplaceAll(strings.ToLower(head), "\u00a0", " ")) {
		if !strings.Contains(line, `"`) && hasMarker(line) {
			return true
		}
	}
	return false
}

func hasMarker(line string) bool {
	return slices.ContainsFunc(tool.LogFormats, func(format tool.LogFormat) bool {
		return format.Marker.MatchString(line)
	})
}

// A logAttempt reads a log as one format, into an input of its own.
type logAttempt struct {
	*record.Input
	reader record.LineReader
}

// logAttempts are shown the same lines.
type logAttempts []logAttempt

func (attempts logAttempts) line(number int, text string) {
	for _, attempt := range attempts {
		if attempt.Err == nil {
			attempt.Err = attempt.reader.Line(number, text)
		}
	}
}

func (attempts logAttempts) end(last int) {
	for _, attempt := range attempts {
		if attempt.Err == nil {
			attempt.Err = attempt.reader.End(last)
		}
	}
}

// fresh returns an empty source of the same file.
func (s *source) fresh(format string) *source {
	return s.settings.newSource(record.Input{Path: s.Path, InFolder: s.InFolder, Name: s.Name, Format: format})
}

func (s *source) toolAttempts() logAttempts {
	var attempts logAttempts
	for _, format := range tool.LogFormats {
		own := s.fresh(format.Name)
		attempts = append(attempts, logAttempt{own.Input, format.Open(own.File)})
	}
	return attempts
}

// readLog keeps every tool's results, and the rows of tables that do not repeat them.
func (s *source) readLog(r io.Reader) error {
	tools := s.toolAttempts()
	own := s.fresh(table.MarkdownFormat)
	tables := logAttempts{{own.Input, own.tables.Markdown()}}
	last, err := eachLine(r, slices.Concat(tools, tables).line)
	if err != nil {
		return err
	}
	tools.end(last)
	s.keepResults(tools)
	var taken []int
	for _, attempt := range tools {
		taken = append(taken, attempt.TableLines...)
	}
	own.tables.Beside(s.Runs, taken)
	tables.end(last)
	s.keepResults(tables)
	switch unread := own.tables.UnreadLists(s.Runs); {
	case unread == "" || s.Err != nil || slices.ContainsFunc(tool.LogFormats, s.isWholly):
	case len(s.Runs) > 0:
		s.Reportf("%s", unread)
	case s.Format == "" && s.Nothing == nil:
		s.Nothing = fmt.Errorf("%w: %s", ErrUnknownFormat, unread)
	case s.Format == "":
		s.Nothing = fmt.Errorf("%w; %s", s.Nothing, unread)
	}
	return s.Err
}

func (s *source) isWholly(format tool.LogFormat) bool { return format.Whole && format.Name == s.Format }

// keepResults takes the first attempt that found results or damage, and adds the others' results to it.
func (s *source) keepResults(attempts logAttempts) {
	for _, attempt := range attempts {
		switch {
		case s.Err != nil:
		case len(s.Runs) > 0 && attempt.Err != nil:
			s.Notef("skipped its %s: %v", attempt.Format, attempt.Err)
		case len(s.Runs) > 0:
			s.Include(attempt.Input)
		case attempt.Err != nil || len(attempt.Runs) > 0 || s.Nothing == nil && attempt.Nothing != nil:
			earlier := s.Notes
			*s.Input = *attempt.Input
			s.Notes = append(earlier, s.Notes...)
		}
	}
}

// eachLine returns the last line's number.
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
		eachPiece(number, line, visit)
		last = number
		if whole {
			number++
		}
	}
	return last, scanner.Err()
}

// eachPiece cuts a line at each carriage return, with which a progress bar redraws itself.
func eachPiece(number int, line string, visit func(number int, text string)) {
	for piece := range strings.SplitSeq(strings.TrimRight(line, "\r"), "\r") {
		visit(number, strings.ReplaceAll(spelling.WithoutColours(piece), "\u00a0", " "))
	}
}
