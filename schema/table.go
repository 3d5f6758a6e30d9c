package schema

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"
)

// The warehouse's four tables.
var (
	Results  = tableOf[Result]("results")
	Requests = tableOf[Request]("requests")
	Samples  = tableOf[Sample]("samples")
	Probes   = tableOf[Probe]("probes")
)

// A Kind is a column's type, named as in SQL.
type Kind string

// The kinds of column, each with the Go type that Column.Get returns for it.
const (
	Text  Kind = "VARCHAR"               // string
	Int   Kind = "BIGINT"                // int64
	Float Kind = "DOUBLE"                // float64
	Time  Kind = "TIMESTAMPTZ"           // time.Time, in UTC, to the microsecond
	Map   Kind = "MAP(VARCHAR, VARCHAR)" // map[string]string
	List  Kind = "VARCHAR[]"             // []string

	IntList   Kind = "BIGINT[]" // []int
	FloatList Kind = "DOUBLE[]" // []float64
)

var kinds = map[reflect.Type]Kind{
	reflect.TypeFor[string]():            Text,
	reflect.TypeFor[int]():               Int,
	reflect.TypeFor[*int]():              Int,
	reflect.TypeFor[float64]():           Float,
	reflect.TypeFor[*float64]():          Float,
	reflect.TypeFor[time.Time]():         Time,
	reflect.TypeFor[map[string]string](): Map,
	reflect.TypeFor[[]string]():          List,
	reflect.TypeFor[[]int]():             IntList,
	reflect.TypeFor[[]float64]():         FloatList,
}

// A Table lists the columns of rows of type T, in their stored order.
type Table[T any] struct {
	Name    string
	Columns []Column[T]
	byName  map[string]Column[T]
}

// A Column reads and writes one field of rows of type T.
type Column[T any] struct {
	Name  string
	Kind  Kind
	Group string // the embedded struct that holds the field, such as "Setup"
	Doc   string
	Unit  string // of a result's quantity, as "ms", "tok/s" or "share" (0 to 1); empty for a count or a text
	tag   reflect.StructTag
	index []int
}

func tableOf[T any](name string) Table[T] {
	table := Table[T]{Name: name, byName: map[string]Column[T]{}}
	row := reflect.TypeFor[T]()
	for _, field := range reflect.VisibleFields(row) {
		if field.Anonymous {
			continue
		}
		column := Column[T]{
			Kind:  kinds[field.Type],
			Doc:   field.Tag.Get("doc"),
			Unit:  field.Tag.Get("unit"),
			tag:   field.Tag,
			index: field.Index,
		}
		column.Name, _, _ = strings.Cut(field.Tag.Get("json"), ",")
		if len(field.Index) > 1 {
			column.Group = row.Field(field.Index[0]).Name
		}
		table.Columns = append(table.Columns, column)
		table.byName[column.Name] = column
	}
	return table
}

// Column finds a column by its exact name.
func (t Table[T]) Column(name string) (Column[T], bool) {
	column, ok := t.byName[name]
	return column, ok
}

// Names lists the columns' names in order.
func (t Table[T]) Names() []string {
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Name
	}
	return names
}

// Values returns what Get gives for each column of row, in order.
func (t Table[T]) Values(row *T) []any {
	values := make([]any, len(t.Columns))
	for i, column := range t.Columns {
		values[i] = column.Get(row)
	}
	return values
}

func (c Column[T]) field(row *T) any {
	return reflect.ValueOf(row).Elem().FieldByIndex(c.index).Addr().Interface()
}

// Get returns the column's value in row, or nil for NULL. A number that is not
// finite is NULL too: it is no measurement, and JSON cannot hold it.
func (c Column[T]) Get(row *T) any {
	switch field := c.field(row).(type) {
	case *string:
		return nullIf(*field == "", *field)
	case *int:
		return int64(*field)
	case **int:
		if *field != nil {
			return int64(**field)
		}
	case *float64:
		return finiteOrNull(*field)
	case **float64:
		if *field != nil {
			return finiteOrNull(**field)
		}
	case *time.Time:
		return nullIf(field.IsZero(), field.UTC().Truncate(time.Microsecond))
	case *map[string]string:
		return nullIf(len(*field) == 0, *field)
	case *[]string:
		return nullIf(len(*field) == 0, *field)
	case *[]int:
		return nullIf(len(*field) == 0, *field)
	case *[]float64:
		return nullIf(len(*field) == 0, *field)
	}
	return nil
}

func nullIf[V any](null bool, value V) any {
	if null {
		return nil
	}
	return value
}

func finiteOrNull(x float64) any {
	return nullIf(math.IsNaN(x) || math.IsInf(x, 0), x)
}

// Set stores value in row. It takes nil for NULL, what Get returns, and any
// other type of number that converts without loss. It also takes a pointer to an
// int, a float64 or a string, which the row may keep.
func (c Column[T]) Set(row *T, value any) error {
	field := reflect.ValueOf(row).Elem().FieldByIndex(c.index)
	given := reflect.ValueOf(value)
	if given.Kind() == reflect.Pointer {
		if given.Type() == field.Type() {
			field.Set(given)
			return nil
		}
		given = given.Elem()
	}
	if !given.IsValid() {
		field.SetZero()
		return nil
	}
	target := field.Type()
	if target.Kind() == reflect.Pointer {
		target = target.Elem()
	}
	converted, ok := convert(given, target)
	if !ok {
		return fmt.Errorf("column %s holds %s, not %v", c.Name, c.Kind, given)
	}
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(target))
		field = field.Elem()
	}
	field.Set(converted)
	return nil
}

func convert(value reflect.Value, target reflect.Type) (reflect.Value, bool) {
	if value.Type() == target {
		return value, true
	}
	isNumber := value.CanInt() || value.CanUint() || value.CanFloat()
	if !isNumber || (target.Kind() != reflect.Int && target.Kind() != reflect.Float64) {
		return value, false
	}
	converted := value.Convert(target)
	return converted, target.Kind() == reflect.Float64 || converted.Convert(value.Type()).Equal(value)
}
