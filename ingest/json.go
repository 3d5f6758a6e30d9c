package ingest

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	// A data set has millions of records; this many without a result end the search.
	maxUnknownRecords = 1000
	// Scripts wrap results in an object, or in a list inside one.
	maxWrapping = 2
	// More than this is a document in which JSON is an example.
	maxLinesAboveJSON = 6
)

func (d *draft) readJSON(r io.Reader) error {
	stream := newJSONStream(r)
	var unknown []int // lines
	for d.format != "" || len(unknown) < maxUnknownRecords {
		record, err := stream.next()
		switch {
		case errors.Is(err, errFenceClosed):
			d.notef("read up to the end of the first code block")
			return d.endJSON(unknown)
		case errors.Is(err, io.EOF):
			return d.endJSON(unknown)
		case errors.Is(err, errRecordTooLarge) && d.format == "":
			return fmt.Errorf("%w: %w", ErrUnknownFormat, err)
		case err != nil:
			return err
		}
		known, err := d.readRecord(record)
		if err != nil {
			return err
		}
		if !known {
			unknown = append(unknown, record.line())
		}
	}
	return d.endJSON(unknown)
}

// aboveJSON returns the title, comment or code fence in front of a result, if there is one.
func aboveJSON(head string) string {
	offset, number := 0, 1
	for line := range strings.Lines(head) {
		if jsonStart.MatchString(line) && strings.TrimSpace(line) != "" {
			if record, err := newJSONStream(strings.NewReader(head[offset:])).next(); err == nil && formatOf(record) != nil {
				return head[:offset]
			}
			break
		}
		if offset, number = offset+len(line), number+1; number > maxLinesAboveJSON {
			break
		}
	}
	return ""
}

func (d *draft) endJSON(unknown []int) error {
	if d.format == "" {
		return fmt.Errorf("%w: it is JSON, but neither that of a tool that perfdb reads nor a list of flat rows that name a metric", ErrUnknownFormat)
	}
	for _, line := range unknown {
		d.notef("line %d: skipped a record of no known format", line)
	}
	return nil
}

func (d *draft) readRecord(record *node) (known bool, err error) {
	format := formatOf(record)
	if format == nil {
		if known, err = d.readWrapped(record, maxWrapping); known || err != nil || !d.hasMetricKey(record) {
			return known, err
		}
		format = &rowsJSON
	}
	d.format, record.document.dateOrder = format.name, d.DateOrder
	format.read(d, record)
	return true, record.document.err
}

func formatOf(record *node) *jsonFormat {
	for i := range jsonFormats {
		if record.IsObject() && jsonFormats[i].matches(record) {
			return &jsonFormats[i]
		}
	}
	return nil
}

// readWrapped reads the tools' results inside a record of no known format.
func (d *draft) readWrapped(wrapper *node, depth int) (known bool, err error) {
	for _, inner := range wrapper.all() {
		found := false
		switch format := formatOf(inner); {
		case format == nil && depth > 1:
			found, err = d.readWrapped(inner, depth-1)
		case format != nil && format.name != rowsJSON.name:
			found, err = true, d.readAgain(inner)
		}
		if known = known || found; err != nil {
			return known, err
		}
	}
	return known, nil
}

// readAgain streams a wrapped record, since condense paths start at the top.
func (d *draft) readAgain(inner *node) error {
	record, err := newJSONStream(strings.NewReader(inner.Raw)).next()
	if err != nil {
		return err
	}
	record.document.outer = inner
	_, err = d.readRecord(record)
	return err
}
