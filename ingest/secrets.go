package ingest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

// extraOf writes the column extra, without the members that hold a secret.
func extraOf(values map[string]any) string {
	maps.DeleteFunc(values, func(name string, value any) bool {
		text, isText := value.(string)
		return isText && (text == "" || launch.IsSecret(name))
	})
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if len(values) == 0 || encoder.Encode(values) != nil {
		return ""
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// tag sets a tag, unless it is empty or a secret.
func tag(row *schema.Result, name, value string) {
	if value == "" || launch.IsSecret(name) {
		return
	}
	if row.Tags == nil {
		row.Tags = map[string]string{}
	}
	row.Tags[strings.Clone(name)] = value
}

// scrub redacts every column that can hold a secret.
func scrub(row *schema.Result) {
	row.URL = launch.RedactURL(row.URL)
	for _, text := range []*string{&row.LaunchCmd, &row.Model, &row.ServedModel, &row.Image, &row.Host, &row.Dataset} {
		if *text != "" {
			*text = launch.Redact(*text)
		}
	}
	for i, warning := range row.Warnings {
		row.Warnings[i] = launch.Redact(warning)
	}
	for _, pairs := range []map[string]string{row.Tags, row.Flags, row.Env, row.Options} {
		for name, value := range pairs {
			pairs[name] = launch.RedactPair(name, value)
		}
	}
	row.Spec, row.Extra = scrubJSON(row.Spec), scrubJSON(row.Extra)
}

// scrubJSON leaves a document that has no secret spelt as it is.
func scrubJSON(document string) string {
	if document == "" {
		return ""
	}
	redacted := string(launch.RedactJSON([]byte(document)))
	var before, after any
	if json.Unmarshal([]byte(document), &before) == nil && json.Unmarshal([]byte(redacted), &after) == nil &&
		reflect.DeepEqual(before, after) {
		return document
	}
	return redacted
}

// failureCause cuts an error to its last line, where a traceback has the cause.
func failureCause(text string) string {
	text = strings.TrimSpace(text)
	return fmt.Sprintf("%.300s", launch.Redact(strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])))
}
