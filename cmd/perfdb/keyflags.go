package main

import (
	"github.com/spf13/pflag"

	"perfdb/internal/plan/spec"
)

// bindKeys makes a flag of each key, which collects its values as typed.
func bindKeys(flags *pflag.FlagSet, keys []spec.Key, typed spec.Flags) {
	flags.SortFlags = false
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(spec.Canonical(name))
	})
	for _, key := range keys {
		collect := func(text string) error {
			typed[key.Name] = append(typed[key.Name], text)
			return nil
		}
		if key.Kind == spec.Switch {
			flags.BoolFunc(key.Name, key.Usage, collect)
		} else {
			flags.Func(key.Name, key.Usage, collect)
		}
	}
}

var groupHeadings = map[spec.Group]string{
	spec.GroupEndpoint:   "Server flags",
	spec.GroupWorkload:   "Workload flags",
	spec.GroupRun:        "Measuring flags",
	spec.GroupSetup:      "Setup flags",
	spec.GroupExperiment: "Launch and output flags",
}

// headGroups starts a section of the help at the first key of each group.
func headGroups(flags *pflag.FlagSet, keys []spec.Key) {
	for i, key := range keys {
		if i == 0 || key.Group != keys[i-1].Group {
			flags.Lookup(key.Name).Annotations = map[string][]string{headingNote: {groupHeadings[key.Group]}}
		}
	}
}
