// Package secret keeps credentials out of what is stored or shown. A Scrubber stands
// at the doors of the store and the screen. The Redact functions, which find them
// by pattern, and Values, by their text, also serve what is hashed or cut before that.
package secret

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/internal/text/compact"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/shell"
)

// Redacted stands in the place of a secret.
const Redacted = "<redacted>"

// RedactPair returns the value of a flag, variable, header or JSON key without
// secrets: all of it goes where the name says so, and otherwise any inside it.
func RedactPair(name, value string) string {
	isSwitch := strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
	switch {
	case holds(name, value) && value != "" && !isSwitch:
		return Redacted
	case strings.HasPrefix(value, "{") && json.Valid([]byte(value)):
		return string(RedactJSON([]byte(value)))
	}
	return Redact(value)
}

var bareCredentials = lazy.MustCompile(`^[^/]*:[^/]*@`)

// RedactURL hides the credentials and the secret query values of an address,
// which may lack its scheme.
func RedactURL(address string) string {
	return Redact(bareCredentials.ReplaceAllString(address, Redacted+"@"))
}

// RedactJSON returns a document without secrets, compact and with its keys in
// their order. What is not JSON is treated as text.
func RedactJSON(document []byte) []byte {
	if !json.Valid(document) {
		return []byte(Redact(string(document)))
	}
	return appendRedacted(nil, gjson.ParseBytes(document), false)
}

func appendRedacted(out []byte, value gjson.Result, secret bool) []byte {
	switch {
	case value.IsObject():
		return appendObject(out, value, secret)
	case value.IsArray():
		return appendArray(out, value.Array(), secret)
	case secret && (value.Str != "" || value.Type == gjson.Number):
		return append(out, `"`+Redacted+`"`...)
	case value.Type == gjson.String:
		if clean := RedactPair("", value.Str); clean != value.Str {
			return append(out, compact.Text(clean)...)
		}
	}
	return append(out, strings.TrimSpace(value.Raw)...)
}

func appendObject(out []byte, object gjson.Result, secret bool) []byte {
	namesSecret := holds(object.Get("name").Str, object.Get("value").String()) // as a pod lists its variables
	out = append(out, '{')
	first := true
	for key, value := range object.ForEach {
		if !first {
			out = append(out, ',')
		}
		first = false
		out = append(append(out, key.Raw...), ':')
		out = appendRedacted(out, value, secret || holds(key.Str, value.String()) || namesSecret && key.Str == "value")
	}
	return append(out, '}')
}

func appendArray(out []byte, items []gjson.Result, secret bool) []byte {
	out = append(out, '[')
	var args argumentTracker
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		if clean, ok := redactAssignment(item.Str); ok && !secret {
			args.isSecret(item.Str)
			out = append(out, compact.Text(clean)...)
			continue
		}
		out = appendRedacted(out, item, args.isSecret(item.Str) || secret)
	}
	return append(out, ']')
}

// An argumentTracker knows which words of a command are a secret flag's values.
type argumentTracker struct{ flag string }

func (a *argumentTracker) isSecret(word string) bool {
	if shell.IsFlag(word) {
		name, _, attached := strings.Cut(word, "=")
		a.flag = ""
		if IsName(name) && (!attached || takesSeveral(name)) {
			a.flag = name
		}
		return false
	}
	secret := a.flag != ""
	if !takesSeveral(a.flag) {
		a.flag = ""
	}
	return secret
}

var namedWord = lazy.MustCompile(`^([\w.-]+)=.`)

// redactAssignment hides the whole value of one word NAME=value, blanks and all.
func redactAssignment(word string) (string, bool) {
	if match := namedWord.FindStringSubmatch(word); match != nil && holds(match[1], word[len(match[1])+1:]) {
		return match[1] + "=" + Redacted, true
	}
	return word, false
}

// RedactArgs is Redact for a command that is already split into words.
func RedactArgs(argv []string) []string {
	clean := make([]string, len(argv))
	var args argumentTracker
	for i, word := range argv {
		if args.isSecret(word) {
			clean[i] = Redacted
			continue
		}
		word, _ = redactAssignment(word)
		clean[i] = Redact(word)
	}
	return clean
}
