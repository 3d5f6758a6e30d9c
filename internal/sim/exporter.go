package sim

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"
)

// GPUMetricsPath is where a Server shows what its node's GPU exporter would.
const GPUMetricsPath = "/gpu/metrics"

// An Exporter is a program that publishes the state of GPUs.
type Exporter string

// The exporters that the server imitates.
const (
	DCGM        Exporter = "dcgm"         // NVIDIA's, with the fields for throttling switched on
	DCGMDefault Exporter = "dcgm-default" // NVIDIA's as it comes, which does not show throttling
	AMD         Exporter = "amd"
)

// ExporterNames lists the exporters, as --gpu-exporter takes them.
func ExporterNames() []string { return []string{string(DCGM), string(DCGMDefault), string(AMD)} }

const (
	gpuName      = "Simulated GPU"
	gpuMemoryMiB = 81920
	fullClockMHz = 1980
	restClockMHz = 345

	// Counters run from when the driver was loaded, well before the server started.
	driverHeadStart = time.Hour

	idleEvent    = 0x1
	thermalEvent = 0x20
)

// A gpuSample is what an exporter knows of one GPU.
type gpuSample struct {
	index                int
	watts, joules        float64
	clockMHz, celsius    float64
	utilization, usedMiB float64
	events               float64
	uptime, throttled    time.Duration
}

func (s *Server) sampleGPUs() []gpuSample {
	gpus := &s.config.GPUs
	age := time.Since(s.started).Truncate(gpus.Refresh)
	at := s.started.Add(age)
	unused := gpuSample{
		watts: gpus.IdleWatts, joules: gpus.IdleWatts * (driverHeadStart + age).Seconds(),
		clockMHz: restClockMHz, celsius: 35, events: idleEvent, uptime: driverHeadStart + age,
	}
	var samples []gpuSample
	add := func(sample gpuSample, count int) {
		for range count {
			sample.index = len(samples)
			samples = append(samples, sample)
		}
	}
	for _, e := range s.engines {
		add(unused.inUse(gpus, e.meter.read(at)), gpus.PerEngine)
	}
	add(unused, gpus.Unused)
	return samples
}

// inUse returns the sample that an unused GPU would give with an engine on it.
func (g gpuSample) inUse(gpus *GPUs, r reading) gpuSample {
	g.watts = r.watts
	g.joules = gpus.IdleWatts*driverHeadStart.Seconds() + r.joules
	g.throttled = time.Duration(gpus.Throttle * float64(r.busy))
	g.clockMHz, g.usedMiB = fullClockMHz, 0.9*gpuMemoryMiB
	if r.running == 0 {
		return g
	}
	g.utilization, g.events = 100, 0
	g.celsius += math.Round(35 * r.watts / gpus.BusyWatts)
	// Throttling comes and goes without a period, which a sampler could fall in step with.
	if dice(0).with(int(g.uptime.Milliseconds())).uniform() < gpus.Throttle {
		g.clockMHz, g.celsius, g.events = fullClockMHz/2, 88, thermalEvent
	}
	return g
}

func (s *Server) gpuMetrics(w http.ResponseWriter, _ *http.Request) {
	var page metricsPage
	exporter := s.config.GPUs.Exporter
	for _, sample := range s.sampleGPUs() {
		if exporter == AMD {
			sample.reportAsAMD(&page)
		} else {
			sample.reportAsDCGM(&page, exporter == DCGM)
		}
	}
	page.write(w)
}

func (g gpuSample) uuid() string { return fmt.Sprintf("00000000-0000-4000-8000-%012x", g.index) }

func (g gpuSample) reportAsDCGM(p *metricsPage, withThrottling bool) {
	labels := fmt.Sprintf(`gpu="%d",UUID="GPU-%s",pci_bus_id="%08X:01:00.0",device="nvidia%[1]d",modelName=%[4]q,hostname=%[5]q`,
		g.index, g.uuid(), g.index, gpuName, Owner)
	add := func(name, kind string, value float64) { p.plain("DCGM_FI_DEV_"+name, kind, labels, value) }
	add("SM_CLOCK", "gauge", g.clockMHz)
	add("GPU_TEMP", "gauge", g.celsius)
	add("POWER_USAGE", "gauge", g.watts)
	add("TOTAL_ENERGY_CONSUMPTION", "counter", math.Round(g.joules*1e3))
	add("GPU_UTIL", "gauge", g.utilization)
	add("FB_FREE", "gauge", gpuMemoryMiB-g.usedMiB)
	add("FB_USED", "gauge", g.usedMiB)
	if withThrottling {
		add("CLOCKS_EVENT_REASONS", "gauge", g.events)
		add("POWER_VIOLATION", "counter", 0)
		add("THERMAL_VIOLATION", "counter", float64(g.throttled.Nanoseconds()))
	}
}

func (g gpuSample) reportAsAMD(p *metricsPage) {
	labels := fmt.Sprintf(`card_model=%q,gpu_id="%d",gpu_partition_id="0",gpu_uuid=%q,hostname=%q,serial_number="SIM%[2]d"`,
		gpuName, g.index, g.uuid(), Owner)
	add := func(name string, value float64) { p.plain("gpu_"+name, "gauge", labels, value) }
	add("power_usage", g.watts)
	add("package_power", g.watts)
	add("energy_consumed", math.Round(g.joules*1e6))
	add("junction_temperature", g.celsius)
	add("gfx_activity", g.utilization)
	add("total_vram", gpuMemoryMiB)
	add("used_vram", g.usedMiB)
	// The firmware counts its ticks, and those in which each limit held the clock down.
	add("violation_current_accumulated_counter", float64(g.uptime.Milliseconds()))
	add("violation_ppt_residency_accumulated", 0)
	add("violation_socket_thermal_residency_accumulated", float64(g.throttled.Milliseconds()))
	p.plain("gpu_clock", "gauge", labels+`,clock_index="0",clock_type="system"`, g.clockMHz)
	p.plain("gpu_clock", "gauge", labels+`,clock_index="8",clock_type="memory"`, 1300)
}

// plain adds a series whose value has no exponent.
func (p *metricsPage) plain(name, kind, labels string, value float64) {
	fmt.Fprintf(p.family(name, kind), "%s{%s} %s\n", name, labels, strconv.FormatFloat(value, 'f', -1, 64))
}
