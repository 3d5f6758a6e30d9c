package setup

import (
	"cmp"
	"fmt"

	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

const (
	tpFlag = "tensor-parallel-size"
	dpFlag = "data-parallel-size"
	ppFlag = "pipeline-parallel-size"
)

// Origins of a gpu_count that is more, or less, than tp × dp × pp.
const (
	originRanks    = "the ranks behind the URL"
	originFleet    = "sum over the replicas"
	originReserved = "GPU limits"
)

// GPUsInUse multiplies the parallel sizes, with only those data-parallel ranks that
// the server's own port reaches. A lone worker that was only observed may as well
// run on a CPU, so it counts once its GPU is known.
func GPUsInUse(setup schema.Setup) *int {
	if setup.Flags["prefill.replicas"] != "" {
		return positive(int64(listedWorkersGPUs(setup)))
	}
	count := gpusOfRanks(setup, ownRanks(setup))
	origin := setup.Origins["launch_cmd"]
	described := setup.LaunchCmd != "" && origin != OriginProcess && origin != OriginOnlyProcess &&
		origin != OriginReported
	if count == 1 && setup.GPU == "" && !described && size(setup.DP) == 1 {
		return nil
	}
	return positive(int64(count))
}

// gpusOfRanks counts the GPUs of so many data-parallel ranks, or is 0 where a size is unknown.
func gpusOfRanks(setup schema.Setup, ranks int) int {
	if setup.DP == nil || OnCPU(setup.Flags, setup.Env) {
		return 0
	}
	if setup.Flags["enable-dp-attention"] == "true" { // there SGLang's dp divides tp
		ranks = 1
	}
	context := setup.Flags["prefill-context-parallel-size"]
	if setup.Engine == launch.TRTLLM || setup.Engine == launch.Dynamo {
		context = cmp.Or(context, setup.Flags["context-parallel-size"])
	}
	return size(setup.TP) * size(setup.PP) * ranks * sizeOr1(context)
}

// ownRanks is how many data-parallel ranks one port of vLLM serves, or 0 where that is unknown.
func ownRanks(setup schema.Setup) int {
	switch {
	case balancesExternally(setup.Flags):
		return 1
	case balancesByNode(setup.Flags):
		return min(size(ParallelSize(setup.Flags["data-parallel-size-local"])), size(setup.DP))
	}
	return size(setup.DP)
}

func balancesExternally(flags map[string]string) bool {
	return flags["data-parallel-rank"] != "" || flags["data-parallel-external-lb"] == "true" ||
		flags["data-parallel-multi-port-external-lb"] == "true"
}

func balancesByNode(flags map[string]string) bool {
	hasShare := flags["data-parallel-start-rank"] != "" && flags["data-parallel-size-local"] != ""
	return flags["data-parallel-hybrid-lb"] == "true" || hasShare && flags["headless"] != "true"
}

// listedWorkersGPUs counts the workers in the file of `trtllm-serve disaggregated`. It is 0
// where the file gives no sizes, as for workers that were started on their own.
func listedWorkersGPUs(setup schema.Setup) int {
	flags := setup.Flags
	prefill := size(ParallelSize(flags["prefill.replicas"])) * size(ParallelSize(flags["prefill."+tpFlag])) *
		sizeOr1(flags["prefill."+ppFlag]) * sizeOr1(flags["prefill.context-parallel-size"])
	decode := size(ParallelSize(flags["decode.replicas"])) * gpusOfRanks(setup, 1)
	if flags["disaggregated"] != "true" || prefill == 0 || decode == 0 {
		return 0
	}
	return prefill + decode
}

func size(n *int) int {
	if n == nil {
		return 0
	}
	return *n
}

func sizeOr1(text string) int {
	return size(ParallelSize(cmp.Or(text, "1")))
}

// A reach is what a run knows of its URL. An import knows none of it.
type reach struct {
	engines   int  // the data-parallel ranks that its /metrics shows, or 0
	oneServer bool // it is one replica: a process here, or one URL of several
}

// A gpuCount is the GPUs behind a URL.
type gpuCount struct {
	gpus   int // 0 if unknown
	origin string
	notes  []string // where another count could be meant: which was taken, and how to change it
}

func (c gpuCount) column() schema.Setup {
	return From(c.origin, schema.Setup{GPUCount: positive(int64(c.gpus))})
}

func (c *gpuCount) notef(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// countGPUs counts what stands behind a URL whose server has this setup. The command may be nil.
func countGPUs(setup schema.Setup, command *Command, url reach) gpuCount {
	if command == nil {
		command = &Command{}
	}
	// An unknown rank is left out of the setup, but still says how the server balances.
	setup.Flags = overlay(command.Flags, setup.Flags)
	fleet := command.fleet
	one := countServer(setup, command.whole(), url)
	if url.oneServer && !fleet.isShared {
		if one.gpus == 0 && len(fleet.pools) > 0 && !OnCPU(setup.Flags, setup.Env) {
			return gpuCount{gpus: fleet.pools[0].reserved, origin: originReserved}
		}
		return one
	}
	if len(fleet.pools) > 0 {
		return fleet.count(setup, one)
	}
	if setup.Engine == launch.Dynamo && one.gpus > 0 && len(one.notes) == 0 {
		one.notef("gpu_count is %d, for one worker; if Dynamo has more, give --gpus, or its manifest with --setup-from",
			one.gpus)
	}
	return one
}

// countServer counts the ranks that one server's port reaches.
func countServer(setup schema.Setup, knowsAllFlags bool, url reach) gpuCount {
	if setup.GPUCount != nil {
		return gpuCount{gpus: *setup.GPUCount, origin: setup.Origins["gpu_count"]}
	}
	count := gpuCount{gpus: size(GPUsInUse(setup)), origin: originSizes}
	ranks, all := ownRanks(setup), size(setup.DP)
	flagsSayLess := ranks < all
	if url.engines > 0 && url.engines < all && (flagsSayLess || !knowsAllFlags) {
		ranks = url.engines
		count.gpus = gpusOfRanks(setup, ranks)
	}
	if count.gpus == 0 || ranks == all {
		return count
	}
	count.origin = originRanks
	count.notef("gpu_count is %d, since the server's port reaches %d of its %d data-parallel ranks; "+
		"if the load went to all of them through a balancer, give --gpus %d",
		count.gpus, ranks, all, gpusOfRanks(setup, all))
	return count
}
