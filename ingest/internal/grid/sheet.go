package grid

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
)

// MaxWorkbookSize limits a workbook, packed and unpacked, since it is read in memory.
const MaxWorkbookSize = 64 << 20

// ErrWorkbookTooLarge is the error for a workbook past that limit.
var ErrWorkbookTooLarge = fmt.Errorf("the workbook is over the limit of %d MiB once unpacked; save its sheets as CSV",
	MaxWorkbookSize>>20)

// Workbook cuts each sheet of an .xlsx file as if it were CSV.
func (f Finder) Workbook(packed []byte) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library trusts the indexes in a file
			err = fmt.Errorf("the workbook is damaged: %v", cause)
		}
	}()
	book, err := excelize.OpenReader(bytes.NewReader(packed), excelize.Options{
		RawCellValue: true, UnzipSizeLimit: MaxWorkbookSize, UnzipXMLSizeLimit: MaxWorkbookSize,
	})
	if err != nil {
		if strings.Contains(err.Error(), "unzip size exceeds") {
			return ErrWorkbookTooLarge
		}
		return fmt.Errorf("the workbook is damaged: %w", err)
	}
	defer book.Close()
	for _, name := range book.GetSheetList() {
		if err := f.cutSheet(book, name); err != nil {
			return fmt.Errorf("sheet %q: %w", name, err)
		}
	}
	return nil
}

func (f Finder) cutSheet(book *excelize.File, name string) error {
	rows, err := sheetRows(book, name)
	if err != nil {
		return err
	}
	var text strings.Builder
	writer := csv.NewWriter(&text)
	writer.Comma = '\t'
	if err := writer.WriteAll(rows); err != nil {
		return err
	}
	blank := Grid{Place: Place{Sheet: name, Line: 1}, Titles: []string{name}, Decimal: spelling.DecimalPoint}
	at := f.findHeader(text.String())
	switch {
	case at.delimiter != 0:
		at.delimiter = '\t'
		return f.cutDelimited(text.String(), at, blank)
	case strings.TrimSpace(text.String()) != "":
		f.Sink.Headless(blank.Place, text.String())
	}
	return nil
}

// A sheet counts from its first cell to its last, however few are filled.
const maxSheetCells = 4 << 20

// sheetRows returns the values that cells hold, and not the rounded ones that they show.
// The rows are of one length, and start at the first column in use.
func sheetRows(book *excelize.File, name string) ([][]string, error) {
	iterator, err := book.Rows(name)
	if err != nil {
		return nil, err
	}
	defer iterator.Close()
	var rows [][]string
	margin, width := excelize.MaxColumns, 0
	for iterator.Next() {
		cells, err := iterator.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, err
		}
		rows = append(rows, cells)
		width = max(width, len(cells))
		if len(rows)*max(width, 1) > maxSheetCells {
			return nil, fmt.Errorf("it is over the limit of %d cells; save it as CSV", maxSheetCells)
		}
	}
	if err := iterator.Error(); err != nil {
		return nil, err
	}
	for y, cells := range rows {
		for x, cell := range cells {
			if cell != "" {
				margin = min(margin, x)
				cells[x] = valueOf(book, name, x, y, cell)
			}
		}
		rows[y] = append(cells, make([]string, width-len(cells))...)
	}
	for y := range rows {
		rows[y] = rows[y][min(margin, width):]
	}
	return rows, nil
}

var (
	formatLiteral = lazy.MustCompile(`\[.*?\]|\\.|".*?"`)
	quotedUnit    = lazy.MustCompile(`"\s*(.*?)\s*"`)
)

// valueOf writes a number with what its format adds to its meaning: a date, a share or a unit.
func valueOf(book *excelize.File, sheet string, x, y int, raw string) string {
	number, err := strconv.ParseFloat(raw, 64)
	if err != nil {
		return strings.Join(strings.Fields(raw), " ") // a heading may be wrapped
	}
	cell, _ := excelize.CoordinatesToCellName(x+1, y+1) // it came from the sheet
	if kind, _ := book.GetCellType(sheet, cell); kind == excelize.CellTypeSharedString {
		return raw
	}
	id, _ := book.GetCellStyle(sheet, cell)
	style, err := book.GetStyle(id)
	if err != nil {
		style = &excelize.Style{} // a workbook need not have styles
	}
	format := record.ValueOr(style.CustomNumFmt, "")
	codes := strings.ToLower(formatLiteral.ReplaceAllString(format, ""))
	// Fifteen digits are what a spreadsheet keeps.
	digits := func(x float64) string { return strconv.FormatFloat(x, 'g', 15, 64) }
	switch builtin := style.NumFmt; {
	case builtin >= 14 && builtin <= 22 || builtin >= 27 && builtin <= 36 || strings.ContainsAny(codes, "ydh"):
		return dateOf(book, number)
	case builtin == 9 || builtin == 10 || strings.Contains(codes, "%"):
		return digits(100*number) + "%"
	}
	if unit := quotedUnit.FindStringSubmatch(format); unit != nil {
		if _, ok := spelling.UnitNamed(unit[1]); ok {
			return digits(number) + " " + unit[1]
		}
	}
	return digits(number)
}

func dateOf(book *excelize.File, days float64) string {
	if days < 1 {
		return time.Time{}.Add(time.Duration(days * float64(24*time.Hour))).Round(time.Second).Format(time.TimeOnly)
	}
	properties, _ := book.GetWorkbookProps() // without them, days count from 1900
	date, _ := excelize.ExcelDateToTime(days, record.ValueOr(properties.Date1904, false))
	return strings.TrimSuffix(date.Round(time.Second).Format(time.DateTime), " 00:00:00")
}
