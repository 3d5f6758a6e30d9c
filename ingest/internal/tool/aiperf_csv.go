package tool

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
)

// aiperfCSV is a table of distributions, a table of single values and then GPU telemetry.
var aiperfCSV = TextFormat{
	Name: "AIPerf CSV",
	Matches: func(head string) bool {
		return aiperfHeader.MatchString(spelling.WithLineFeeds(spelling.WithoutColours(head[:min(len(head), 2000)])))
	},
	Read: readAIPerfCSV,
}

var (
	aiperfHeader = lazy.MustCompile(
		`(?im)^[ "]*metric[ "]*([,;\t|])[ "]*(avg[ "]*[,;\t|\r\n]|value[ ",;\t|]*\r?\n[^\n]*request count)`)
	aiperfLabel = lazy.MustCompile(`^(.*?)\s*(?:\((.*)\))?$`)
)

type aiperfRow struct {
	line  int
	cells []string
}

// readAIPerfCSV gives the figures the shape of the JSON, and reads that.
func readAIPerfCSV(f *File, text string) error {
	if f.InFolder && f.aiperfPhase() != "" {
		f.Accompanies("it repeats the JSON beside it")
		return nil
	}
	rows, err := aiperfRows(spelling.WithLineFeeds(spelling.WithoutColours(text)))
	if err != nil {
		return err
	}
	style := spelling.NumberStyle{Decimal: f.Decimal, Usual: true}
	var cells []string
	for _, row := range rows {
		cells = append(cells, row.cells[1:]...)
	}
	style.Learn(cells)
	figures := map[string]map[string]any{}
	var headings []string
	for _, row := range rows {
		if spelling.Squeeze(row.cells[0]) == "metric" {
			headings = row.cells
			continue
		}
		label := aiperfLabel.FindStringSubmatch(strings.Join(strings.Fields(row.cells[0]), " "))
		values, err := aiperfValues(headings, row.cells, &style)
		if err != nil {
			return record.AtLine(row.line, err)
		}
		values["unit"] = label[2]
		figures[strings.ReplaceAll(strings.ToLower(label[1]), " ", "_")] = values
	}
	if figures["request_throughput"] == nil && figures["error_request_count"] == nil {
		return fmt.Errorf("%w: it has a column of metrics, but not AIPerf's request throughput; "+
			"it may be cut short", record.ErrUnknownFormat)
	}
	document, _ := json.Marshal(figures) // of strings and finite numbers
	report := jsondoc.Parse(string(document), rows[0].line)
	row := aiperfFigures(report)
	row.Source = sourceAIPerf
	if figures["benchmark_duration"] == nil && figures["error_request_count"] == nil {
		row.Source = sourceGenAIPerf
	}
	f.Add(nil, row)
	return report.Err()
}

// aiperfRows returns the rows from the first header to the telemetry.
func aiperfRows(text string) (rows []aiperfRow, err error) {
	at := aiperfHeader.FindStringSubmatchIndex(text)
	if at == nil {
		return nil, record.ErrUnknownFormat
	}
	above := strings.Count(text[:at[0]], "\n")
	reader := spelling.NewCSVReader(text[at[0]:], rune(text[at[2]]))
	for {
		cells, err := reader.Read()
		if damage, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, record.AtLine(above+damage.StartLine, damage.Err)
		}
		if errors.Is(err, io.EOF) || spelling.Squeeze(cells[0]) == "endpoint" ||
			len(cells) > 1 && spelling.Squeeze(cells[1]) == "gpu" {
			return rows, nil
		}
		if line, _ := reader.FieldPos(0); len(cells) > 1 && !spelling.IsEmptyRow(strings.Join(cells[1:], "")) {
			rows = append(rows, aiperfRow{line: above + line, cells: cells})
		}
	}
}

func aiperfValues(headings, cells []string, style *spelling.NumberStyle) (map[string]any, error) {
	values := map[string]any{}
	if len(cells) < len(headings) && spelling.Squeeze(headings[len(cells)]) != "" {
		return nil, fmt.Errorf("the row has %s under %d headings; it was cut short", english.Plural(len(cells), "cell", ""), len(headings))
	}
	for i := 1; i < min(len(headings), len(cells)); i++ {
		text := spelling.Plain(cells[i])
		name := spelling.Squeeze(headings[i])
		if spelling.Statistics[name] == "" && name != "value" || spelling.IsBlank(text) ||
			strings.EqualFold(text, "inf") {
			continue
		}
		q, _ := spelling.ParseQuantity(text) // what is none has no digits
		x, err := style.Value(q, false)
		if err != nil {
			return nil, fmt.Errorf("%.40q under %q %w", text, headings[i], err)
		}
		values[strings.Replace(name, "value", "avg", 1)] = x
	}
	return values, nil
}
