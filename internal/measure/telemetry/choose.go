package telemetry

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/text/few"
)

// A Target says which GPUs serve a run, as far as that is known.
type Target struct {
	Count    int      // gpu_count; 0 if unknown
	Selected []string // by the user: indexes, HOST:INDEX, UUIDs or their beginnings, and pods
	UUIDs    []string // of the server's process, where they are known for all of Count
	IsLocal  bool     // the server has NVIDIA GPUs on this machine
	// Computing is how many of this machine's GPUs the driver sees the server compute on; 0 if unknown.
	Computing int
}

const selectRemedy = "name those in use with --gpu-select, by index, UUID or pod"

// choose returns the GPUs in use among all that were read.
func (target Target) choose(all []*track, s span) ([]*track, error) {
	switch {
	case len(target.Selected) > 0:
		return target.chooseSelected(all, s)
	case slices.ContainsFunc(target.UUIDs, func(uuid string) bool { return strings.HasPrefix(uuid, "MIG-") }):
		return nil, errPartOfCard
	case len(target.UUIDs) > 0:
		chosen, missing := named(all, target.UUIDs)
		if missing != "" {
			return nil, fmt.Errorf("the server's %s is not among the GPUs that were read; "+
				"point --gpu-metrics at the exporter of its node", missing)
		}
		return chosen, checkUse(chosen, s, "correct --gpus, or "+selectRemedy)
	}
	chosen, err := target.chooseBusy(all, s)
	if err != nil {
		return nil, err
	}
	if namespaces := namespacesOf(chosen, func(pod) bool { return true }); len(namespaces) > 1 {
		return nil, fmt.Errorf("the GPUs that were read work for several namespaces (%s); %s",
			few.Of(namespaces, 4), selectRemedy)
	}
	return chosen, checkUse(chosen, s, "correct --gpus, or point --gpu-metrics at the exporter of each of the server's nodes")
}

func (target Target) chooseSelected(all []*track, s span) ([]*track, error) {
	chosen, missing := named(all, target.Selected)
	if missing != "" {
		return nil, fmt.Errorf("--gpu-select %s names none of the GPUs that were read: %s", missing, list(all))
	}
	if err := checkPods(chosen, target.Selected); err != nil {
		return nil, err
	}
	if target.Count > 0 && len(chosen) != target.Count {
		return nil, fmt.Errorf("--gpu-select names %d GPUs and gpu_count is %d; correct it or --gpus",
			len(chosen), target.Count)
	}
	return chosen, checkUse(chosen, s, "correct --gpu-select")
}

// chooseBusy takes the GPUs that worked during the point, if they are as many as the server uses.
func (target Target) chooseBusy(all []*track, s span) ([]*track, error) {
	busy := slices.DeleteFunc(slices.Clone(all), func(t *track) bool { return !t.wasBusy(s) })
	isUnread := func(t *track) bool { return t.hasPower() && len(s.inside(t.timed())) == 0 }
	switch {
	case target.Count == 0:
		return nil, errors.New("it is unknown how many GPUs the server uses; give --gpus, or " + selectRemedy)
	case len(all) < target.Count:
		return nil, fmt.Errorf("only %d of the server's %d GPUs were read; give --gpu-metrics for each of its nodes",
			len(all), target.Count)
	case len(all) == target.Count:
		return all, nil
	case slices.ContainsFunc(all, isUnread):
		return nil, errTooFew
	case len(busy) == target.Count:
		return busy, nil
	}
	if err := checkAnyWorked(all, s, "point --gpu-metrics at the exporter of the server's node"); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%d of the %d GPUs that were read were busy, and the server uses %d; %s",
		len(busy), len(all), target.Count, selectRemedy)
}

// named returns the GPUs that have one of the names, or the first name that none has.
func named(all []*track, names []string) (chosen []*track, missing string) {
	for _, name := range names {
		if !slices.ContainsFunc(all, func(t *track) bool { return t.isNamed(name) }) {
			return nil, name
		}
	}
	for _, t := range all {
		if slices.ContainsFunc(names, t.isNamed) {
			chosen = append(chosen, t)
		}
	}
	return chosen, ""
}

func (d *device) isNamed(name string) bool {
	const shortestPrefix = 6 // so that no index is the beginning of a UUID
	return name == d.index || name == d.host+":"+d.index ||
		slices.ContainsFunc(d.pods, func(p pod) bool { return p.isNamed(name) }) ||
		len(name) >= shortestPrefix && strings.HasPrefix(strings.ToLower(d.uuid), strings.ToLower(name))
}

func (p pod) isNamed(name string) bool { return name == p.name || name == p.String() }

func list(all []*track) string {
	var names []string
	for _, t := range all {
		parts := []string{t.String()}
		for _, p := range t.pods {
			parts = append(parts, p.String())
		}
		names = append(names, strings.Join(parts, " in pod "))
	}
	return few.Of(names, 4)
}

var errPartOfCard = errors.New("the server uses only a part of a card (a MIG slice, a partition or one die), " +
	"and power is measured for the whole")

// sensorsOf returns those of the chosen GPUs whose power adds up to that of them all.
func sensorsOf(chosen, all []*track) ([]*track, error) {
	var sensors []*track
	isMetered := map[string]bool{}
	for _, t := range chosen {
		if t.hasPower() && (!t.isPart || !isMetered[t.board]) {
			sensors = append(sensors, t)
			isMetered[t.board] = true
		}
	}
	for _, t := range chosen {
		isLeftOut := func(other *track) bool { return other.board == t.board && !slices.Contains(chosen, other) }
		if slices.ContainsFunc(all, isLeftOut) {
			return nil, errPartOfCard
		}
		if !isMetered[t.board] {
			return nil, fmt.Errorf("%s reports neither power nor energy", t)
		}
	}
	return sensors, nil
}
