package splice

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/snappy"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A page may grow this far when it is unpacked.
const maxPageSize = 16 * MaxSize

var protocol = new(thrift.CompactProtocol)

// A source is a file that can be joined to others.
type source struct {
	schemaKey string
	rows      int64
	pages     []page // one a column
}

type page struct {
	content          []byte // with its header
	values           int64
	uncompressedSize int64
}

// A parser finds the pages of a file. It takes only a page that has exactly the
// file's rows, since one row more or less would shift that column of every later file.
type parser struct {
	footer           format.FileMetaData
	schemaKey        string
	pages            []page
	unpacked         []byte
	repeats, defined []byte // the levels of a list's page
}

// parse returns a source that is valid until the next call.
func (p *parser) parse(content []byte) (source, bool) {
	p.footer.Reset()
	encoded := footerOf(content)
	if len(content) > MaxSize || !readFooter(encoded, &p.footer) {
		return source{}, false
	}
	p.pages = p.pages[:0]
	columns := p.footer.RowGroups[0].Columns
	for i := range columns {
		page, ok := p.page(content, &columns[i].MetaData)
		if !ok {
			return source{}, false
		}
		p.pages = append(p.pages, page)
	}
	ok := p.findSchemaKey(encoded)
	return source{schemaKey: p.schemaKey, rows: p.footer.NumRows, pages: p.pages}, ok
}

// footerStart is the fields with which a footer begins.
type footerStart struct {
	Version int32                  `thrift:"1,required"`
	Schema  []format.SchemaElement `thrift:"2,required"`
}

// findSchemaKey encodes the schema again, unless the footer begins as the last one did.
func (p *parser) findSchemaKey(footer []byte) bool {
	if size := len(p.schemaKey); size > 0 && len(footer) >= size && string(footer[:size]) == p.schemaKey {
		return true
	}
	key, err := thrift.Marshal(protocol, &footerStart{p.footer.Version, p.footer.Schema})
	if err != nil {
		return false
	}
	p.schemaKey = string(key[:len(key)-1]) // without the byte that ends a struct
	return true
}

// footerOf is nil for content that is no Parquet file.
func footerOf(content []byte) []byte {
	body, isParquet := bytes.CutSuffix(content, []byte(magic))
	if !isParquet || !bytes.HasPrefix(body, []byte(magic)) || len(body) < len(magic)+4 {
		return nil
	}
	end := int64(len(body) - 4)
	start := end - int64(binary.LittleEndian.Uint32(body[end:]))
	if start < 0 {
		return nil
	}
	return body[start:end]
}

// readFooter reports whether a file has rows, and all of them in one row group.
func readFooter(encoded []byte, footer *format.FileMetaData) bool {
	if _, err := decode(encoded, footer); err != nil {
		return false
	}
	groups := footer.RowGroups
	return len(footer.Schema) > 0 && len(groups) == 1 && len(groups[0].Columns) > 0 &&
		footer.NumRows > 0 && footer.NumRows <= MaxSize && groups[0].NumRows == footer.NumRows
}

func (p *parser) page(file []byte, meta *format.ColumnMetaData) (page, bool) {
	start, size := meta.DataPageOffset, meta.TotalCompressedSize
	if meta.Codec != format.Snappy || start < 0 || size < 0 || size > int64(len(file))-start {
		return page{}, false
	}
	content := file[start : start+size]
	var header format.PageHeader
	body, err := decode(content, &header)
	data := &header.DataPageHeader.V
	if err != nil || header.Type != format.DataPage || data.Encoding != format.Plain {
		return page{}, false
	}
	if int(header.CompressedPageSize) != len(body) || int64(data.NumValues) != meta.NumValues {
		return page{}, false
	}
	rows := meta.NumValues
	if len(meta.PathInSchema) > 1 {
		rows = p.rowsOfList(body, int(data.NumValues))
	}
	unpackedSize := len(content) - len(body) + int(header.UncompressedPageSize)
	return page{content, meta.NumValues, int64(unpackedSize)}, rows == p.footer.NumRows
}

// The definition level from which a value of an optional list or map is one of its entries.
const entryLevel = 2

// rowsOfList counts the values of a list or a map that begin a row. It is 0 for a damaged page.
func (p *parser) rowsOfList(packed []byte, values int) (rows int64) {
	size, err := snappy.DecodedLen(packed)
	if err != nil || size > maxPageSize {
		return 0
	}
	p.unpacked, err = snappy.Decode(p.unpacked[:cap(p.unpacked)], packed)
	if err != nil {
		return 0
	}
	var rest []byte
	p.repeats, rest = readLevels(p.repeats, p.unpacked, 1)
	p.defined, _ = readLevels(p.defined, rest, 2)
	if min(len(p.repeats), len(p.defined)) < values {
		return 0
	}
	for i := range values {
		if p.repeats[i] == 0 {
			rows++
		} else if i == 0 || min(p.defined[i-1], p.defined[i]) < entryLevel {
			return 0 // it continues a list that was not begun
		}
	}
	return rows
}

// readLevels decodes the levels at the start of a page into a buffer. Damaged ones are none.
func readLevels(buffer, page []byte, bitWidth int) (levels, rest []byte) {
	if len(page) < 4 {
		return nil, nil
	}
	length, rest := int64(binary.LittleEndian.Uint32(page)), page[4:]
	if length > int64(len(rest)) {
		return nil, nil
	}
	levels, err := (&rle.Encoding{BitWidth: bitWidth}).DecodeLevels(buffer, rest[:length])
	if err != nil {
		return nil, nil
	}
	return levels, rest[length:]
}

// decode reads one Thrift value, and returns the bytes that follow it.
func decode(content []byte, value any) (rest []byte, err error) {
	reader := boundedReader{protocol.NewReaderFromBytes(content), len(content)}
	if err := thrift.NewDecoder(reader).Decode(value); err != nil {
		return nil, err
	}
	return content[reader.BytesRead():], nil
}

// A boundedReader keeps a damaged length from making the decoder allocate gigabytes.
type boundedReader struct {
	thriftReader
	size int
}

func (r boundedReader) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	if int(list.Size) > r.size {
		return thrift.List{}, errors.New("a list is longer than its file")
	}
	return list, err
}

// The alias names the embedded field, since the interface has a method Reader.
type thriftReader = thrift.Reader
