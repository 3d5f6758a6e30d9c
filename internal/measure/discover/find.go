package discover

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"perfdb/internal/measure/endpoint"
	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

// Found is a setup as far as it could be learnt.
type Found struct {
	Setup    schema.Setup // with its ids
	LaunchID string       // "" where the server's start is unknown; see Launch
	Warnings []string     // disagreements between sources, and a hint about missing tags
}

// Launch returns the launch id of a run with this URL and name. Where the
// server's start is unknown, runs with one URL, name and setup are one launch.
func (f Found) Launch(url, name string) string {
	return cmp.Or(f.LaunchID, schema.HashID(url, name, f.Setup.SetupID))
}

// Find learns the setup behind a run's URLs. Every source is optional, so it
// cannot fail; stated should have passed Validate.
func Find(ctx context.Context, clients []*endpoint.Client, servedModel string, stated Stated) Found {
	if len(clients) > 1 {
		return findReplicas(ctx, clients, servedModel, stated, thisMachine{})
	}
	return find(ctx, clients[0], servedModel, stated, thisMachine{})
}

func find(ctx context.Context, client *endpoint.Client, servedModel string, stated Stated, host machine) Found {
	var found Found
	given, err := stated.launch()
	if err != nil {
		found.Warnings = append(found.Warnings, err.Error())
	}
	said := askServer(ctx, client, servedModel)
	local := inspectLocal(ctx, host, client.URL(""), said)
	seen := observedLaunch(local.command, stated.StartCmd)
	if seen == nil && given == nil && said.TP == nil {
		said.addFingerprint(ctx, client)
	}
	if given == nil { // otherwise the user has made up for what the process hides
		found.Warnings = append(found.Warnings, local.warnings...)
	}
	found.Warnings = append(found.Warnings, flagConflicts(given, local.command, said)...)

	observed := merge(said.Setup, local.checkpoint, seen.explicit())
	if given != nil && said.Engine != launch.Sim {
		given.inherit(seen)
	}
	// What answers is the engine, whatever command the user has for its workers.
	typed := merge(stated.columns(), forget(said.Setup, isNotIdentity), given.explicit())
	recorded := cmp.Or(given, seen)
	observed = forget(observed, func(column, _ string) bool { return column == "flags" && given != nil })
	setup := merge(typed, observed, recorded.implied())

	hardware, warnings := local.hardware(ctx, host, setup)
	found.Setup = derive(merge(typed, observed, hardware, setup))
	found.Warnings = slices.Concat(found.Warnings, warnings,
		conflicts(typed, merge(observed, hardware, from(originSizes, schema.Setup{GPUCount: gpusInUse(found.Setup)}))))
	if said.adapter != "" {
		found.Setup.Model += "+" + said.adapter
		found.Setup.Identify()
	}
	if hint := Missing(found.Setup); hint != "" {
		found.Warnings = append(found.Warnings, hint)
	}
	found.LaunchID = cmp.Or(strings.TrimSpace(stated.LaunchID), launchID(said, local, given))
	return found
}

func isNotIdentity(column, _ string) bool {
	return column != "engine" && column != "served_model"
}

// observedLaunch prefers the server's process to the command that started it,
// which may be a script, but takes the image from that command.
func observedLaunch(process *launched, startCmd string) *launched {
	command, err := launch.Parse(startCmd)
	switch {
	case err != nil:
		return process
	case process == nil:
		return &launched{Command: command, origin: OriginLaunch}
	}
	both := *process
	both.inherit(&launched{Command: command, origin: OriginLaunch})
	return &both
}

// launchID prefers /metrics, which gives one id from any client machine.
func launchID(said serverFacts, local localServer, given *launched) string {
	switch {
	case said.started > 0:
		return schema.HashID("metrics", said.started, said.Model)
	case local.life != "":
		return schema.HashID("process", local.life)
	case given != nil && given.started != "":
		return schema.HashID("container", given.started, given.Text)
	}
	return ""
}

// flagConflicts says where the launch that the user gave is not the one that is
// running, as when it was pasted from an earlier experiment.
func flagConflicts(given, process *launched, said serverFacts) []string {
	if given == nil || said.Engine == launch.Sim {
		return nil
	}
	if given.Engine != "" && said.Engine != "" && said.Engine != dynamo && given.Engine != said.Engine {
		return []string{fmt.Sprintf("the launch that you gave is recorded, but it starts %s and the server is %s", given.Engine, said.Engine)}
	}
	var differences []string
	mine := (&schema.Setup{Flags: given.Flags}).SpeedFlags()
	running := said.flags
	whole := process != nil && process.whole() && given.whole()
	if process != nil {
		running = (&schema.Setup{Flags: process.Flags}).SpeedFlags()
	}
	for _, name := range slices.Sorted(maps.Keys(overlay(mine, running))) {
		a, b := mine[name], running[name]
		if a == b || a == "auto" || a != literal(a) || !whole && (a == "" || b == "") {
			continue
		}
		differences = append(differences, fmt.Sprintf("--%s is %s there and %s on the server", name, cmp.Or(a, "unset"), cmp.Or(b, "unset")))
	}
	if len(differences) == 0 {
		return nil
	}
	return []string{"the launch that you gave is recorded, but " + strings.Join(differences, "; ")}
}
