package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// gpuMetric returns a family's values, in order of GPU.
func (c *client) gpuMetric(name string) (values []float64) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(strings.Join(c.get(GPUMetricsPath).lines, "\n") + "\n"))
	if err != nil {
		c.t.Fatal(err)
	}
	for _, series := range families[name].GetMetric() {
		values = append(values, series.GetGauge().GetValue()+series.GetCounter().GetValue())
	}
	return values
}

func TestEnergyIsTheIntegralOfPower(t *testing.T) {
	for exporter, names := range map[Exporter]struct {
		power, energy, memory string
		perJoule              float64
	}{
		DCGM: {"DCGM_FI_DEV_POWER_USAGE", "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", "DCGM_FI_DEV_FB_USED", 1e3},
		AMD:  {"gpu_power_usage", "gpu_energy_consumed", "gpu_used_vram", 1e6},
	} {
		config := Config{Fixed: &Fixed{TTFT: 2 * time.Second}, GPUs: GPUs{PerEngine: 2, Unused: 1, Exporter: exporter}}
		inBubble(t, config, func(t *testing.T, c *client) {
			start, before := time.Now(), c.gpuMetric(names.energy)
			c.staggered(time.Second, forced(0, 1, 1))
			equal(t, "watts", fmt.Sprint(c.gpuMetric(names.power)), "[400 400 100]")
			equal(t, "memory", fmt.Sprint(c.gpuMetric(names.memory)), "[73728 73728 0]")
			time.Sleep(4 * time.Second)

			after := c.gpuMetric(names.energy)
			equal(t, "joules of a GPU in use", (after[1]-before[1])/names.perJoule, 2*400+3*100)
			equal(t, "joules of the unused one", (after[2]-before[2])/names.perJoule, 5*100)
			equal(t, "true joules", c.Joules(start, time.Now()), 2*1100)
			equal(t, "true joules of a part", c.Joules(start.Add(time.Second), start.Add(3*time.Second)), 2*500)
		})
	}
}

func TestExporterHoldsItsValues(t *testing.T) {
	inBubble(t, Config{Fixed: &Fixed{TTFT: 40 * time.Second}, GPUs: GPUs{Refresh: 30 * time.Second}}, func(t *testing.T, c *client) {
		joules := func() float64 { return c.gpuMetric("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION")[0] / 1000 }
		first := joules()
		c.staggered(29*time.Second, forced(0, 1, 1))
		equal(t, "rise at 29 s", joules()-first, 0)
		time.Sleep(30 * time.Second)
		equal(t, "rise at 59 s", joules()-first, 30*400)
		equal(t, "watts at 59 s", c.gpuMetric("DCGM_FI_DEV_POWER_USAGE")[0], 400)
	})
}

func TestThrottlingSlowsTheEngine(t *testing.T) {
	for _, config := range []Config{{Timing: Timing{Base: 800 * ms}}, {Fixed: &Fixed{TTFT: 800 * ms, PerToken: 800 * ms}}} {
		config.GPUs.Throttle = 0.4
		inBubble(t, config, func(t *testing.T, c *client) {
			wait := c.staggered(0, forced(0, 1, 3))
			var meanClock float64
			for range 200 {
				time.Sleep(10 * ms)
				sample := c.sampleGPUs()[0]
				meanClock += sample.clockMHz / 200
				equal(t, "the mask shows a lower clock", sample.events == thermalEvent, sample.clockMHz < fullClockMHz)
			}
			within(t, "mean clock over the full one", meanClock/fullClockMHz, 0.76, 0.84)
			equal(t, "times", fmt.Sprint(wait()[0].times[:3]), "[1s 2s 3s]")
			equal(t, "nanoseconds throttled", c.gpuMetric("DCGM_FI_DEV_THERMAL_VIOLATION")[0], 0.4*3e9)
		})
	}
}

func TestExporterOnItsOwnPort(t *testing.T) {
	l, err := Listen(AnyPort, Config{GPUs: GPUs{Exporter: DCGMDefault}})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	c := listen(t, Config{})
	if c.url, err = l.ExportGPUs(AnyPort); err != nil {
		t.Fatal(err)
	}
	page := transcript(c.get(""))
	equal(t, "has power", strings.Contains(page, `DCGM_FI_DEV_POWER_USAGE{gpu="0",UUID="GPU-`), true)
	equal(t, "has throttling", strings.Contains(page, "VIOLATION"), false)
}
