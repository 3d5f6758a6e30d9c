package schema

import (
	"fmt"
	"strings"

	"perfdb/internal/text/suggest"
)

// A Key names a value of a result in a REF filter or a tag correction: a plain
// column, or one entry of a map column, as "flags.max-num-seqs".
type Key struct {
	Column Column[Result]
	Entry  string // the map's key; empty for a plain column
}

var keyAliases = map[string]string{
	"gpus": "gpu_count", "commit": "engine_commit", "isl": "input_tokens", "osl": "output_tokens",
	"date": "started_at", "path": "source_path", "tag": "tags", "flag": "flags",
}

// ParseKey reads a key. A column may be spelt in any case and as its flag is
// ("engine-commit", "gpus"); a launch flag with underscores or leading dashes.
func ParseKey(text string) (Key, error) {
	name, entry, _ := strings.Cut(strings.TrimSpace(text), ".")
	name = strings.ReplaceAll(strings.ToLower(name), "-", "_")
	if full, ok := keyAliases[name]; ok {
		name = full
	}
	if name == "baseline" && entry == "" { // the one tag that perfdb itself reads
		name, entry = "tags", name
	}
	column, ok := Results.Column(name)
	switch {
	case !ok:
		return Key{}, fmt.Errorf("unknown column %[1]q (a tag is written tags.%[1]s, a launch flag flags.%[1]s)%[2]s",
			text, suggest.Hint(name, Results.Names()))
	case column.Kind == Map && entry == "":
		return Key{}, fmt.Errorf("%s is a map; name an entry, as %[1]s.NAME", name)
	case column.Kind != Map && entry != "":
		return Key{}, fmt.Errorf("%s has no entries, so %q names nothing", name, text)
	case name == "flags":
		entry = strings.ReplaceAll(strings.TrimLeft(entry, "-"), "_", "-")
	}
	return Key{Column: column, Entry: entry}, nil
}

// String returns the key as ParseKey reads it.
func (k Key) String() string {
	if k.Entry == "" {
		return k.Column.Name
	}
	return k.Column.Name + "." + k.Entry
}
