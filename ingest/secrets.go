package ingest

import (
	"fmt"
	"maps"
	"strings"

	"perfdb/internal/text/compact"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// extraOf writes the column extra, without the members that hold a secret.
func extraOf(values map[string]any) string {
	maps.DeleteFunc(values, func(name string, value any) bool {
		text, isText := value.(string)
		return isText && (text == "" || secret.IsName(name))
	})
	if len(values) == 0 {
		return ""
	}
	return compact.Text(values)
}

// tag sets a tag, unless it is empty or a secret.
func tag(row *schema.Result, name, value string) {
	if value == "" || secret.IsName(name) {
		return
	}
	if row.Tags == nil {
		row.Tags = map[string]string{}
	}
	row.Tags[strings.Clone(name)] = value
}

// failureCause cuts an error to its last line, where a traceback has the cause.
func failureCause(text string) string {
	text = strings.TrimSpace(text)
	return fmt.Sprintf("%.300s", secret.Redact(strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])))
}
