package judge

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/internal/text/suggest"
	"perfdb/schema"
)

// checkKeys refuses a key that is misspelt or given twice, since the limit would
// then be held against another point, or be lost. Notes of the user's own may stay.
func checkKeys(file []byte) error {
	root := gjson.ParseBytes(file)
	if err := checkObject(root, jsonKeys(reflect.TypeFor[Baseline]()), false); err != nil {
		return err
	}
	if err := checkObject(root.Get("setup"), jsonKeys(reflect.TypeFor[schema.Setup]()), false); err != nil {
		return fmt.Errorf("setup: %w", err)
	}
	known := jsonKeys(reflect.TypeFor[Limit]())
	for i, limit := range root.Get("limits").Array() {
		if err := checkObject(limit, known, true); err != nil {
			return fmt.Errorf("limit %d: %w", i+1, err)
		}
	}
	return nil
}

// checkObject also refuses, where numbersCount, any unknown key that holds a number.
func checkObject(object gjson.Result, known []string, numbersCount bool) error {
	if !object.IsObject() {
		return nil
	}
	var seen []string
	for key, value := range object.ForEach {
		name := strings.ToLower(key.Str)
		isKnown := slices.Contains(known, name)
		if isKnown && slices.Contains(seen, name) {
			return fmt.Errorf("the key %q is given twice, and only the last would count", key.Str)
		}
		seen = append(seen, name)
		if isKnown || slices.Contains(noteKeys, name) || strings.HasPrefix(name, "_") {
			continue
		}
		hint := suggest.Hint(name, known)
		if meant := partAliases[name]; meant != nil {
			hint = "; write " + strings.Join(meant, " and ")
		}
		if hint != "" || numbersCount && value.Type == gjson.Number {
			return fmt.Errorf("unknown key %q%s", key.Str, cmp.Or(hint, "; start it with _ to keep it as a note"))
		}
	}
	return nil
}

// What people call their notes, some of which are near a real key.
var noteKeys = []string{"comment", "comments", "note", "description", "why", "name", "owner", "date", "id", "url", "link"}

func jsonKeys(t reflect.Type) []string {
	var keys []string
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			keys = append(keys, name)
		}
	}
	return keys
}
