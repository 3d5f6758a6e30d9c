package query

import (
	"encoding/json"
	"strconv"

	"perfdb/schema"
)

// listValue turns a driver's list into that of a column.
func listValue(items []any, kind schema.Kind) any {
	switch kind {
	case schema.IntList:
		return numbersOf(items, func(number json.Number) (int, error) { return strconv.Atoi(number.String()) })
	case schema.FloatList:
		return numbersOf(items, json.Number.Float64)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i], _ = item.(string)
	}
	return texts
}

// numbersOf reads a list from Trino, whose driver leaves the items as JSON has them.
// If one is no such number, it returns them as they are, so that the column refuses them.
func numbersOf[T any](items []any, parse func(json.Number) (T, error)) any {
	numbers := make([]T, len(items))
	for i, item := range items {
		text, _ := item.(json.Number)
		number, err := parse(text)
		if err != nil {
			return items
		}
		numbers[i] = number
	}
	return numbers
}
