package setup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/few"
	"perfdb/schema"
)

// literal drops a value that still holds a variable or a placeholder.
func literal(value string) string {
	if launch.Unresolved(value) || strings.HasSuffix(value, ">") || strings.HasSuffix(value, "}") {
		return ""
	}
	return value
}

// isWritten reports whether the command is text that a person wrote. In a process's own, $ is only a character.
func (c *Command) isWritten() bool {
	return c.Origin == originLaunch || c.Origin == originSetupFrom
}

// known returns a copy of the command's flags or variables, without those whose value is unknown.
func (c *Command) known(pairs map[string]string) map[string]string {
	kept := overlay(pairs, nil)
	maps.DeleteFunc(kept, func(_, value string) bool { return c.isWritten() && launch.Unresolved(value) })
	return kept
}

// resolveFrom takes what the command leaves unknown from another account of the same launch.
func (c *Command) resolveFrom(other *Command) {
	if launch.Unresolved(c.Model) && literal(other.Model) != "" {
		c.Model = other.Model
	}
	resolve := func(mine, theirs map[string]string) {
		for name, value := range mine {
			if known, found := theirs[name]; found && launch.Unresolved(value) {
				mine[name] = known
			}
		}
	}
	resolve(c.Flags, other.Flags)
	resolve(c.Env, other.Env)
}

// doubts says which settings that affect speed the command leaves unknown, or to a default.
func (c *Command) doubts() []string {
	if c == nil {
		return nil
	}
	doubts := slices.Clone(c.Doubts)
	if !c.isWritten() {
		return doubts
	}
	if unknown := c.unknown(); len(unknown) > 0 {
		doubts = append(doubts, fmt.Sprintf("not recorded, since the launch leaves a variable unresolved: %s; "+
			"give the values, or the ConfigMap that has them", few.Of(unknown, 6)))
	}
	if file := c.ConfigFile(); file != "" {
		doubts = append(doubts, fmt.Sprintf("the flags in %s are not recorded, since the launch only names it; "+
			"give them in the command, or the ConfigMap that has the file", file))
	}
	names := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(c.Defaults))), func(name string) bool {
		return strings.HasSuffix("_"+name, "_PORT") || strings.HasSuffix("_"+name, "_HOST")
	})
	if len(names) > 0 {
		doubts = append(doubts, fmt.Sprintf("the launch's own default is recorded for %s; "+
			"if the server was started with other values, write them in", few.Of(names, 6)))
	}
	return doubts
}

func (c *Command) unknown() []string {
	var unknown []string
	add := func(what, value string) {
		if launch.Unresolved(value) {
			unknown = append(unknown, fmt.Sprintf("%s (%.60s)", what, value))
		}
	}
	add("the model", c.Model)
	flags := configFlags(c.Flags)
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		add("--"+name, flags[name])
	}
	env := (&schema.Setup{Env: c.Env}).SpeedEnv()
	for _, name := range slices.Sorted(maps.Keys(env)) {
		add(name, env[name])
	}
	if c.Partial && c.Text != "" {
		unknown = append(unknown, "any further flags")
	}
	return unknown
}

var rankFlags = []string{"node-rank", "data-parallel-rank", "data-parallel-start-rank"}

// configFlags returns the flags that affect speed, with those that have a column and
// without those that only tell one replica from the next.
func configFlags(flags map[string]string) map[string]string {
	kept := (&schema.Setup{Flags: flags}).SpeedFlags()
	maps.DeleteFunc(kept, func(name, _ string) bool {
		return strings.HasSuffix(name, "-port") || slices.Contains(rankFlags, name)
	})
	for _, name := range []string{"revision", "kv-cache-dtype", tpFlag, dpFlag, ppFlag} {
		if value, set := flags[name]; set {
			kept[name] = value
		}
	}
	return kept
}
