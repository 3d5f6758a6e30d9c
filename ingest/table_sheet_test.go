package ingest

import (
	"archive/zip"
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"perfdb/ingest/internal/grid"
)

func workbook(t *testing.T, fill func(book *excelize.File) error) string {
	t.Helper()
	book := excelize.NewFile()
	if err := fill(book); err != nil {
		t.Fatal(err)
	}
	packed, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestWorkbook(t *testing.T) {
	packed := workbook(t, func(book *excelize.File) error {
		date := time.Date(2026, 3, 4, 9, 30, 0, 0, time.UTC)
		_, err1 := book.NewSheet("A10")
		_, err2 := book.NewSheet("Notes")
		rounded, err3 := book.NewStyle(&excelize.Style{NumFmt: 3})
		seconds, err4 := book.NewStyle(&excelize.Style{CustomNumFmt: new(`0.0 "s"`)})
		share, err5 := book.NewStyle(&excelize.Style{NumFmt: 9})
		return errors.Join(err1, err2, err3, err4, err5,
			book.SetSheetName("Sheet1", "L4"),
			book.SetCellStr("L4", "B2", "March, on a quiet machine"),
			book.SetSheetRow("L4", "B4", &[]any{"Date", "Users", "Output\ntok/s", "TTFT p99", "prefix_hit_rate"}),
			book.SetSheetRow("L4", "B5", &[]any{date, 8, 1219.625, 1.034, 0.85}),
			book.SetCellStyle("L4", "D5", "D5", rounded),
			book.SetCellStyle("L4", "E5", "E5", seconds),
			book.SetCellStyle("L4", "F5", "F5", share),
			book.SetSheetRow("A10", "A1", &[]any{"Date", "Users", "Output tok/s"}),
			book.SetSheetRow("A10", "A2", &[]any{date, 8, 1.219}),
			book.SetCellStr("Notes", "A1", "Ask before you restart it"))
	})
	file := readText(packed, Options{})
	wantRows(t, file,
		"name=L4; started_at=2026-03-04T09:30:00Z; concurrency=8; output_tok_s=1219.625; ttft_p99_ms=1034; prefix_hit_rate=0.85",
		"name=A10; output_tok_s=1.219; repeat=0")
	wantNotes(t, file, `line 4 of sheet "L4": read "Date" as started_at`, `sheet "Notes": skipped`)

	if err := Read(strings.NewReader(packed[:len(packed)/2]), "cut.xlsx", Options{}).Err; err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("half a workbook: %v", err)
	}
}

func TestWorkbookLimits(t *testing.T) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: grid.MaxWorkbookSize + 1})
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	if err := readText(bomb.String(), Options{}).Err; !errors.Is(err, grid.ErrWorkbookTooLarge) {
		t.Errorf("a large sheet: %v", err)
	}
	sparse := workbook(t, func(book *excelize.File) error {
		return errors.Join(book.SetCellStr("Sheet1", "XFD1", "a"), book.SetCellStr("Sheet1", "A300", "b"))
	})
	if err := readText(sparse, Options{}).Err; err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("a sparse sheet: %v", err)
	}
}
