package ingest

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// aiperfCSV is a table of distributions, a table of single values and then GPU telemetry.
var aiperfCSV = textFormat{
	name: "AIPerf CSV",
	matches: func(_ *draft, head string) bool {
		return aiperfHeader.MatchString(withLineFeeds(withoutColours(head[:min(len(head), 2000)])))
	},
	read: readAIPerfCSV,
}

var (
	aiperfHeader = regexp.MustCompile(`(?im)^[ "]*metric[ "]*([,;\t|])[ "]*(avg[ "]*[,;\t|\r\n]|value[ ",;\t|]*\r?\n[^\n]*request count)`)
	aiperfLabel  = regexp.MustCompile(`^(.*?)\s*(?:\((.*)\))?$`)
)

// readAIPerfCSV gives the figures the shape of the JSON, and reads that.
func readAIPerfCSV(d *draft, text string) error {
	if d.inFolder && d.aiperfPhase() != "" {
		d.nothing = "it repeats the JSON beside it"
		return nil
	}
	rows, err := aiperfRows(withLineFeeds(withoutColours(text)))
	if err != nil {
		return err
	}
	style, cells := numberStyle{decimal: d.Decimal, usual: true}, []string{}
	for _, row := range rows {
		cells = append(cells, row.cells[1:]...)
	}
	if style.decimal == "" {
		style.learn(cells)
	}
	figures := map[string]map[string]any{}
	var headings []string
	for _, row := range rows {
		if squeeze(row.cells[0]) == "metric" {
			headings = row.cells
			continue
		}
		label := aiperfLabel.FindStringSubmatch(strings.Join(strings.Fields(row.cells[0]), " "))
		values, err := aiperfValues(headings, row.cells, &style)
		if err != nil {
			return atLine(row.line, err)
		}
		values["unit"] = label[2]
		figures[strings.ReplaceAll(strings.ToLower(label[1]), " ", "_")] = values
	}
	if figures["request_throughput"] == nil && figures["error_request_count"] == nil {
		return fmt.Errorf("%w: it has a column of metrics, but not AIPerf's request throughput; it may be cut short", ErrUnknownFormat)
	}
	document, _ := json.Marshal(figures) // of strings and finite numbers
	record := newRecord(string(document), rows[0].line)
	row := aiperfFigures(record)
	if row.Source = sourceAIPerf; figures["benchmark_duration"] == nil && figures["error_request_count"] == nil {
		row.Source = sourceGenAIPerf
	}
	d.add(nil, row)
	return record.document.err
}

// aiperfRows returns the rows from the first header to the telemetry.
func aiperfRows(text string) (rows []tableRow, err error) {
	at := aiperfHeader.FindStringSubmatchIndex(text)
	if at == nil {
		return nil, ErrUnknownFormat
	}
	above := strings.Count(text[:at[0]], "\n")
	reader := newCSVReader(text[at[0]:], rune(text[at[2]]))
	for {
		cells, err := reader.Read()
		if damage, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, atLine(above+damage.StartLine, damage.Err)
		}
		if errors.Is(err, io.EOF) || squeeze(cells[0]) == "endpoint" || len(cells) > 1 && squeeze(cells[1]) == "gpu" {
			return rows, nil
		}
		if line, _ := reader.FieldPos(0); len(cells) > 1 && !isEmptyRow(strings.Join(cells[1:], "")) {
			rows = append(rows, tableRow{line: above + line, cells: cells})
		}
	}
}

func aiperfValues(headings, cells []string, style *numberStyle) (map[string]any, error) {
	values := map[string]any{}
	if len(cells) < len(headings) && squeeze(headings[len(cells)]) != "" {
		return nil, fmt.Errorf("the row has %d cells under %d headings; it was cut short", len(cells), len(headings))
	}
	for i := 1; i < min(len(headings), len(cells)); i++ {
		text := plainText(cells[i])
		if name := squeeze(headings[i]); statistics[name] == "" && name != "value" || isBlank(text) || strings.EqualFold(text, "inf") {
			continue
		}
		q, _ := parseQuantity(text) // what is none has no digits
		x, err := style.value(q, false)
		if err != nil {
			return nil, fmt.Errorf("%.40q under %q %w", text, headings[i], err)
		}
		values[strings.Replace(squeeze(headings[i]), "value", "avg", 1)] = x
	}
	return values, nil
}
