package setup

import (
	"fmt"

	"perfdb/schema"
)

func isGPUCount(column, _ string) bool { return column == "gpu_count" }

// ranksAsSize takes the ranks on /metrics for dp, unless they are only this port's
// share of it. One rank says nothing, since it may be just that.
func (o Observed) ranksAsSize(commands ...*Command) schema.Setup {
	isShare := size(o.Server.DP) > o.Engines
	for _, command := range commands {
		isShare = isShare || command != nil && balancesByNode(command.Flags)
	}
	if o.Engines < 2 || isShare {
		return schema.Setup{}
	}
	return From("/metrics", schema.Setup{DP: new(o.Engines)})
}

func (o Observed) countGPUs(setup schema.Setup, command *Command) gpuCount {
	isHere := o.Process != nil && o.Process.Origin == OriginProcess && o.Process.Engine != schema.EngineSim
	return countGPUs(setup, command, reach{engines: o.Engines, oneServer: isHere || o.OneOfSeveral})
}

// CombineReplicas describes servers that take requests in turn. The setup is the
// first one's, but with the GPUs of all, since the throughput is that of all.
func CombineReplicas(replicas []schema.Setup, stated Stated) (setup schema.Setup, warnings []string) {
	counted := From(originReplicas, schema.Setup{GPUCount: sumOfGPUs(replicas)})
	var described fleet
	if given, _ := stated.launch(); given != nil { // Combine warns of one that cannot be read
		described = given.fleet
	}
	switch {
	case stated.GPUs > 0:
		counted = From(OriginUser, schema.Setup{GPUCount: new(stated.GPUs)})
	case counted.GPUCount == nil:
	case described.isShared:
		counted = From(originFleet, schema.Setup{GPUCount: replicas[0].GPUCount})
	case len(described.pools) == 1 && described.pools[0].replicas > len(replicas):
		warnings = append(warnings, fmt.Sprintf("gpu_count is %d, for one replica behind each of the %d URLs, though "+
			"%d are described; if the URLs balance over more, give --gpus",
			*counted.GPUCount, len(replicas), described.pools[0].replicas))
	}
	setup = Merge(counted, forget(replicas[0], isGPUCount))
	setup.Identify()
	return setup, warnings
}

func sumOfGPUs(replicas []schema.Setup) *int {
	sum := 0
	for _, replica := range replicas {
		if replica.GPUCount == nil {
			return nil
		}
		sum += *replica.GPUCount
	}
	return &sum
}
