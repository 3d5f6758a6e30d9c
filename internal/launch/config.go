package launch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/goccy/go-yaml"
)

// MaxConfig is the limit on a server's --config file, aliases expanded.
const MaxConfig = 4 << 20

// MergeConfig replaces the flag "config" with the flags in that YAML file's
// text. The command line wins.
func (c *Command) MergeConfig(text []byte) error {
	var settings map[string]any
	if len(text) <= MaxConfig && yaml.Unmarshal(text, &settings) != nil {
		// The parser's message would quote the file, secrets and all.
		return errors.New("it is not a YAML map of flag names")
	}
	if len(text) > MaxConfig || spend(settings, MaxConfig) < 0 {
		return errors.New("it is over the limit of 4 MiB")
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
		return []string{compactJSON(value)}
	case float64:
		return []string{strconv.FormatFloat(value, 'f', -1, 64)}
	}
	return []string{fmt.Sprint(value)}
}

// spend subtracts a value's size from budget, and stops once that is negative.
func spend(value any, budget int) int {
	if budget < 0 {
		return budget
	}
	switch value := value.(type) {
	case string:
		budget -= len(value)
	case []any:
		for _, item := range value {
			budget = spend(item, budget)
		}
	case map[string]any:
		for key, item := range value {
			budget = spend(item, budget-len(key))
		}
	}
	return budget - 1
}
