package lab

import (
	"context"
	"fmt"
	"strings"

	"perfdb/internal/measure/discover"
	"perfdb/internal/measure/endpoint"
	"perfdb/internal/measure/telemetry"
	"perfdb/internal/plan/spec"
	"perfdb/runner"
	"perfdb/schema"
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
	local := found.LocalGPUs(ctx)
	target := telemetry.Target{
		Selected: m.job.Telemetry.Selected, UUIDs: local.UUIDs, IsLocal: local.Exist, Computing: local.Computing,
	}
	if count := found.Setup.GPUCount; count != nil {
		target.Count = *count
	}
	samplers := telemetry.Samplers(m.exporters, target)
	if len(samplers) == 0 && len(target.Selected) > 0 {
		m.observer.Warn("--gpu-select has nothing to choose from, since the server has no NVIDIA GPU on this machine; " +
			"give --gpu-metrics")
	}
	return samplers
}

// warnOfExporters says at once that the exporters give no figure, so that a long run can be started again.
func (m *measurement) warnOfExporters(row schema.Result) {
	if len(m.exporters) == 0 || m.isFinished() {
		return
	}
	for _, warning := range row.Warnings {
		if strings.HasPrefix(warning, telemetry.NotRecorded) {
			m.observer.Warn(warning)
		}
	}
}
