package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// An Encoder writes request bodies. All but the length and the content is encoded once.
type Encoder struct {
	Protocol
	head       []byte // up to the value of the length limit
	minTokens  bool
	contentKey string
}

// NewEncoder merges extraBody, which has passed ValidateExtraBody, over the
// dialect's fields. A nil value there removes a field.
func NewEncoder(protocol Protocol, dialect Dialect, model string, extraBody map[string]any) Encoder {
	fields := dialect.fields()
	fields["model"] = model
	maps.Copy(fields, extraBody)
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
	head, _ := json.Marshal(fields) // ValidateExtraBody has tried the user's part

	limit := `,"max_tokens":`
	if dialect.newLimitName {
		limit = `,"max_completion_tokens":`
	}
	_, usersOwn := extraBody[minTokens]
	return Encoder{
		Protocol:   protocol,
		head:       append(head[:len(head)-len("}")], limit...),
		minTokens:  dialect.lengthField == minTokens && !usersOwn,
		contentKey: `,"` + protocol.ContentField() + `":`,
	}
}

var closeBody = [][]byte{[]byte("}")}

// Body returns the parts of a request for so many output tokens.
func (e Encoder) Body(content [][]byte, output int) [][]byte {
	length := strconv.Itoa(output)
	if e.minTokens {
		length += `,"min_tokens":` + length
	}
	return slices.Concat([][]byte{e.head, []byte(length + e.contentKey)}, content, closeBody)
}

// ToolsField returns what follows a request's content to offer tools, or nil for none.
func ToolsField(tools []any) []byte {
	if tools == nil {
		return nil
	}
	encoded, _ := json.Marshal(tools) // they were read as JSON
	return append([]byte(`,"tools":`), encoded...)
}

// ownFields would make a row describe another request than the one sent.
var ownFields = map[string]string{
	"model":                 "use --model",
	"prompt":                "use --dataset",
	"messages":              "use --dataset",
	"max_tokens":            "use --output-tokens",
	"max_completion_tokens": "use --output-tokens",
}

// ValidateExtraBody refuses the user's fields that would spoil a measurement.
func ValidateExtraBody(fields map[string]any) error {
	if _, err := json.Marshal(fields); err != nil {
		return fmt.Errorf("--extra-body is not JSON: %w", err)
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value := fmt.Sprint(fields[key])
		switch {
		case ownFields[key] != "":
			return fmt.Errorf("--extra-body cannot set %q; %s", key, ownFields[key])
		case key == "stream" && value != "true":
			return errors.New(`--extra-body cannot turn "stream" off: tokens are timed as they arrive`)
		case key == "n" && value != "1", key == "echo" && value == "true":
			return fmt.Errorf("--extra-body cannot set %q: a stream must hold one answer and nothing else", key)
		}
	}
	return nil
}
