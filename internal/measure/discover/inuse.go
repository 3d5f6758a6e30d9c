package discover

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// LocalGPUs reports whether any server of the run has NVIDIA GPUs on this machine. It returns
// their UUIDs only where those are certain, and account for all of the setup's GPUs.
func (f Found) LocalGPUs(ctx context.Context) (uuids []string, isLocal bool) {
	for _, w := range f.witnesses {
		if len(w.local.gpus) > 0 {
			isLocal = true
			uuids = append(uuids, w.local.gpusInUse(ctx, w.host)...)
		}
	}
	if f.Setup.GPUCount == nil || len(uuids) != *f.Setup.GPUCount {
		return nil, isLocal
	}
	slices.Sort(uuids)
	return slices.Compact(uuids), isLocal
}

// gpusInUse asks the driver where the server's processes compute. Inside a container its
// process ids are another namespace's, and then every GPU that the server may use is returned.
func (s *localServer) gpusInUse(ctx context.Context, host machine) (uuids []string) {
	isSlice := func(g gpu) bool { return strings.HasPrefix(g.uuid, "MIG-") }
	if !slices.ContainsFunc(s.gpus, isSlice) { // the driver would name a slice's whole card
		uuids = s.computingOn(ctx, host)
	}
	if len(uuids) == 0 && s.gpusAreSure {
		for _, g := range s.gpus {
			uuids = append(uuids, g.uuid)
		}
	}
	return uuids
}

func (s *localServer) computingOn(ctx context.Context, host machine) (uuids []string) {
	listing, _ := host.nvidiaSMI(ctx, "--query-compute-apps=pid,gpu_uuid", "--format=csv,noheader") // it is optional
	all := host.processes(ctx)
	for line := range strings.Lines(listing) {
		number, uuid, _ := strings.Cut(strings.TrimSpace(line), ", ")
		pid, err := strconv.ParseInt(number, 10, 32)
		if err == nil && descends(all, int32(pid), s.pid) && !slices.Contains(uuids, uuid) {
			uuids = append(uuids, uuid)
		}
	}
	return uuids
}

func descends(all map[int32]running, pid, ancestor int32) bool {
	for range len(all) { // a table read while processes come and go may hold a cycle
		if pid == ancestor || pid == 0 {
			break
		}
		pid = all[pid].parent
	}
	return pid == ancestor
}
