package discover

import (
	"context"
	"errors"
	"math"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/setup"
	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

const originSMI = "nvidia-smi"

var gpuFields = []string{"uuid", "name", "memory.total", "power.limit", "driver_version"}

type gpu struct {
	uuid, name, driver string
	memoryMiB, powerW  *float64
	slices             []gpu // under MIG
}

// hardware describes the GPUs of a server that is known to be on this machine, and remembers them.
func (s *localServer) hardware(ctx context.Context, host machine, facts schema.Setup) (schema.Setup, []string) {
	if s.command == nil || s.noGPU {
		return schema.Setup{}, nil
	}
	out, err := host.nvidiaSMI(ctx, "--query-gpu="+strings.Join(gpuFields, ","), "--format=csv,noheader,nounits")
	if errors.Is(err, exec.ErrNotFound) {
		return schema.Setup{}, nil
	} else if err != nil {
		return schema.Setup{}, []string{"nvidia-smi failed, so no GPU is recorded: " + err.Error()}
	}
	installed := parseGPUs(out)
	listing, _ := host.nvidiaSMI(ctx, "-L") // without it, a slice that the server names is no GPU
	addSlices(installed, listing)
	used := usable(chosenGPUs(installed, s.command.Command))
	if len(used) == 0 {
		return schema.Setup{}, nil
	}
	s.gpus = used
	s.gpusAreSure = !s.envUnread
	var warnings []string
	if len(gpuNames(installed)) > 1 {
		if s.envUnread {
			return setup.From(originSMI, schema.Setup{Driver: used[0].driver}),
				[]string{"this machine has several kinds of GPU, and it is unknown which the server uses"}
		}
		env := s.command.Env
		if env["CUDA_DEVICE_ORDER"] != "PCI_BUS_ID" && !strings.HasPrefix(env["CUDA_VISIBLE_DEVICES"], "GPU-") {
			s.gpusAreSure = false
			warnings = append(warnings, "this machine has several kinds of GPU, which CUDA may number differently "+
				"from nvidia-smi; "+
				"check the gpu tag, or start the server with CUDA_DEVICE_ORDER=PCI_BUS_ID")
		}
	}
	facts.GPU = used[0].name
	if count := setup.GPUsInUse(facts); count != nil {
		used = used[:min(*count, len(used))]
	}
	return setup.From(originSMI, describeGPUs(used)), warnings
}

func parseGPUs(csv string) []gpu {
	var gpus []gpu
	for line := range strings.Lines(csv) {
		fields := strings.Split(line, ",")
		if len(fields) != len(gpuFields) {
			continue
		}
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		gpus = append(gpus, gpu{
			uuid: fields[0], name: fields[1], driver: fields[4],
			memoryMiB: quantity(fields[2]), powerW: quantity(fields[3]),
		})
	}
	return gpus
}

// quantity is nil for nvidia-smi's [N/A] and [Not Supported].
func quantity(text string) *float64 {
	if number, err := strconv.ParseFloat(text, 64); err == nil && number > 0 {
		return &number
	}
	return nil
}

// chosenGPUs applies the container runtime's choice of devices, then CUDA's, then
// the server's own. Each numbers from 0 what the one before has left.
func chosenGPUs(installed []gpu, command launch.Command) []gpu {
	present := containerGPUs(installed, command.Env["NVIDIA_VISIBLE_DEVICES"])
	visible := present
	if list, set := command.Env["CUDA_VISIBLE_DEVICES"]; set {
		visible = choose(present, list)
	}
	if ids := command.Flags["device-ids"]; ids != "" && command.Flags["distributed-executor-backend"] != "ray" {
		if strings.Contains(ids, "-") { // UUIDs
			return choose(present, ids)
		}
		return choose(visible, ids)
	}
	if first, err := strconv.Atoi(command.Flags["base-gpu-id"]); err == nil && first > 0 {
		return visible[min(first, len(visible)):]
	}
	return visible
}

// containerGPUs allows for a client inside the same container, whose nvidia-smi
// already shows only the chosen ones, under other numbers.
func containerGPUs(installed []gpu, list string) []gpu {
	chosen := choose(installed, list)
	named := strings.Count(list, ",") + 1
	isWhole := len(chosen) == named
	if strings.Contains(list, "MIG-") || isWhole && (named < len(installed) || strings.Contains(list, ":")) {
		return chosen
	}
	return installed
}

// choose stops at the first entry that names no device, as CUDA does.
func choose(gpus []gpu, list string) []gpu {
	var chosen []gpu
	for entry := range strings.SplitSeq(list, ",") {
		device, found := findDevice(gpus, strings.TrimSpace(entry))
		if !found {
			break
		}
		chosen = append(chosen, device)
	}
	return chosen
}

// findDevice takes an index, the beginning of a UUID, or GPU:SLICE.
func findDevice(gpus []gpu, entry string) (gpu, bool) {
	if whole, slice, isSlice := strings.Cut(entry, ":"); isSlice {
		parent, _ := findDevice(gpus, whole)
		return findDevice(parent.slices, slice)
	}
	for i, g := range gpus {
		if entry == strconv.Itoa(i) || strings.Contains(entry, "-") && strings.HasPrefix(g.uuid, entry) {
			return g, true
		}
		if slice, found := findDevice(g.slices, entry); found && strings.HasPrefix(entry, "MIG-") {
			return slice, true
		}
	}
	return gpu{}, false
}

// describeGPUs gives the least memory and power, since the weakest GPU sets the pace.
func describeGPUs(gpus []gpu) schema.Setup {
	facts := schema.Setup{GPU: strings.Join(gpuNames(gpus), " + "), Driver: gpus[0].driver}
	var memoryMiB *float64
	for _, g := range gpus {
		memoryMiB, facts.PowerLimitW = least(memoryMiB, g.memoryMiB), least(facts.PowerLimitW, g.powerW)
	}
	if memoryMiB != nil {
		facts.GPUMemoryGB = new(math.Round(*memoryMiB/1024*10) / 10)
	}
	return facts
}

func gpuNames(gpus []gpu) []string {
	var names []string
	for _, g := range gpus {
		names = append(names, g.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func least(a, b *float64) *float64 {
	if a == nil || b != nil && *b < *a {
		return b
	}
	return a
}
