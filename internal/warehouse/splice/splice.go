// Package splice joins small Parquet files into one without decoding them.
//
// A reader spends milliseconds on a file of a hundred columns, however few its
// rows. Here each file's pages are copied, as they are, behind those of the
// file before, so the reader pays that once and is still the only decoder.
package splice

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The columns that a joined file has besides those of its sources.
const (
	// FileColumn is the number that Add was given with the row's file.
	FileColumn = "splice_file"
	// RowColumn is the row's position in that file, from 0.
	RowColumn = "splice_row"
)

// MaxSize is the size of the largest file that Add takes. A larger one gains little.
const MaxSize = 256 << 10

const magic = "PAR1"

// A Joiner gathers files by their schema. The zero Joiner is ready.
type Joiner struct {
	parser   parser
	bySchema map[string]*Joined
	joined   []*Joined
}

// Add takes a file's content, under a number of the caller's choice. It reports
// false for a file that must be read by itself: one that is large or damaged,
// or is not laid out as a results file is, with one plain Snappy page a column.
func (j *Joiner) Add(number int, content []byte) bool {
	source, ok := j.parser.parse(content)
	if !ok {
		return false
	}
	joined := j.bySchema[source.schemaKey]
	if joined == nil {
		joined, ok = newJoined(content)
		if !ok {
			return false
		}
		if j.bySchema == nil {
			j.bySchema = map[string]*Joined{}
		}
		j.bySchema[source.schemaKey] = joined
		j.joined = append(j.joined, joined)
	}
	if len(source.pages) != len(joined.columns) {
		return false
	}
	joined.add(number, source)
	return true
}

// Joined returns one file for each schema among those added.
func (j *Joiner) Joined() []*Joined {
	return slices.DeleteFunc(slices.Clone(j.joined), func(joined *Joined) bool { return len(joined.Files) == 0 })
}

// A Joined is the rows of files with one schema, in the order in which they were added.
type Joined struct {
	// Files are the numbers of those files.
	Files []int

	schema      []format.SchemaElement
	columns     []column
	files, rows []int64 // the values of FileColumn and RowColumn
}

// A column is a chunk in the making.
type column struct {
	meta  format.ColumnMetaData
	pages []byte
}

// newJoined takes the schema from a footer of its own, since the parser reuses its.
func newJoined(content []byte) (*Joined, bool) {
	var footer format.FileMetaData
	if !readFooter(slices.Clone(footerOf(content)), &footer) {
		return nil, false
	}
	joined := &Joined{schema: footer.Schema}
	for _, chunk := range footer.RowGroups[0].Columns {
		meta := chunk.MetaData
		joined.columns = append(joined.columns, column{meta: format.ColumnMetaData{
			Type: meta.Type, Encoding: meta.Encoding, PathInSchema: meta.PathInSchema, Codec: meta.Codec,
		}})
	}
	return joined, true
}

func (j *Joined) add(number int, source source) {
	j.Files = append(j.Files, number)
	for i, page := range source.pages {
		column := &j.columns[i]
		column.pages = append(column.pages, page.content...)
		column.meta.NumValues += page.values
		column.meta.TotalUncompressedSize += page.uncompressedSize
	}
	for row := range source.rows {
		j.files = append(j.files, int64(number))
		j.rows = append(j.rows, row)
	}
}

// Write writes the Parquet file, which has one row group.
func (j *Joined) Write(to io.Writer) error {
	footer := format.FileMetaData{Version: 1, Schema: slices.Clone(j.schema), NumRows: int64(len(j.rows))}
	columns := slices.Clone(j.columns)
	for _, added := range []struct {
		name   string
		values []int64
	}{{FileColumn, j.files}, {RowColumn, j.rows}} {
		column, err := numberColumn(added.name, added.values)
		if err != nil {
			return err
		}
		columns = append(columns, column)
		footer.Schema[0].NumChildren.V++
		footer.Schema = append(footer.Schema, format.SchemaElement{
			Name: added.name, Type: thrift.New(format.Int64), RepetitionType: thrift.New(format.Required),
		})
	}

	out := bufio.NewWriterSize(to, 256<<10) // keeps its first error for Flush
	_, _ = out.WriteString(magic)
	offset := int64(len(magic))
	group := format.RowGroup{NumRows: footer.NumRows}
	for _, column := range columns {
		_, _ = out.Write(column.pages)
		column.meta.DataPageOffset = offset
		column.meta.TotalCompressedSize = int64(len(column.pages))
		offset += column.meta.TotalCompressedSize
		group.TotalByteSize += column.meta.TotalUncompressedSize
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: column.meta})
	}
	footer.RowGroups = append(footer.RowGroups, group)
	end, err := thrift.Marshal(protocol, &footer)
	if err != nil {
		return err
	}
	end = binary.LittleEndian.AppendUint32(end, uint32(len(end)))
	_, _ = out.Write(append(end, magic...))
	return out.Flush()
}

// numberColumn makes a required column of one uncompressed page.
func numberColumn(name string, values []int64) (column, error) {
	size := int32(8 * len(values))
	page, err := thrift.Marshal(protocol, &format.PageHeader{
		Type: format.DataPage, UncompressedPageSize: size, CompressedPageSize: size,
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: int32(len(values)), Encoding: format.Plain,
			DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		}),
	})
	if err != nil {
		return column{}, err
	}
	for _, value := range values {
		page = binary.LittleEndian.AppendUint64(page, uint64(value))
	}
	return column{pages: page, meta: format.ColumnMetaData{
		Type: format.Int64, Encoding: []format.Encoding{format.Plain}, PathInSchema: []string{name},
		Codec: format.Uncompressed, NumValues: int64(len(values)), TotalUncompressedSize: int64(len(page)),
	}}, nil
}
