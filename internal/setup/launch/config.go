package launch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"perfdb/internal/text/compact"
	"perfdb/internal/text/input"
)

// MergeConfig replaces the flag "config" with the flags in that YAML file's
// text. The command line wins.
func (c *Command) MergeConfig(text []byte) error {
	documents, err := input.YAML(text)
	if err != nil {
		return err
	}
	settings := map[string]any{}
	for _, document := range documents {
		flags, ok := document.Plain().(map[string]any)
		if !ok && document.Kind != input.Null {
			return errors.New("it is not a YAML map of flag names")
		}
		maps.Copy(settings, flags)
	}
	set := newFlagSet(c.Engine)
	set.model = c.Model
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if words := configWords(settings[name]); len(words) > 0 {
			set.add("--"+name, words)
		}
	}
	file := set.command(nil)
	file.redact()
	maps.Copy(file.Flags, c.Flags)
	delete(file.Flags, "config")
	c.Model, c.Flags = file.Model, file.Flags
	return nil
}

func configWords(value any) []string {
	switch value := value.(type) {
	case nil:
		return nil
	case []any:
		var words []string
		for _, item := range value {
			words = append(words, configWords(item)...)
		}
		return words
	case map[string]any:
		return []string{compact.Text(value)}
	case float64:
		return []string{strconv.FormatFloat(value, 'f', -1, 64)}
	}
	return []string{fmt.Sprint(value)}
}
