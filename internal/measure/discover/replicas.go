package discover

import (
	"context"
	"fmt"
	"slices"

	"perfdb/internal/measure/endpoint"
	"perfdb/schema"
)

const originReplicas = "sum over the URLs"

// findReplicas describes servers that take requests in turn. The setup is the
// first one's, but with the GPUs of all, since the throughput is that of all.
func findReplicas(ctx context.Context, clients []*endpoint.Client, servedModel string, stated Stated, host machine) Found {
	total := from(OriginUser, schema.Setup{GPUCount: positive(int64(stated.GPUs))})
	stated.GPUs = 0
	var replicas []Found
	var urls []string
	for _, client := range clients {
		if !slices.Contains(urls, client.String()) {
			replicas, urls = append(replicas, find(ctx, client, servedModel, stated, host)), append(urls, client.String())
		}
	}
	first, all := replicas[0].Setup, replicas[0]
	all.Warnings = slices.DeleteFunc(all.Warnings, func(warning string) bool { return warning == Missing(first) })
	for i, replica := range replicas {
		if replica.Setup.SetupID != first.SetupID {
			all.Warnings = append(all.Warnings, fmt.Sprintf("%s shows another setup than %s, whose setup is recorded", urls[i], urls[0]))
		}
	}
	all.Setup = merge(total, from(originReplicas, schema.Setup{GPUCount: sumOfGPUs(replicas)}),
		forget(first, func(column, _ string) bool { return column == "gpu_count" }))
	all.Setup.Identify()
	if hint := Missing(all.Setup); hint != "" {
		all.Warnings = append(all.Warnings, hint)
	}
	return all
}

func sumOfGPUs(replicas []Found) *int {
	sum := 0
	for _, replica := range replicas {
		if replica.Setup.GPUCount == nil {
			return nil
		}
		sum += *replica.Setup.GPUCount
	}
	return &sum
}
