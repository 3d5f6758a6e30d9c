package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// MarshalJSON writes every column in order, with null for what is unknown.
func (r Result) MarshalJSON() ([]byte, error) {
	return marshalColumns(&r, func(Column[Result]) bool { return true })
}

// MarshalJSON writes the Setup columns as Result does.
func (s Setup) MarshalJSON() ([]byte, error) {
	return marshalColumns(&Result{Setup: s}, func(c Column[Result]) bool { return c.Group == "Setup" })
}

func marshalColumns(row *Result, include func(Column[Result]) bool) ([]byte, error) {
	var members [][]byte
	for _, column := range Results.Columns {
		if !include(column) {
			continue
		}
		var member bytes.Buffer
		fmt.Fprintf(&member, "%q:", column.Name)
		encoder := json.NewEncoder(&member)
		encoder.SetEscapeHTML(false) // the caller's encoder decides
		if err := encoder.Encode(column.Get(row)); err != nil {
			return nil, fmt.Errorf("column %s: %w", column.Name, err)
		}
		members = append(members, member.Bytes())
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}
