package spec

import (
	"fmt"
	"maps"
	"strings"

	"perfdb/internal/text/input"
	"perfdb/internal/text/suggest"
)

// A Key is a flag and, with underscores, a key of a spec file. The functions
// below make one from its target and its parser.
type Key struct {
	Name  string
	Group Group
	Kind  Kind
	Usage string // the flag's help

	// set parses one value into the target. It is nil for the keys that make
	// more workloads or setups, which WithFlags and Variants read.
	set func(text string) error
}

// A Group says what a key applies to.
type Group int

// The groups. Only the keys of GroupWorkload may differ between workloads.
const (
	GroupEndpoint Group = iota
	GroupWorkload
	GroupRun
	GroupSetup
	GroupExperiment
)

// A Kind says how a key's value is written.
type Kind int

// The kinds.
const (
	Text   Kind = iota
	Number      // text that a stored spec holds as a number
	List        // comma-separated, or a YAML list
	Pairs       // a repeated flag, or a YAML map
	Switch
	Object // JSON, or a YAML map
)

func newKey[T any](kind Kind, name string, target *T, parse func(string) (T, error), usage string) Key {
	return Key{Name: name, Kind: kind, Usage: usage, set: func(text string) (err error) {
		*target, err = parse(text)
		return err
	}}
}

func textKey[T any](name string, target *T, parse func(string) (T, error), usage string) Key {
	return newKey(Text, name, target, parse, usage)
}

func numberKey[T any](name string, target *T, parse func(string) (T, error), usage string) Key {
	return newKey(Number, name, target, parse, usage)
}

func switchKey(name string, target *bool, usage string) Key {
	return newKey(Switch, name, target, input.ParseSwitch, usage)
}

func listKey[T any](name string, target *[]T, parse func(string) (T, error), usage string) Key {
	return Key{Name: name, Kind: List, Usage: usage, set: func(text string) error {
		value, err := parse(text)
		*target = append(*target, value)
		return err
	}}
}

func pairsKey(name string, target *map[string]string, parse func(string) (map[string]string, error), usage string) Key {
	return Key{Name: name, Kind: Pairs, Usage: usage, set: func(text string) error {
		pairs, err := parse(text)
		if *target == nil {
			*target = pairs
		} else {
			maps.Copy(*target, pairs)
		}
		return err
	}}
}

func inGroup(group Group, keys ...Key) []Key {
	for i := range keys {
		keys[i].Group = group
	}
	return keys
}

// Flags are a command line's values as typed, by Key.Name.
type Flags map[string][]string

// Apply parses the flags into the keys' targets.
func (f Flags) Apply(keys []Key) error {
	given := settings{}
	for _, key := range keys {
		given[key.Name] = key.setting(f[key.Name], "--"+key.Name)
	}
	return given.apply(keys)
}

func (s settings) apply(keys []Key) error {
	for _, key := range keys {
		if key.set == nil {
			continue
		}
		for _, text := range s[key.Name].texts {
			if err := key.set(strings.TrimSpace(text)); err != nil {
				return s[key.Name].errorf("%w", err)
			}
		}
	}
	return nil
}

var aliases = map[string]string{
	"isl": keyInput, "osl": keyOutput, "urls": keyURL, "headers": keyHeader, "tags": keyTag,
	"workloads": keyStage, "stages": keyStage,
}

// Canonical returns the Key.Name that a flag or key stands for, in any letter
// case and with underscores or dashes. Another name is only respelt.
func Canonical(name string) string {
	name = strings.ReplaceAll(strings.ToLower(strings.TrimLeft(name, "-")), "_", "-")
	if full, ok := aliases[name]; ok {
		return full
	}
	return name
}

func lookup(name string) (Key, bool) {
	for _, key := range Keys {
		if key.Name == name {
			return key, true
		}
	}
	return Key{}, false
}

func isWorkloadKey(name string) bool {
	key, ok := lookup(name)
	return ok && key.Group == GroupWorkload
}

// keyNamed finds the key that a user wrote in a file or a --stage.
func keyNamed(written string, inWorkload bool) (Key, error) {
	name := Canonical(written)
	key, ok := lookup(name)
	switch {
	case name == "start" || name == "stop":
		return Key{}, fmt.Errorf("a spec never runs a program; give --%s on the command line", name)
	case !ok:
		known := []string{"isl", "osl"}
		for _, key := range Keys {
			if !inWorkload || key.Group == GroupWorkload {
				known = append(known, key.FileName())
			}
		}
		hint := suggest.Hint(written, known)
		if hint == "" {
			hint = "; the keys are the flags of perfdb run --help"
		}
		return Key{}, fmt.Errorf("unknown key %q%s", written, hint)
	case inWorkload && key.Group != GroupWorkload:
		return Key{}, fmt.Errorf("%s applies to the whole run, so it cannot be set for one workload", written)
	}
	return key, nil
}

// FileName is the key as a spec file has it.
func (k Key) FileName() string {
	switch k.Name {
	case keyStage:
		return "workloads"
	case keyHeader, keyTag:
		return k.Name + "s"
	}
	return strings.ReplaceAll(k.Name, "-", "_")
}

// setting splits a list into its items, and keeps the last of several single values.
func (k Key) setting(texts []string, where string) setting {
	s := setting{where: where}
	switch k.Kind {
	case List:
		for _, text := range texts {
			if k.isURL() && strings.ContainsAny(text, "@?") { // a password or query may hold a comma
				s.texts = append(s.texts, text)
			} else {
				s.texts = append(s.texts, input.SplitList(text)...)
			}
		}
	case Pairs:
		s.texts = texts
	default:
		s.texts = texts[max(0, len(texts)-1):]
	}
	return s
}

func (k Key) isURL() bool {
	return k.Name == keyURL || k.Name == keyMetricsURL || k.Name == keyGPUMetrics
}
