package discover

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// LocalGPUs are the NVIDIA GPUs that a run's servers have on this machine.
type LocalGPUs struct {
	Exist     bool
	UUIDs     []string // only where they are certain, and account for all of the setup's GPUs
	Computing int      // how many the driver sees the servers compute on; 0 unless it sees each server
}

// LocalGPUs asks the driver where the servers' processes compute. Inside a container its
// process ids are another namespace's, and then a server has every GPU that it may use.
func (f Found) LocalGPUs(ctx context.Context) (local LocalGPUs) {
	var uuids []string
	areAllSeen := true
	for _, w := range f.witnesses {
		if len(w.local.gpus) == 0 {
			continue
		}
		local.Exist = true
		own := w.local.computingOn(ctx, w.host)
		if len(own) == 0 {
			areAllSeen = false
			own = w.local.sureGPUs()
		}
		uuids = append(uuids, own...)
	}
	if areAllSeen {
		local.Computing = len(uuids)
	}
	if f.Setup.GPUCount != nil && len(uuids) == *f.Setup.GPUCount {
		slices.Sort(uuids)
		local.UUIDs = slices.Compact(uuids)
	}
	return local
}

func (s *localServer) sureGPUs() (uuids []string) {
	if s.gpusAreSure {
		for _, g := range s.gpus {
			uuids = append(uuids, g.uuid)
		}
	}
	return uuids
}

func (s *localServer) computingOn(ctx context.Context, host machine) (uuids []string) {
	if slices.ContainsFunc(s.gpus, func(g gpu) bool { return strings.HasPrefix(g.uuid, "MIG-") }) {
		return nil // the driver would name a slice's whole card
	}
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
