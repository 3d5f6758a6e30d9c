package setup

import (
	"cmp"
	"slices"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/gpu"
	"perfdb/schema"
)

// The first release counted one whole server, whatever stood behind the URL, and took a
// model's variable for its name. Both choose a run's series, so this file corrects them.

// Recount is the step of Unify that corrects each run that was read in part by the
// next of its name that was read in full. The runs are oldest first.
func Recount(runs [][]schema.Result) {
	later := map[string][]*schema.Setup{} // by name; the last ran soonest
	for at, rows := range slices.Backward(runs) {
		name, stored := rows[0].Name, &rows[0].Setup
		if !readInPart(stored) {
			others := slices.DeleteFunc(later[name], func(s *schema.Setup) bool { return s.ConfigID == stored.ConfigID })
			later[name] = append(others, stored)
		} else if next := nextLaunch(stored, later[name]); next != nil {
			runs[at] = Restate(rows, Recounted(*stored, *next))
		}
	}
}

// nextLaunch returns the soonest of the later setups with the same command. Failing that, it
// returns the soonest of the same server, since a flag may change on the night of the upgrade.
func nextLaunch(old *schema.Setup, later []*schema.Setup) *schema.Setup {
	var soonest *schema.Setup
	for _, next := range slices.Backward(later) {
		if !sameServer(old, next) {
			continue
		}
		if next.LaunchCmd == old.LaunchCmd {
			return next
		}
		soonest = cmp.Or(soonest, next)
	}
	return soonest
}

// sameServer reports whether two launches were learnt of in one way, and agree in engine, model, GPU and sizes.
func sameServer(old, next *schema.Setup) bool {
	sameText := func(a, b string) bool { return a == "" || b == "" || a == b }
	sameSize := func(column string, a, b *int) bool {
		return a == nil || size(a) == size(b) || wasAssumed(column, old, next)
	}
	return old.LaunchCmd != "" && old.Origins["launch_cmd"] == next.Origins["launch_cmd"] &&
		sameSize("tp", old.TP, next.TP) && sameSize("dp", old.DP, next.DP) && sameSize("pp", old.PP, next.PP) &&
		sameText(old.Engine, next.Engine) && sameText(gpu.Key(old.GPU), gpu.Key(next.GPU)) &&
		(sameText(old.Model, next.Model) || launch.Unresolved(old.Model))
}

// wasAssumed reports whether a size was taken at its default, where the same command's server now tells it.
func wasAssumed(column string, old, next *schema.Setup) bool {
	return old.Origins[column] == originDefault && next.Origins[column] == OriginFingerprint &&
		old.LaunchCmd == next.LaunchCmd
}

// Recounted returns old with the GPU count and the model of next, where the first
// release could have misread them and next is the same server, read in full.
func Recounted(old, next schema.Setup) schema.Setup {
	if !readInPart(&old) || readInPart(&next) || !sameServer(&old, &next) {
		return old
	}
	sized := old
	if old.TP != nil && old.DP != nil && old.PP != nil { // they differ from next's only where they were assumed
		sized.TP, sized.DP, sized.PP = next.TP, next.DP, next.PP
	}
	wrongCount, wrongModel := miscounted(&sized, &next), launch.Unresolved(old.Model)
	if !wrongCount && !wrongModel {
		return old
	}
	old.Origins = overlay(old.Origins, nil)
	if wrongCount {
		old.TP, old.DP, old.PP = sized.TP, sized.DP, sized.PP
		old.GPUCount = next.GPUCount
		old.Origins["gpu_count"] = next.Origins["gpu_count"]
	}
	if wrongModel {
		old.Model = next.Model
		old.Origins["model"] = next.Origins["model"]
	}
	old.Identify()
	return old
}

// miscounted reports whether today's way of counting explains why two counts differ.
// A count that the user gave, on either side, is never explained away.
func miscounted(old, next *schema.Setup) bool {
	if old.GPUCount == nil || next.GPUCount == nil || *old.GPUCount == *next.GPUCount {
		return false
	}
	was, is := old.Origins["gpu_count"], next.Origins["gpu_count"]
	if was == originReplicas && is == originReplicas {
		return *old.GPUCount*ownRanks(*old) == *next.GPUCount*size(old.DP)
	}
	if was != originSizes {
		return false
	}
	switch is {
	case originFleet, originReserved:
		return true
	case originRanks:
		return ownRanks(*old) < size(old.DP) || old.LaunchCmd == next.LaunchCmd
	case originSizes:
		return size(GPUsInUse(*old)) == *next.GPUCount
	}
	return false
}

// Restate returns a run's rows under a setup that corrects their model or GPU count.
// They are copied if it does, and their throughput per GPU follows.
func Restate(rows []schema.Result, corrected schema.Setup) []schema.Result {
	if rows[0].Model == corrected.Model && size(rows[0].GPUCount) == size(corrected.GPUCount) {
		return rows
	}
	rows = slices.Clone(rows)
	for i := range rows {
		row := &rows[i]
		if row.OutputTokSPerGPU != nil && size(row.GPUCount) > 0 && size(corrected.GPUCount) > 0 {
			total := *row.OutputTokSPerGPU * float64(*row.GPUCount)
			row.OutputTokSPerGPU = new(*cmp.Or(row.OutputTokS, &total) / float64(*corrected.GPUCount))
		}
		row.Setup = corrected
	}
	return rows
}

// withValuesOf replaces each variable that the first release stored as a value by what known has, or drops it.
func withValuesOf(known, stored map[string]string) map[string]string {
	resolved := overlay(stored, nil)
	for name, value := range stored {
		if !launch.Unresolved(value) {
			continue
		}
		delete(resolved, name)
		if actual, found := known[name]; found {
			resolved[name] = actual
		}
	}
	return resolved
}
