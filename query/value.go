package query

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/trinodb/trino-go-client/trino"
)

// plainValue turns what the driver gives into what Rows.All promises. The
// driver has one Go type for several SQL types, which sqlType tells apart.
func plainValue(value any, sqlType string) any {
	switch value := value.(type) {
	case nil, bool, int64, json.Number:
		return value
	case string:
		if sqlType == "DECIMAL" { // Trino's
			return json.Number(value)
		}
		return value
	case trino.Row:
		return plainRow(value)
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) { // JSON has neither
			return strconv.FormatFloat(value, 'g', -1, 64)
		}
		return value
	case float32: // by its shortest spelling, so that 0.1 stays 0.1
		wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(value), 'g', -1, 32), 64)
		return plainValue(wide, "")
	case int8, int16, int32:
		return reflect.ValueOf(value).Int()
	case uint8, uint16, uint32, uint64, *big.Int, duckdb.Decimal:
		return json.Number(fmt.Sprint(value))
	case time.Time:
		return plainTime(value, sqlType)
	case []byte:
		if sqlType == "UUID" {
			return new(duckdb.UUID(value)).String()
		}
		return strings.Trim(strconv.QuoteToASCII(string(value)), `"`)
	case duckdb.Interval:
		return formatInterval(value)
	case duckdb.Union:
		return plainValue(value.Value, "")
	}
	return plainCollection(value, sqlType)
}

func plainCollection(value any, sqlType string) any {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = plainValue(item, strings.TrimSuffix(sqlType, "[]"))
		}
		return value
	case map[string]any:
		for key, item := range value {
			value[key] = plainValue(item, "")
		}
		return value
	case duckdb.OrderedMap:
		entries, values := make(map[string]any, value.Len()), value.Values()
		for i, key := range value.Keys() {
			entries[fmt.Sprint(plainValue(key, ""))] = plainValue(values[i], "")
		}
		return entries
	}
	return fmt.Sprint(value)
}

func plainTime(value time.Time, sqlType string) any {
	switch {
	case sqlType == "DATE":
		return value.Format(time.DateOnly)
	case sqlType == "TIME" || sqlType == "TIMETZ":
		return value.Format("15:04:05.999999")
	case value.Year() < 0 || value.Year() > 9999: // beyond RFC 3339
		return value.String()
	}
	return value.UTC()
}

func formatInterval(interval duckdb.Interval) string {
	var parts []string
	if interval.Months != 0 {
		parts = append(parts, fmt.Sprintf("%dmo", interval.Months))
	}
	if interval.Days != 0 {
		parts = append(parts, fmt.Sprintf("%dd", interval.Days))
	}
	if interval.Micros != 0 || len(parts) == 0 {
		parts = append(parts, (time.Duration(interval.Micros) * time.Microsecond).String())
	}
	return strings.Join(parts, " ")
}
