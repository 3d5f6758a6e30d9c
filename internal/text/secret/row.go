package secret

import (
	"encoding/json"
	"reflect"

	"perfdb/schema"
)

// RedactRow redacts every column that can hold a secret.
func RedactRow(row *schema.Result) {
	row.URL = RedactURL(row.URL)
	for _, text := range []*string{&row.LaunchCmd, &row.Model, &row.ServedModel, &row.Image, &row.Host, &row.Dataset} {
		if *text != "" {
			*text = Redact(*text)
		}
	}
	for i, warning := range row.Warnings {
		row.Warnings[i] = Redact(warning)
	}
	for _, pairs := range []map[string]string{row.Tags, row.Flags, row.Env, row.Options} {
		for name, value := range pairs {
			pairs[name] = RedactPair(name, value)
		}
	}
	row.Spec = redactColumn(row.Spec)
	row.Extra = redactColumn(row.Extra)
}

// redactColumn leaves a document that has no secret spelt as it is.
func redactColumn(document string) string {
	if document == "" {
		return ""
	}
	redacted := string(RedactJSON([]byte(document)))
	var before, after any
	if json.Unmarshal([]byte(document), &before) == nil && json.Unmarshal([]byte(redacted), &after) == nil &&
		reflect.DeepEqual(before, after) {
		return document
	}
	return redacted
}
