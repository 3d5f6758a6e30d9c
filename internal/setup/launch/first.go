package launch

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
)

// ImportedFlags reads flags of `vllm serve` that stand in an imported file. The
// file's run id is made from them, so they are read as the first release read them.
func ImportedFlags(text string) (map[string]string, error) {
	if len(text) > maxText {
		return nil, errTooLong
	}
	s := newScript(nil)
	s.keepsDefaults = true
	if err := s.read(tidy("vllm serve " + text)); err != nil {
		return nil, fmt.Errorf("read the launch command: %w", err)
	}
	for _, call := range s.calls {
		if engine, args := serverAt(call.words); engine != "" {
			return ImportedArgs(args), nil
		}
	}
	return nil, nil
}

// ImportedArgs is ImportedFlags for flags that are already split into words.
func ImportedArgs(args []string) map[string]string {
	set := newFlagSet(VLLM)
	set.known = releases{firstRelease()}
	command := set.parse(args, nil)
	command.redact()
	return command.Flags
}

// Respell returns stored flags under the names that they would get today.
func Respell(engine string, stored map[string]string) map[string]string {
	// Dynamo's commands were once unknown, and `python -m` was taken for a flag.
	if worker := servers[stored["m"]]; worker != "" {
		engine, stored = worker, maps.Clone(stored)
		delete(stored, "m")
	}
	if engine != VLLM {
		return stored
	}
	flags := map[string]string{}
	for name, value := range stored {
		name, value = respell(name, value)
		flags[name] = value
	}
	return flags
}

func respell(name, value string) (string, string) {
	flag, known := vllmFlags().exactly("--" + name)
	if !known {
		flag, known = vllmFlags().exactly("-" + name)
	}
	if !known {
		return name, value
	}
	if flag.kind != kindSwitch {
		return flag.name, canonicalValue(VLLM, flag.name, value)
	}
	if on, err := strconv.ParseBool(value); err == nil {
		return flag.name, strconv.FormatBool(on != flag.opposite)
	}
	if strings.Contains(value, "/") { // while it was unknown, it took the model for its value
		return flag.name, "true"
	}
	return name, value
}
