package query

import (
	"context"
	"fmt"

	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// A Value is a text that some runs have in a column.
type Value = warehouse.Value

// A list to choose from is of no use beyond this length.
const mostValues = 300

// Values returns the commonest values of some text columns of runs, those of
// the most runs first. Of a map, it returns the keys.
func (db *DB) Values(ctx context.Context, columns ...string) (map[string][]Value, error) {
	data := statementData{Limit: mostValues}
	for _, name := range columns {
		column, _ := schema.Results.Column(name)
		if column.Kind != schema.Text && column.Kind != schema.Map {
			return nil, fmt.Errorf("%q is no column of text", name)
		}
		data.Columns = append(data.Columns, columnType{Name: name, Kind: string(column.Kind)})
	}
	rows, err := db.SQL(ctx, statement("values", data), nil)
	if err != nil {
		return nil, err
	}
	values := map[string][]Value{}
	for row := range rows.All() {
		name := row[0].(string)
		values[name] = append(values[name], Value{Text: row[1].(string), Runs: int(row[2].(int64))})
	}
	if spellings := values["gpu"]; spellings != nil {
		values["gpu"] = byGPU(spellings)
	}
	return values, rows.Close()
}
