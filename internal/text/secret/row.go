package secret

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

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
	row.Name = redactName(row.Name)
	row.Warnings = mapped(row.Warnings, RedactMessage)
	for _, pairs := range []*map[string]string{&row.Tags, &row.Flags, &row.Env, &row.Options} {
		*pairs = mappedPairs(*pairs, RedactPair)
	}
	row.Spec = redactColumn(row.Spec)
	row.Extra = redactColumn(row.Extra)
}

// redactName takes a name for a command only where it has a flag, as a table's cell may.
func redactName(name string) string {
	if strings.Contains(name, " --") {
		return Redact(name)
	}
	return RedactMessage(name)
}

// mapped copies texts only where it changes one, since rows share them.
func mapped(texts []string, clean func(string) string) []string {
	result := texts
	for i, text := range texts {
		if cleaned := clean(text); cleaned != text {
			result = slices.Clone(result)
			result[i] = cleaned
		}
	}
	return result
}

// mappedPairs is mapped for a map.
func mappedPairs(pairs map[string]string, clean func(name, value string) string) map[string]string {
	result := pairs
	for name, value := range pairs {
		if cleaned := clean(name, value); cleaned != value {
			result = maps.Clone(result)
			result[name] = cleaned
		}
	}
	return result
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
