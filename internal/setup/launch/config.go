package launch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/text/compact"
	"perfdb/internal/text/input"
)

// The flags that name a YAML file of further flags.
const (
	configFlag     = "config"
	engineArgsFlag = "extra-engine-args" // of Dynamo's TensorRT-LLM worker
)

// ConfigFile returns the path of the file that holds more of the command's flags, or "".
func (c *Command) ConfigFile() string {
	return cmp.Or(c.Flags[configFlag], c.Flags[engineArgsFlag])
}

// MergeMounted is MergeConfig for a file that is among files, which are by path.
// One that is not, or is no such YAML, stays unread.
func (c *Command) MergeMounted(files map[string]string) {
	if text, found := files[c.ConfigFile()]; found {
		_ = c.MergeConfig([]byte(text))
	}
}

// MergeConfig replaces the flag that names ConfigFile with the flags in that
// file's text. The command line wins, except in Dynamo's worker.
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
	if c.IsDisaggregated() {
		settings = flattenDisaggregated(settings)
	}
	set := newFlagSet(c.Engine)
	set.model = c.Model
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if words := configWords(settings[name]); len(words) > 0 {
			set.addSetting(name, words)
		}
	}
	file := set.command(nil)
	file.redact()
	flags := maps.Clone(file.Flags)
	maps.Copy(flags, c.Flags)
	if c.Flags[engineArgsFlag] != "" {
		maps.Copy(flags, file.Flags)
	} else if c.Engine == TRTLLM {
		c.Doubts = append(c.Doubts, contradictions(c.Flags, file.Flags)...)
	}
	delete(flags, configFlag)
	delete(flags, engineArgsFlag)
	c.Model, c.Flags = file.Model, flags
	return nil
}

// addSetting keeps a role before a name, as in prefill.max-batch-size, from being read as a dotted flag.
func (f *flagSet) addSetting(name string, words []string) {
	role, flag, _ := strings.Cut(name, ".")
	if role != "prefill" && role != "decode" {
		f.add("--"+name, words)
		return
	}
	flag, _ = f.longName("--" + flag)
	f.values[role+"."+flag] = canonicalValue(f.engine, flag, strings.Join(words, " "))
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
