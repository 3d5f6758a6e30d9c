package discover

import (
	"slices"
	"strings"

	"perfdb/internal/text/lazy"
)

// The lines of `nvidia-smi -L`, the only listing that has MIG slices.
var (
	gpuLine   = lazy.MustCompile(`^GPU \d+: .*\(UUID: (\S+)\)`)
	sliceLine = lazy.MustCompile(`^\s+MIG (\S+)\s+Device\s+\d+: \(UUID: (\S+)\)`)
)

// addSlices gives each GPU its MIG slices, named as CUDA names them. A slice has
// no power limit of its own, and the listing gives its memory only as a round name.
func addSlices(gpus []gpu, listing string) {
	parent := -1
	for line := range strings.Lines(listing) {
		if match := gpuLine.FindStringSubmatch(line); match != nil {
			parent = slices.IndexFunc(gpus, func(g gpu) bool { return g.uuid == match[1] })
		}
		if match := sliceLine.FindStringSubmatch(line); match != nil && parent >= 0 {
			whole := &gpus[parent]
			slice := gpu{uuid: match[2], name: whole.name + " MIG " + match[1], driver: whole.driver}
			whole.slices = append(whole.slices, slice)
		}
	}
}

// usable replaces each GPU that is cut into slices by its first, which is the one that CUDA takes.
func usable(gpus []gpu) []gpu {
	gpus = slices.Clone(gpus)
	for i, g := range gpus {
		if len(g.slices) > 0 {
			gpus[i] = g.slices[0]
		}
	}
	return gpus
}
