package setup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"perfdb/internal/setup/deployment"
	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

// A pool is the replicas of one server.
type pool struct {
	Command
	name, role string
	replicas   int
	isGuess    bool // the description leaves their number open, so one is counted
	autoscaled bool
	reserved   int  // GPUs that each replica reserves; 0 if it does not say
	spansPods  bool // a replica is a group of pods, with all of its data-parallel ranks
}

// A fleet is the servers that a description puts behind one URL.
type fleet struct {
	pools    []pool            // the first makes the tokens, and its command is the setup's
	flags    map[string]string // of the rest, as prefill.max-num-seqs
	isShared bool              // any URL leads to all of it, since one request crosses its servers
}

func newFleet(pools []pool, frontend *Command) fleet {
	f := fleet{pools: pools, flags: map[string]string{}}
	// Dynamo's operator gives a front end its command, so that may not be in the description.
	f.isShared = len(pools) > 1 || frontend != nil || strings.Contains(pools[0].Text, "-m dynamo.")
	if frontend != nil {
		f.addFlags(deployment.Frontend, frontend, nil)
	}
	if len(pools) == 1 {
		return f
	}
	for i, p := range pools {
		f.flags[p.role+".replicas"] = strconv.Itoa(p.replicas)
		if i > 0 {
			f.addFlags(p.role, &p.Command, pools[0].Env)
		}
	}
	return f
}

// addFlags records a command's flags under its role, and its variables where they are not the common ones.
func (f fleet) addFlags(role string, command *Command, common map[string]string) {
	for name, value := range configFlags(command.known(command.Flags)) {
		if name != "config" {
			f.flags[role+"."+name] = value
		}
	}
	for name, value := range (&schema.Setup{Env: command.known(command.Env)}).SpeedEnv() {
		if value != common[name] {
			f.flags[role+"."+name] = value
		}
	}
}

// count adds up the fleet's GPUs. The setup is that of its first pool, and one is the count of one such server.
func (f fleet) count(setup schema.Setup, one gpuCount) gpuCount {
	if OnCPU(setup.Flags, setup.Env) {
		return gpuCount{}
	}
	main := f.pools[0]
	isOne := len(f.pools) == 1 && main.replicas == 1 && !main.isGuess && !main.autoscaled
	if isOne && !main.spansPods && one.gpus > 0 {
		one.notes = append(one.notes, main.mismatch(one.gpus)...)
		return one
	}
	total := gpuCount{origin: originFleet}
	var parts []string
	for i, p := range f.pools {
		if i > 0 {
			setup = Merge(p.explicit(), p.implied())
		}
		used := p.gpusInUse(setup)
		each := cmp.Or(used, p.reserved)
		if each == 0 {
			return gpuCount{}
		}
		total.gpus += each * p.replicas
		total.notes = append(total.notes, p.mismatch(used)...)
		parts = append(parts, p.describe(each))
		if len(f.pools) == 1 && p.replicas == 1 {
			total.origin = originSizes
			if used == 0 || used != size(GPUsInUse(setup)) {
				total.origin = originReserved
			}
		}
	}
	f.explain(&total, parts)
	return total
}

// explain notes what a total is made of, where another could be meant.
func (f fleet) explain(total *gpuCount, parts []string) {
	main := f.pools[0]
	switch {
	case slices.ContainsFunc(f.pools, func(p pool) bool { return p.autoscaled }):
		total.notef("gpu_count is %d, for %s, but an autoscaler sets the number of replicas; "+
			"if another number served, give --gpus", total.gpus, strings.Join(parts, " and "))
	case slices.ContainsFunc(f.pools, func(p pool) bool { return p.isGuess }):
		total.notef("gpu_count is %d, for %s, since the description leaves the number of replicas open; "+
			"if there were more, give --gpus", total.gpus, strings.Join(parts, " and "))
	case f.isShared && total.origin == originFleet:
		total.notef("gpu_count is %d, for %s; if others served, give --gpus", total.gpus, strings.Join(parts, " and "))
	case main.replicas > 1:
		total.notef("gpu_count is %d, for %s; if the load went to only one, as through a port-forward, give --gpus %d",
			total.gpus, parts[0], total.gpus/main.replicas)
	}
}

// gpusInUse counts one replica's by its sizes, or is 0 where they are unknown.
func (p pool) gpusInUse(setup schema.Setup) int {
	setup.Flags = overlay(p.Flags, setup.Flags)
	ranks := ownRanks(setup)
	switch {
	case setup.GPUCount != nil:
		return *setup.GPUCount
	case p.spansPods:
		ranks = size(setup.DP)
	case setup.Flags["data-parallel-multi-port-external-lb"] == "true": // a balancer reaches each port of the pod
		ranks = cmp.Or(size(ParallelSize(setup.Flags["data-parallel-size-local"])), size(setup.DP))
	}
	return gpusOfRanks(setup, ranks)
}

func (p pool) describe(each int) string {
	return fmt.Sprintf("%s of %s",
		english.Plural(p.replicas, strings.TrimSpace(p.role+" replica"), ""), english.Plural(each, "GPU", "GPUs"))
}

func (p pool) mismatch(used int) []string {
	if used == 0 || p.reserved == 0 || used == p.reserved {
		return nil
	}
	return []string{fmt.Sprintf("%s reserves %s and its parallel sizes use %d, which is what is counted; "+
		"--gpus gives another count", cmp.Or(p.name, "the server"), english.Plural(p.reserved, "GPU", "GPUs"), used)}
}

// isReplicaOf disregards what tells one replica from the next: ports, devices and ranks.
func (p pool) isReplicaOf(other pool) bool {
	return p.Image == other.Image && p.Model == other.Model && maps.Equal(configFlags(p.Flags), configFlags(other.Flags))
}

// roleOf goes by the flags that make a server one half of a pair, and else by what the description calls it.
func roleOf(command launch.Command, named string) string {
	flags := command.Flags
	mode := strings.ToLower(cmp.Or(flags["disaggregation-mode"], flags["server-role"]))
	switch {
	case command.Engine == launch.Dynamo || command.IsDisaggregated():
		return deployment.Frontend
	case mode == "prefill" || mode == "context" || flags["is-prefill-worker"] == "true":
		return deployment.Prefill
	case mode == "decode" || mode == "generation":
		return deployment.Decode
	case named == "" && strings.Contains(flags["kv-transfer-config"], `"kv_producer"`):
		return deployment.Prefill
	}
	return named
}
