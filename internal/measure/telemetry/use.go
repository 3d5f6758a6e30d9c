package telemetry

import (
	"fmt"
	"slices"

	"perfdb/internal/text/few"
)

// This file holds the chosen GPUs against what was read of them, since a count or a name may be wrong.

const (
	// Under this use a GPU is idle, and may lower its clock for that reason alone.
	leastBusyPct = 5
	// The driver alone may hold a little less than this.
	leastModelMiB = 1024
)

func (v *values) isIdle() bool { return v.busyPct != unknown && v.busyPct < leastBusyPct }

func (t *track) wasBusy(s span) bool {
	return slices.ContainsFunc(s.inside(t.timed()), func(r reading) bool { return r.busyPct >= leastBusyPct })
}

func (t *track) stoodIdle(s span) bool {
	inside := s.inside(t.timed())
	return len(inside) > 0 && !slices.ContainsFunc(inside, func(r reading) bool { return !r.isIdle() })
}

func (t *track) holdsModel() bool {
	return slices.ContainsFunc(t.readings, func(r reading) bool { return r.usedMiB >= leastModelMiB })
}

// checkUse fails where some of the GPUs cannot be the server's. An idle one that holds
// a model may be a replica that got no request, and it draws power for the server.
func checkUse(gpus []*track, s span, remedy string) error {
	if err := checkAnyWorked(gpus, s, remedy); err != nil {
		return err
	}
	for _, t := range gpus {
		if t.stoodIdle(s) && !t.holdsModel() {
			return idleError(t, s, fmt.Errorf("%s stood idle, and no model was seen in its memory; %s", t, remedy))
		}
	}
	return nil
}

func checkAnyWorked(gpus []*track, s span, remedy string) error {
	if slices.ContainsFunc(gpus, func(t *track) bool { return !t.stoodIdle(s) }) {
		return nil
	}
	return idleError(gpus[0], s, fmt.Errorf("the GPUs stood idle; %s", remedy))
}

// idleError does not go by a reading or two, which may be from before the load.
func idleError(t *track, s span, err error) error {
	if len(s.inside(t.timed())) < fewestRefreshes {
		return errTooFew
	}
	return err
}

// checkPods fails where the name of a pod stands for several, or for a GPU that others use too.
func checkPods(gpus []*track, names []string) error {
	for _, name := range names {
		if namespaces := namespacesOf(gpus, func(p pod) bool { return p.isNamed(name) }); len(namespaces) > 1 {
			return fmt.Errorf("several namespaces have a pod %s (%s); give --gpu-select as NAMESPACE/POD",
				name, few.Of(namespaces, 4))
		}
	}
	isNamed := func(p pod) bool { return slices.ContainsFunc(names, p.isNamed) }
	for _, t := range gpus {
		other := slices.IndexFunc(t.pods, func(p pod) bool { return !isNamed(p) })
		if other >= 0 && slices.ContainsFunc(t.pods, isNamed) {
			return fmt.Errorf("%s also works for pod %s, and power is measured for the whole; "+
				"if that is the server's too, add it to --gpu-select", t, t.pods[other])
		}
	}
	return nil
}

func namespacesOf(gpus []*track, counts func(pod) bool) (namespaces []string) {
	for _, t := range gpus {
		for _, p := range t.pods {
			if counts(p) {
				namespaces = append(namespaces, p.namespace)
			}
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}
