package lab

import (
	"context"
	"fmt"

	"perfdb/internal/measure/discover"
	"perfdb/internal/measure/endpoint"
	"perfdb/internal/measure/telemetry"
	"perfdb/internal/plan/spec"
	"perfdb/runner"
)

// exportersOf gives its clients none of the server's keys and headers.
func exportersOf(wanted spec.Telemetry) ([]*endpoint.Client, error) {
	if wanted.IsOff() {
		return nil, nil
	}
	var exporters []*endpoint.Client
	for _, url := range wanted.URLs {
		client, err := endpoint.New(url, endpoint.Options{})
		if err != nil {
			return nil, fmt.Errorf("--gpu-metrics: %w", err)
		}
		exporters = append(exporters, client)
	}
	return exporters, nil
}

func (m *measurement) gpuSamplers(ctx context.Context, found discover.Found) []runner.Sampler {
	if m.job.Telemetry.IsOff() {
		return nil
	}
	target := telemetry.Target{Selected: m.job.Telemetry.Selected}
	target.UUIDs, target.IsLocal = found.LocalGPUs(ctx)
	if count := found.Setup.GPUCount; count != nil {
		target.Count = *count
	}
	return telemetry.Samplers(m.exporters, target)
}
