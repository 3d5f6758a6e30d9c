package spelling

import (
	"encoding/csv"
	"strings"
)

// IsEmptyRow reports whether a line has only separators.
func IsEmptyRow(line string) bool { return strings.Trim(line, " \t\r\n,;|") == "" }

// WithLineFeeds mends a file whose lines end in carriage returns alone.
func WithLineFeeds(text string) string {
	if strings.Contains(text[:min(len(text), 64<<10)], "\n") {
		return text
	}
	return strings.ReplaceAll(text, "\r", "\n")
}

// NewCSVReader takes rows of any length.
func NewCSVReader(text string, delimiter rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = delimiter
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = delimiter != '\t'
	reader.LazyQuotes = delimiter == '\t'
	return reader
}
