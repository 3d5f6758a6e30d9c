package splice

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

var (
	name  = arrow.Field{Name: "name", Type: arrow.BinaryTypes.String, Nullable: true}
	notes = arrow.Field{Name: "notes", Type: arrow.ListOf(arrow.BinaryTypes.String), Nullable: true}
)

func file(t *testing.T, rows string, fields []arrow.Field, options ...parquet.WriterProperty) []byte {
	t.Helper()
	table, err := array.TableFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), []string{rows})
	if err != nil {
		t.Fatal(err)
	}
	plain := []parquet.WriterProperty{parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDictionaryDefault(false), parquet.WithStats(false)}
	var out bytes.Buffer
	if err := pqarrow.WriteTable(table, &out, 3, parquet.NewWriterProperties(append(plain, options...)...), pqarrow.DefaultWriterProps()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// columns reads a joined file with another library than the one that wrote it.
func columns(t *testing.T, joined *Joined) ([]string, error) {
	t.Helper()
	var out bytes.Buffer
	if err := joined.Write(&out); err != nil {
		t.Fatal(err)
	}
	table, err := pqarrow.ReadTable(t.Context(), bytes.NewReader(out.Bytes()), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	var texts []string
	for i := range int(table.NumCols()) {
		texts = append(texts, fmt.Sprint(table.Column(i).Name(), table.Column(i).Data().Chunk(0)))
	}
	return texts, nil
}

func TestFilesAreJoinedBySchema(t *testing.T) {
	var joiner Joiner
	for number, content := range [][]byte{
		file(t, `[{"name": "a", "notes": ["x", "y"]}, {"notes": []}]`, []arrow.Field{name, notes}),
		file(t, `[{"name": "old"}]`, []arrow.Field{name}),
		file(t, `[{"name": "b"}, {"name": "c", "notes": ["z"]}]`, []arrow.Field{name, notes}),
	} {
		if !joiner.Add(10+number, content) {
			t.Fatalf("file %d was not taken", number)
		}
		clear(content) // as the caller reads the next file into it
	}
	var got []string
	for _, joined := range joiner.Joined() {
		texts, err := columns(t, joined)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprint(joined.Files, texts))
	}
	want := []string{
		`[10 12] [name["a" (null) "b" "c"] notes[["x" "y"] [] (null) ["z"]] splice_file[10 10 12 12] splice_row[0 1 0 1]]`,
		`[11] [name["old"] splice_file[11] splice_row[0]]`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestOtherLayoutsAreLeftOut(t *testing.T) {
	fields, one := []arrow.Field{name}, `[{"name": "a"}]`
	for layout, content := range map[string][]byte{
		"a dictionary":   file(t, one, fields, parquet.WithDictionaryDefault(true)),
		"Zstandard":      file(t, one, fields, parquet.WithCompression(compress.Codecs.Zstd)),
		"second format":  file(t, one, fields, parquet.WithDataPageVersion(parquet.DataPageV2)),
		"two pages":      file(t, `[{"name": "a"}, {"name": "b"}]`, fields, parquet.WithDataPageSize(1), parquet.WithBatchSize(1)),
		"two row groups": file(t, `[{}, {}, {}, {}]`, fields),
		"no rows":        file(t, `[]`, fields),
		"empty":          nil,
		"a huge list":    []byte("PAR1\x15\x02\x19\xfc\xff\xff\xff\xff\x07\x09\x00\x00\x00PAR1"),
	} {
		var joiner Joiner
		if joiner.Add(0, content) || len(joiner.Joined()) > 0 {
			t.Errorf("%s: the file was taken", layout)
		}
	}
}

func TestNoFlippedBitMovesTheNextFilesRows(t *testing.T) {
	fields := []arrow.Field{name, notes}
	whole := file(t, `[{"name": "a", "notes": ["x", "y"]}, {"notes": ["z"]}]`, fields)
	next := file(t, `[{"name": "next", "notes": ["p"]}, {"name": "last", "notes": ["q"]}]`, fields)
	decoded := 0
	for bit := range 8 * len(whole) {
		damaged := slices.Clone(whole)
		damaged[bit/8] ^= 1 << (bit % 8)
		var joiner Joiner
		joiner.Add(0, next)
		joiner.Add(1, damaged)
		joiner.Add(2, next)
		joined := joiner.Joined()[0]
		if len(joined.Files) < 3 {
			continue
		}
		texts, err := columns(t, joined)
		if err != nil {
			continue
		}
		decoded++
		if !strings.HasSuffix(texts[0], `"next" "last"]`) || !strings.HasSuffix(texts[1], `["p"] ["q"]]`) {
			t.Fatalf("bit %d: %s", bit, texts)
		}
	}
	if decoded < 100 {
		t.Errorf("only %d damaged files were joined and decoded", decoded)
	}
}
