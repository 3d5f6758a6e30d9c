package setup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

// Observed is what a running server shows of itself. A zero field says nothing.
type Observed struct {
	Server  schema.Setup      // what the endpoint says, with origins
	Flags   map[string]string // settings that it reports, by the flag that would set them
	Adapter string            // the LoRA adapter that requests name
	Started float64           // Unix seconds, from /metrics
	Engines int               // the data-parallel ranks that /metrics shows
	Seed    string            // one that SGLang draws at each start
	// Settings are more Flags, which tell servers apart but cannot be held against a
	// command: the server may have worked them out or adjusted them.
	Settings    map[string]string
	Reported    *Command // the command that the endpoint gives as its own
	Fingerprint *Fingerprint
	// OneOfSeveral says that the run has other URLs too, so that this is one replica's.
	OneOfSeveral bool

	Process    *Command     // the server's own, where it is on this machine
	Life       string       // the same for as long as the process lives, and never again
	Checkpoint schema.Setup // what the model's files say
	// Hardware describes the GPUs in use, whose number follows from the rest of the setup.
	Hardware func(rest schema.Setup) (schema.Setup, []string)
}

// Combine makes one setup, with its ids, of the user's word and what was
// observed. The user wins, with a warning where the server disagrees.
func Combine(stated Stated, o Observed) (setup schema.Setup, warnings []string) {
	given, err := stated.launch()
	if err != nil {
		warnings = append(warnings, err.Error())
	}
	warnings = append(warnings, o.flagConflicts(given)...)
	seen := o.launch(stated.StartCmd)
	observed := Merge(o.ranksAsSize(given, seen), o.Server, o.Checkpoint, seen.explicit())
	if given != nil {
		observed = forget(observed, func(column, _ string) bool { return column == "flags" })
		if o.Server.Engine != launch.Sim {
			given.inherit(seen)
		}
	}
	// What answers is the engine, whatever command the user has for its workers.
	identity := forget(o.Server, func(column, _ string) bool { return column != "engine" && column != "served_model" })
	typed := Merge(stated.columns(), identity, given.explicit())
	setup = Merge(typed, observed, cmp.Or(given, seen).implied())
	setup = Merge(setup, o.reportedFlags(cmp.Or(given, seen)))
	if o.Hardware != nil {
		hardware, doubts := o.Hardware(setup)
		observed = Merge(observed, hardware)
		warnings = append(warnings, doubts...)
	}
	warnings = append(warnings, cmp.Or(given, seen).doubts()...)
	count := o.countGPUs(Merge(forget(typed, isGPUCount), observed, forget(setup, isGPUCount)), cmp.Or(given, seen))
	setup = identify(Merge(From(OriginUser, schema.Setup{GPUCount: typed.GPUCount}), count.column(), typed, observed, setup))
	observed = forget(observed, isGPUCount)
	if len(count.notes) == 0 { // else the user's count settles what was open, and contradicts nothing
		observed = Merge(observed, count.column())
	} else if typed.GPUCount == nil && !o.OneOfSeveral {
		warnings = append(warnings, count.notes...)
	}
	if o.Adapter != "" {
		setup.Model += "+" + o.Adapter
		setup.Identify()
	}
	observed = forget(observed, func(column, origin string) bool { // FingerprintConflict has these
		return origin == OriginFingerprint && slices.Contains([]string{"tp", "dp", "pp"}, column)
	})
	return setup, append(warnings, conflicts(typed, observed)...)
}

// launch prefers the server's process to the command that started it, which may
// be a script, but takes the image from that command.
func (o Observed) launch(startCmd string) *Command {
	own := o.ownCommand()
	if own != nil && own == o.Reported && own.ConfigFile() != "" { // the settings stand for the file
		completed := *own
		completed.Flags = overlay(o.Settings, own.Flags)
		own = &completed
	}
	command, err := launch.Parse(startCmd)
	if err != nil {
		return own
	}
	started := &Command{Command: command, Origin: originLaunch}
	if own == nil {
		return started
	}
	both := *own
	both.inherit(started)
	return &both
}

func (o Observed) ownCommand() *Command {
	return cmp.Or(o.Process, o.Reported)
}

// flagConflicts says where the launch that the user gave is not the one that is
// running, as when it was pasted from an earlier experiment.
func (o Observed) flagConflicts(given *Command) []string {
	const recorded = "the launch that you gave is recorded, but "
	engine := o.Server.Engine
	if given == nil || engine == launch.Sim {
		return nil
	}
	if given.Engine != "" && engine != "" && engine != launch.Dynamo && given.Engine != engine {
		return []string{fmt.Sprintf(recorded+"it starts %s and the server is %s", given.Engine, engine)}
	}
	mine := (&schema.Setup{Flags: given.Flags}).SpeedFlags()
	running := o.Flags
	own := o.ownCommand()
	if own != nil {
		running = (&schema.Setup{Flags: own.Flags}).SpeedFlags()
	}
	whole := own != nil && own.whole() && given.whole()
	var differences []string
	for _, name := range slices.Sorted(maps.Keys(overlay(mine, running))) {
		a, b := mine[name], running[name]
		if a == b || a == "auto" || a != literal(a) || !whole && (a == "" || b == "") {
			continue
		}
		differences = append(differences,
			fmt.Sprintf("--%s is %s there and %s on the server", name, cmp.Or(a, "unset"), cmp.Or(b, "unset")))
	}
	if len(differences) == 0 {
		return nil
	}
	return []string{recorded + strings.Join(differences, "; ")}
}
