package discover

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"perfdb/schema"
)

// A computingMachine has a server, its worker and a stranger, and the driver's list of where they compute.
type computingMachine struct {
	machine
	apps string
}

func (m computingMachine) nvidiaSMI(context.Context, ...string) (string, error) { return m.apps, nil }

func (computingMachine) processes(context.Context) map[int32]running {
	return map[int32]running{10: {parent: 1}, 11: {parent: 10}, 20: {parent: 1}}
}

func TestLocalGPUsAreNamedOnlyWhereTheyAreCertain(t *testing.T) {
	for name, c := range map[string]struct {
		visible, count int
		sure           bool
		apps           string
		want           []string
		computing      int
	}{
		"the driver knows":   {4, 1, false, "20, GPU-0\n11, GPU-2\n10, GPU-2\n", []string{"GPU-2"}, 1},
		"it uses all it may": {2, 2, true, "7001, GPU-0\n", []string{"GPU-0", "GPU-1"}, 0},
		"it may use more":    {4, 2, true, "", nil, 0},
		"unread variables":   {2, 2, false, "", nil, 0},
		"it spans two nodes": {1, 2, true, "11, GPU-0\n", nil, 1},
	} {
		local := localServer{pid: 10, gpusAreSure: c.sure}
		for i := range c.visible {
			local.gpus = append(local.gpus, gpu{uuid: fmt.Sprint("GPU-", i)})
		}
		found := Found{Setup: schema.Setup{GPUCount: &c.count}, witnesses: []witness{{host: computingMachine{apps: c.apps}, local: local}}}
		if got := found.LocalGPUs(t.Context()); !slices.Equal(got.UUIDs, c.want) || !got.Exist || got.Computing != c.computing {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
