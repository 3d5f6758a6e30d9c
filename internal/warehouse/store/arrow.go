package store

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/array/arreflect"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"perfdb/schema"
)

// Rows are mapped here and not by arreflect, which would store an empty string
// for NULL and times in nanoseconds, which Spark cannot read.
var arrowTypes = map[schema.Kind]arrow.DataType{
	schema.Text:  arrow.BinaryTypes.String,
	schema.Int:   arrow.PrimitiveTypes.Int64,
	schema.Float: arrow.PrimitiveTypes.Float64,
	schema.Time:  arrow.FixedWidthTypes.Timestamp_us,
	schema.Map:   arrow.MapOf(arrow.BinaryTypes.String, arrow.BinaryTypes.String),
	schema.List:  arrow.ListOf(arrow.BinaryTypes.String),

	schema.IntList:   arrow.ListOf(arrow.PrimitiveTypes.Int64),
	schema.FloatList: arrow.ListOf(arrow.PrimitiveTypes.Float64),
}

func arrowSchema[T any](table schema.Table[T]) *arrow.Schema {
	fields := make([]arrow.Field, len(table.Columns))
	for i, column := range table.Columns {
		fields[i] = arrow.Field{Name: column.Name, Type: arrowTypes[column.Kind], Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}

func toBatch[T any](table schema.Table[T], rows []T) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrowSchema(table))
	defer builder.Release()
	for i, column := range table.Columns {
		builder.Field(i).Reserve(len(rows))
		for row := range rows {
			appendValue(builder.Field(i), column.Get(&rows[row]))
		}
	}
	return builder.NewRecordBatch()
}

func appendValue(builder array.Builder, value any) {
	switch value := value.(type) {
	case nil:
		builder.AppendNull()
	case string:
		// One byte that is not UTF-8 makes DuckDB refuse the whole file.
		builder.(*array.StringBuilder).Append(strings.ToValidUTF8(value, "\uFFFD"))
	case int64:
		builder.(*array.Int64Builder).Append(value)
	case float64:
		builder.(*array.Float64Builder).Append(value)
	case time.Time:
		builder.(*array.TimestampBuilder).Append(arrow.Timestamp(value.UnixMicro()))
	case map[string]string:
		entries := builder.(*array.MapBuilder)
		entries.Append(true)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			appendValue(entries.KeyBuilder(), key)
			appendValue(entries.ItemBuilder(), value[key])
		}
	case []string:
		list := builder.(*array.ListBuilder)
		list.Append(true)
		for _, item := range value {
			appendValue(list.ValueBuilder(), item)
		}
	case []int:
		list := builder.(*array.ListBuilder)
		list.Append(true)
		items := list.ValueBuilder().(*array.Int64Builder)
		for _, item := range value {
			items.Append(int64(item))
		}
	case []float64:
		list := builder.(*array.ListBuilder)
		list.Append(true)
		list.ValueBuilder().(*array.Float64Builder).AppendValues(value, nil)
	}
}

// fromBatch reads the columns that it knows by name, and leaves the others out.
func fromBatch[T any](table schema.Table[T], batch arrow.RecordBatch) ([]T, error) {
	rows := make([]T, batch.NumRows())
	for i, values := range batch.Columns() {
		column, known := table.Column(batch.ColumnName(i))
		if !known || values.NullN() == len(rows) {
			continue
		}
		valueAt := readerOf(values)
		for row := range rows {
			if values.IsNull(row) {
				continue
			}
			value, err := valueAt(row)
			if err == nil {
				err = column.Set(&rows[row], value)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

// readerOf returns a function that gives a column's values, which must not be NULL. Numbers
// are pointers into one copy of the column, so that a million rows are not a million allocations.
func readerOf(values arrow.Array) func(row int) (any, error) {
	switch values := values.(type) {
	case *array.String:
		last := new("")
		return func(row int) (any, error) {
			if text := values.Value(row); text != *last {
				last = new(strings.Clone(text))
			}
			return last, nil
		}
	case *array.Int64:
		numbers := make([]int, values.Len())
		return func(row int) (any, error) {
			numbers[row] = int(values.Value(row))
			return &numbers[row], nil
		}
	case *array.Float64:
		numbers := slices.Clone(values.Float64Values())
		return func(row int) (any, error) { return &numbers[row], nil }
	case *array.Map:
		return func(row int) (any, error) { return arreflect.At[map[string]string](values, row) }
	case array.ListLike:
		return func(row int) (any, error) { return listAt(values, row) }
	}
	return func(row int) (any, error) { return arreflect.AtAny(values, row) }
}

// listAt copies numbers without reflection, since a probe has tens of thousands of lists.
func listAt(lists array.ListLike, row int) (any, error) {
	start, end := lists.ValueOffsets(row)
	switch items := lists.ListValues().(type) {
	case *array.Int64:
		list := make([]int, end-start)
		for i, item := range items.Int64Values()[start:end] {
			list[i] = int(item)
		}
		return list, nil
	case *array.Float64:
		return slices.Clone(items.Float64Values()[start:end]), nil
	}
	return arreflect.At[[]string](lists, row)
}
