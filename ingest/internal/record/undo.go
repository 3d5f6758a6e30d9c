package record

import (
	"reflect"
	"slices"

	"perfdb/schema"
)

// An Undo takes the changes to a row back. It is far smaller than the row.
type Undo struct {
	wasNull []uint8 // places in rowFields
	had     []fieldValue
}

type fieldValue struct {
	place uint8
	value any
}

// rowFields are the paths to the fields of a result.
var rowFields = func() (paths [][]int) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[schema.Result]()) {
		if !field.Anonymous {
			paths = append(paths, field.Index)
		}
	}
	return paths
}()

// UndoOf records how a row came to differ from a shallow copy that was made before.
func UndoOf(before, after *schema.Result) (u Undo) {
	from, to := reflect.ValueOf(before).Elem(), reflect.ValueOf(after).Elem()
	wasNull := make([]uint8, 0, 64)
	for i, path := range rowFields {
		place := uint8(i)
		switch old := from.FieldByIndex(path); {
		case isSame(old, to.FieldByIndex(path)):
		case old.IsZero():
			wasNull = append(wasNull, place)
		default:
			u.had = append(u.had, fieldValue{place, old.Interface()})
		}
	}
	u.wasNull = slices.Clone(wasNull)
	return u
}

func isSame(a, b reflect.Value) bool {
	if a.Kind() == reflect.Map || a.Kind() == reflect.Slice {
		return a.UnsafePointer() == b.UnsafePointer() && a.Len() == b.Len()
	}
	return a.Equal(b)
}

// Apply gives a row the values that it had at first.
func (u *Undo) Apply(row *schema.Result) {
	fields := reflect.ValueOf(row).Elem()
	for _, had := range u.had {
		fields.FieldByIndex(rowFields[had.place]).Set(reflect.ValueOf(had.value))
	}
	for _, place := range u.wasNull {
		fields.FieldByIndex(rowFields[place]).SetZero()
	}
}
