// Package spec turns flags, spec files, presets and inference-perf configs into
// a Job. Each is first reduced to settings, which are text with its place of
// origin, so that flags can override a file and a sweep can fill in its values.
// Then each Key parses its text once, and an error says where the text is from.
// Nothing in a spec is executed.
package spec

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Spec is what the user asked to be measured. The zero Spec is a bare `perfdb run`.
type Spec struct {
	// Notes say where perfdb will differ from the tool that the file was written for.
	Notes []string
	// Recorded is set in the spec of a stored run.
	Recorded Recorded

	top       settings
	workloads []settings // each over the workload keys of top; none means one
}

// settings are by Key.Name.
type settings map[string]setting

type setting struct {
	texts []string
	where string // the flag, or the file, line and key
	typed bool   // it came from the command line
}

func (s setting) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", s.where, fmt.Errorf(format, args...))
}

func (s settings) has(name string) bool {
	_, ok := s[name]
	return ok
}

// over returns s with what only base says added.
func (s settings) over(base settings) settings {
	merged := settings{}
	maps.Copy(merged, base)
	maps.Copy(merged, s)
	return merged
}

// WithDefault returns the spec with a value for a key of the whole run, unless it has one.
func (s Spec) WithDefault(name, text string) Spec {
	s.top = s.top.over(settings{name: {texts: []string{text}, where: "--" + name}})
	return s
}

// Without returns the spec without a key of the whole run.
func (s Spec) Without(name string) Spec {
	s.top = s.top.over(nil)
	delete(s.top, name)
	return s
}

// WithFlags returns the spec with the command line's values in place of its
// own. Headers and tags are added to its own.
func (s Spec) WithFlags(flags Flags) (Spec, error) {
	s.top = s.top.over(nil)
	load := settings{}
	for _, key := range Keys {
		texts, ok := flags[key.Name]
		if !ok || key.Name == keyStage {
			continue
		}
		given := key.setting(texts, "--"+key.Name)
		given.typed = true
		switch {
		case key.Group == GroupWorkload:
			load[key.Name] = given
		case key.Kind == Pairs && key.Name != keySweep:
			given.texts = slices.Concat(s.top[key.Name].texts, given.texts)
			fallthrough
		default:
			s.top[key.Name] = given
		}
	}
	workloads := withPhases(s.inherited(), load)
	for i, workload := range workloads {
		workloads[i] = override(workload, load)
	}
	if stages := flags[keyStage]; len(stages) > 0 {
		base := override(s.topWorkload(), load)
		workloads = nil
		for _, text := range stages {
			stage, err := parseStage(text)
			if err != nil {
				return Spec{}, err
			}
			workloads = append(workloads, override(base, stage))
		}
	}
	maps.DeleteFunc(s.top, func(name string, _ setting) bool { return isWorkloadKey(name) })
	s.workloads = workloads
	return s, nil
}

// parseStage reads a --stage such as "rate=5,10 duration=30s". A value with a
// space in it is in double quotes.
func parseStage(text string) (settings, error) {
	stage := settings{}
	where := "--stage " + quote(text)
	for rest := strings.TrimSpace(text); rest != ""; rest = strings.TrimSpace(rest) {
		name, after, ok := strings.Cut(rest, "=")
		if !ok {
			return nil, fmt.Errorf("%s: write key=value pairs with spaces between, as 'rate=5 duration=30s'", where)
		}
		key, err := keyNamed(name, true)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", where, err)
		}
		var value string
		if quoted, err := strconv.QuotedPrefix(after); err == nil {
			value, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
			rest = after[len(quoted):]
		} else {
			value, rest, _ = strings.Cut(after, " ")
			if strings.Contains(value, "=") && key.Name != keyDataset && key.Name != keyTrace {
				return nil, fmt.Errorf("%s: put spaces between the pairs; a comma continues a list", where)
			}
		}
		stage[key.Name] = key.setting([]string{value}, where+": "+name)
	}
	return stage, nil
}

func (s Spec) topWorkload() settings {
	workload := s.top.over(nil)
	maps.DeleteFunc(workload, func(name string, _ setting) bool { return !isWorkloadKey(name) })
	return workload
}

// inherited returns each workload with what the top level says for all of them.
func (s Spec) inherited() []settings {
	top := s.topWorkload()
	if len(s.workloads) == 0 {
		return []settings{top}
	}
	var workloads []settings
	for _, workload := range s.workloads {
		workloads = append(workloads, workload.over(top))
	}
	return workloads
}

// withPhases lets --phase choose among workloads that each have their own,
// as in `context-matrix --phase decode`, instead of turning all into that one.
func withPhases(workloads []settings, flags settings) []settings {
	var chosen []settings
	for _, phase := range flags[keyPhase].texts {
		before := len(chosen)
		for _, workload := range workloads {
			if slices.Equal(workload[keyPhase].texts, []string{phase}) {
				chosen = append(chosen, workload)
			}
		}
		if len(chosen) == before {
			return workloads
		}
	}
	if len(chosen) == 0 {
		return workloads
	}
	delete(flags, keyPhase)
	return chosen
}

// rivals are the settings that a flag takes the place of, beside its own.
var rivals = map[string][]string{
	keyRequests:      {keyDuration, keyConversations},
	keyDuration:      {keyRequests, keyConversations},
	keyConversations: {keyRequests, keyDuration},
	keyConcurrency:   {keyPerGPU},
	keyPerGPU:        {keyConcurrency},
}

func override(workload, flags settings) settings {
	kept := workload.over(nil)
	for name := range flags {
		for _, rival := range rivals[name] {
			delete(kept, rival)
		}
	}
	if flags.has(keyRate) && !workload.has(keyRate) { // a closed loop's streams are no cap
		delete(kept, keyConcurrency)
		delete(kept, keyPerGPU)
	}
	if slices.ContainsFunc(flags[keyDataset].texts, isFile) { // its prompts are sent as they are
		delete(kept, keyInput)
		if kept.has(keyTurns) {
			delete(kept, keyContext)
			delete(kept, keyPrefix)
		}
	}
	return flags.over(kept)
}
