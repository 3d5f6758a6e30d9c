package datasets

import (
	"embed"
	"strings"
)

//go:embed presets/*.yaml
var presets embed.FS

// PresetNames lists the built-in specs of `perfdb run`, in alphabetical order.
func PresetNames() []string {
	entries, _ := presets.ReadDir("presets") // the compiler embedded the folder
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	return names
}

// Preset returns the YAML of a built-in spec.
func Preset(name string) (yaml []byte, ok bool) {
	yaml, err := presets.ReadFile("presets/" + name + ".yaml")
	return yaml, err == nil
}
