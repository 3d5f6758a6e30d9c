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
	"perfdb/schema"
)

const originSMI = "nvidia-smi"

var gpuFields = []string{"uuid", "name", "memory.total", "power.limit", "driver_version"}

type gpu struct {
	uuid, name, driver string
	memoryMiB, powerW  *float64
}

// hardware describes the GPUs of a server that is known to be on this machine.
func (s localServer) hardware(ctx context.Context, host machine, facts schema.Setup) (schema.Setup, []string) {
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
	used := visibleGPUs(installed, s.command.Env)
	if len(used) == 0 {
		return schema.Setup{}, nil
	}
	var warnings []string
	if len(gpuNames(installed)) > 1 {
		if s.envUnread {
			return setup.From(originSMI, schema.Setup{Driver: used[0].driver}),
				[]string{"this machine has several kinds of GPU, and it is unknown which the server uses"}
		}
		env := s.command.Env
		if env["CUDA_DEVICE_ORDER"] != "PCI_BUS_ID" && !strings.HasPrefix(env["CUDA_VISIBLE_DEVICES"], "GPU-") {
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

// visibleGPUs applies the container runtime's choice of devices, then CUDA's,
// which numbers what is left from 0.
func visibleGPUs(gpus []gpu, env map[string]string) []gpu {
	// Inside the same container, nvidia-smi already shows only the chosen ones.
	if list := strings.Split(env["NVIDIA_VISIBLE_DEVICES"], ","); len(list) < len(gpus) {
		if chosen := choose(gpus, list); len(chosen) == len(list) {
			gpus = chosen
		}
	}
	if list, set := env["CUDA_VISIBLE_DEVICES"]; set {
		return choose(gpus, strings.Split(list, ","))
	}
	return gpus
}

// choose stops at the first entry that names no GPU, as CUDA does. A MIG slice
// is such an entry: its GPU's name and memory would overstate it.
func choose(gpus []gpu, list []string) []gpu {
	var chosen []gpu
	for _, entry := range list {
		entry = strings.TrimSpace(entry)
		at, err := strconv.Atoi(entry)
		if err != nil {
			at = slices.IndexFunc(gpus, func(g gpu) bool { return entry != "" && strings.HasPrefix(g.uuid, entry) })
		}
		if at < 0 || at >= len(gpus) {
			break
		}
		chosen = append(chosen, gpus[at])
	}
	return chosen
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
