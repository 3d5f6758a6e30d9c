package telemetry

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"perfdb/runner"
	"perfdb/schema"
)

// A node gives the page of an exporter at so many seconds.
type node func(at float64) string

func (n node) source(address string) source {
	start := time.Now()
	return &exporter{address: address, scrape: func(context.Context) ([]gpuReport, int, error) {
		page := n(time.Since(start).Seconds())
		gpus, err := readPage([]byte(page), address)
		return gpus, len(page), err
	}}
}

// dcgm returns the series of a GPU with a steady draw. One at 100 W is idle.
func dcgm(at float64, labels string, watts float64, more ...string) (page string) {
	busy := min(watts-100, 100)
	for _, field := range append(more, fmt.Sprint("POWER_USAGE ", watts), fmt.Sprint("GPU_UTIL ", busy),
		fmt.Sprint("TOTAL_ENERGY_CONSUMPTION ", math.Round(watts*(at+60)*1e3))) {
		name, value, _ := strings.Cut(field, " ")
		page += fmt.Sprintf("# TYPE DCGM_FI_DEV_%s gauge\nDCGM_FI_DEV_%[1]s{%s} %s\n", name, labels, value)
	}
	return page
}

func gpu(host string, index int, more string) string {
	return fmt.Sprintf(`gpu="%d",UUID="GPU-%s%[1]d-77",Hostname=%[2]q%s`, index, host, more)
}

func steady(host string, watts ...float64) node {
	return func(at float64) (page string) {
		for i, own := range watts {
			page += dcgm(at, gpu(host, i, fmt.Sprintf(`,pod="pod%d"`, i/2)), own)
		}
		return page
	}
}

func amd(at float64, labels string, watts float64, more ...string) (page string) {
	for _, field := range append(more, fmt.Sprint("power_usage ", watts), fmt.Sprint("package_power ", watts),
		"ubb_power 4000", "gfx_activity 90", fmt.Sprint("energy_consumed ", watts*(at+60)*1e6)) {
		name, value, _ := strings.Cut(field, " ")
		page += fmt.Sprintf("amd_gpu_%s{%s} %s\n", name, labels, value)
	}
	return page
}

func watch(t *testing.T, target Target, nodes ...node) (m measured) {
	synctest.Test(t, func(t *testing.T) {
		var sources []source
		for i, n := range nodes {
			sources = append(sources, n.source(fmt.Sprint("http://node", i)))
		}
		m = measure(t.Context(), samplerOf(target, sources...), time.Now().Add(10*time.Second), 10, runner.Window{})
	})
	return m
}

func wantNear(t *testing.T, what string, got *float64, want, within float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is NULL, want %g", what, want)
	} else if math.Abs(*got-want) > within {
		t.Errorf("%s is %g, want %g", what, *got, want)
	}
}

// want takes the watts, or else a part of the reason why there are none.
func (m measured) want(t *testing.T, watts float64, reason string) {
	t.Helper()
	warnings := strings.Join(m.Warnings, "\n")
	if !strings.Contains(warnings, reason) || reason == "" && warnings != "" {
		t.Errorf("the warnings are %q, want %q", warnings, reason)
	}
	if watts > 0 {
		wantNear(t, "the power", m.GPUPowerW, watts, watts/100)
	} else if m.GPUPowerW != nil || m.JoulesPerOutputToken != nil {
		t.Errorf("got %g W, want no figure", *m.GPUPowerW)
	}
}

func TestOnlyTheGPUsInUseCount(t *testing.T) {
	mixed := steady("node", 500, 400, 100, 300)
	slices := func(at float64) string {
		return dcgm(at, gpu("node", 0, `,GPU_I_ID="1",pod="a"`), 400) + dcgm(at, gpu("node", 0, `,GPU_I_ID="2",pod="b"`), 400)
	}
	repeated := func(at float64) string {
		return dcgm(at, gpu("node", 0, `,pod="a"`), 400) + dcgm(at, gpu("node", 0, `,pod="b"`), 400)
	}
	partitions := func(at float64) (page string) {
		for id, watts := range []float64{600, 0, 500, 0} {
			page += amd(at, fmt.Sprintf(`gpu_id="%d",gpu_partition_id="%d",gpu_compute_partition_type="dpx",serial_number="s%d"`,
				id, id%2, id/2), watts)
		}
		return page
	}
	spareReplica := func(at float64) string {
		return dcgm(at, gpu("n", 0, ""), 500, "FB_USED 70000") + dcgm(at, gpu("n", 1, ""), 100, "FB_USED 70000")
	}
	teams := func(at float64) string {
		return dcgm(at, gpu("n", 0, `,namespace="ours",pod="vllm-0"`), 500) +
			dcgm(at, gpu("n", 1, `,pod_namespace="theirs",pod_name="vllm-0"`), 300)
	}
	for name, c := range map[string]struct {
		target Target
		nodes  []node
		watts  float64
		reason string
	}{
		"by the process":     {Target{Count: 1, UUIDs: []string{"GPU-node3-77"}}, []node{mixed}, 300, ""},
		"on another node":    {Target{Count: 1, UUIDs: []string{"GPU-far0-77"}}, []node{mixed}, 0, "exporter of its node"},
		"by index and UUID":  {Target{Count: 2, Selected: []string{"1", "gpu-node3"}}, []node{mixed}, 700, ""},
		"by pod":             {Target{Selected: []string{"pod0"}}, []node{mixed}, 900, ""},
		"by a wrong name":    {Target{Selected: []string{"pod9"}}, []node{mixed}, 0, "GPU 0 of node in pod pod0"},
		"by too many":        {Target{Count: 1, Selected: []string{"pod0"}}, []node{mixed}, 0, "names 2 GPUs and gpu_count is 1"},
		"the busy ones":      {Target{Count: 3}, []node{mixed}, 1200, ""},
		"with a neighbour":   {Target{Count: 2}, []node{mixed}, 0, "--gpu-select"},
		"an unknown count":   {Target{}, []node{mixed}, 0, "give --gpus"},
		"an idle node":       {Target{Count: 2}, []node{steady("node", 100, 100)}, 0, "stood idle"},
		"two nodes":          {Target{Count: 2}, []node{steady("a", 500), steady("b", 300)}, 800, ""},
		"by host":            {Target{Selected: []string{"b:0"}}, []node{steady("a", 500), steady("b", 300)}, 300, ""},
		"one node twice":     {Target{Count: 2}, []node{steady("a", 500), steady("a", 500)}, 0, "only 1 of the server's 2"},
		"repeated series":    {Target{Count: 1}, []node{repeated}, 400, ""},
		"a MIG slice":        {Target{Count: 1, Selected: []string{"a"}}, []node{slices}, 0, "part of a card"},
		"a local slice":      {Target{Count: 1, UUIDs: []string{"MIG-1"}}, []node{slices}, 0, "part of a card"},
		"all MIG slices":     {Target{Count: 2}, []node{slices}, 400, ""},
		"all partitions":     {Target{Count: 4}, []node{partitions}, 1100, ""},
		"one partition":      {Target{Selected: []string{"0"}}, []node{partitions}, 0, "part of a card"},
		"too high a count":   {Target{Count: 4}, []node{mixed}, 0, "GPU 2 of node stood idle, and no model"},
		"an idle replica":    {Target{Count: 2}, []node{spareReplica}, 600, ""},
		"an idle index":      {Target{Selected: []string{"2"}}, []node{mixed}, 0, "stood idle; correct --gpu-select"},
		"an idle model":      {Target{Selected: []string{"1"}}, []node{spareReplica}, 0, "stood idle; correct --gpu-select"},
		"two teams":          {Target{Count: 2}, []node{teams}, 0, "several namespaces (ours"},
		"two pods of a name": {Target{Selected: []string{"vllm-0"}}, []node{teams}, 0, "NAMESPACE/POD"},
		"by namespace":       {Target{Selected: []string{"theirs/vllm-0"}}, []node{teams}, 300, ""},
		"a shared GPU":       {Target{Selected: []string{"a"}}, []node{repeated}, 0, "also works for pod b"},
		"all who share it":   {Target{Selected: []string{"a", "b"}}, []node{repeated}, 400, ""},
		"another page":       {Target{Count: 1}, []node{func(float64) string { return "<html>\n" }}, 0, "has no GPU"},
	} {
		t.Run(name, func(t *testing.T) {
			m := watch(t, c.target, c.nodes...)
			m.want(t, c.watts, c.reason)
			if c.watts > 0 {
				wantNear(t, "the energy a token", m.JoulesPerOutputToken, c.watts/tokensPerS, 0.01)
				wantNear(t, "a sample's power", m.samples[len(m.samples)-1].GPUPowerW, c.watts, 0)
			}
		})
	}
}

func TestWhatIsNoValueIsSkipped(t *testing.T) {
	page := `DCGM_FI_DEV_POWER_USAGE{gpu="0"} N/A
DCGM_FI_DEV_GPU_TEMP{gpu="0"} 2147483634
DCGM_FI_DEV_GPU_UTIL{gpu="0"} NaN
DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION{gpu="0"} 9223372036854775794
DCGM_FI_DEV_SM_CLOCK{gpu="0",UUID="GP
DCGM_FI_DEV_CLOCK_THROTTLE_REASONS{gpu="0"} 4 1700000000000
DCGM_FI_DEV_SM_CLOCK{gpu="0"} 19`
	gpus, err := readPage([]byte(page), "node")
	want := noValues
	want.throttled, want.capped = 0, 1
	if err != nil || len(gpus) != 1 || gpus[0].values != want {
		t.Errorf("got %+v, %v", gpus, err)
	}
}

func TestThrottlingIsToldFromThePowerCap(t *testing.T) {
	m := watch(t, Target{Count: 2}, func(at float64) string {
		hot := []string{"CLOCKS_EVENT_REASONS 0", "SM_CLOCK 1900", "GPU_TEMP 70"}
		if at > 6 {
			hot = []string{"CLOCKS_EVENT_REASONS 64", "SM_CLOCK 900", "GPU_TEMP 91"}
		}
		return dcgm(at, gpu("n", 0, ""), 700, "CLOCKS_EVENT_REASONS 4", "SM_CLOCK 1700") + dcgm(at, gpu("n", 1, ""), 500, hot...)
	})
	m.want(t, 1200, "GPU 1 of n was throttled")
	wantNear(t, "throttled_share", m.ThrottledShare, 0.4, 0.02)
	wantNear(t, "power_capped_share", m.PowerCappedShare, 1, 0)
	wantNear(t, "the clock", m.GPUClockMHz, 1500, 20)
	wantNear(t, "the temperature", m.GPUTemperatureMaxC, 91, 0)
	if last := m.samples[len(m.samples)-1]; *last.GPUsThrottled != 1 || *last.GPUsPowerCapped != 1 || *last.GPUClockMHz != 900 {
		t.Errorf("the last sample is %+v", last)
	}

	m = watch(t, Target{Count: 1}, func(at float64) string { return dcgm(at, gpu("n", 0, ""), 700, "SM_CLOCK 1200") })
	wantNear(t, "the clock without a mask", m.GPUClockMHz, 1200, 0)
	if m.ThrottledShare != nil || m.PowerCappedShare != nil {
		t.Errorf("without a mask, got %+v", m.Energy)
	}

	m = watch(t, Target{Count: 1}, func(at float64) string {
		return amd(at, `gpu_id="0"`, 700, fmt.Sprint("violation_current_accumulated_counter ", 1000*at),
			fmt.Sprint("violation_ppt_residency_accumulated ", 700*at),
			fmt.Sprint("violation_hbm_thermal_residency_accumulated ", 250*at)) +
			"amd_gpu_clock{gpu_id=\"0\",clock_type=\"system\"} 1100\namd_gpu_clock{gpu_id=\"0\",clock_type=\"memory\"} 1300\n"
	})
	wantNear(t, "AMD's throttled_share", m.ThrottledShare, 0.25, 0.01)
	wantNear(t, "AMD's power_capped_share", m.PowerCappedShare, 0.7, 0.01)
	wantNear(t, "AMD's clock", m.GPUClockMHz, 1100, 0)
}

func TestAFaultyExporterGivesTheTruthOrTheReason(t *testing.T) {
	gone := errors.New("connection refused")
	failing := func(from, to float64) func(float64, *values) error {
		return func(at float64, _ *values) error {
			if at > from && at < to {
				return gone
			}
			return nil
		}
	}
	scaled := func(from, factor float64) func(float64, *values) error {
		return func(at float64, v *values) error {
			if at > from {
				v.joules *= factor
			}
			return nil
		}
	}
	truth := newDraw(30, func(at float64) float64 { return 500 + 20*math.Sin(2*math.Pi*at/10) })
	for name, c := range map[string]struct {
		refreshS float64
		edit     func(float64, *values) error
		method   string
		reason   string
	}{
		"a gap":            {0.1, failing(10, 15), schema.EnergyFromCounter, ""},
		"gone":             {0.1, failing(10, 99), "", "connection refused"},
		"never there":      {0.1, failing(-1, 99), "", "connection refused"},
		"a reset":          {0.1, scaled(10, 0.001), schema.EnergyFromPower, ""},
		"a reset, seldom":  {3, scaled(10, 0.001), "", "counter of GPU 0 fell"},
		"a stuck counter":  {0.1, scaled(-1, 0), schema.EnergyFromPower, ""},
		"a wrong unit":     {0.1, scaled(-1, 15.3), schema.EnergyFromPower, ""},
		"a doubtful count": {0.1, scaled(-1, 1.3), "", "disagrees with its power"},
		"a slow refresh":   {10, nil, "", "every 10 s; start dcgm-exporter with -c 1000, or make the point last 7 min"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fake := fakeExporter{draw: truth, start: time.Now(), refreshS: c.refreshS, phase: 0.3, edit: c.edit}
				m := measure(t.Context(), samplerOf(Target{Count: 1}, fake.source()), fake.start.Add(30*time.Second), 30, runner.Window{})
				m.want(t, map[bool]float64{true: 500}[c.method != ""], c.reason)
				if m.EnergyMethod != c.method {
					t.Errorf("the method is %q, want %q", m.EnergyMethod, c.method)
				}
			})
		})
	}
}

func TestReadingsThatStopAreNamedAndVouchForNothing(t *testing.T) {
	sound := func(at float64, index int) string {
		return dcgm(at, gpu("n", index, ""), 500, "CLOCKS_EVENT_REASONS 0", "SM_CLOCK 1900")
	}
	for _, n := range []node{
		func(at float64) string { return sound(at, 0) + sound(min(at, 3), 1) },
		func(at float64) string { return sound(at, 0) + map[bool]string{true: sound(at, 1)}[at < 3] },
	} {
		m := watch(t, Target{Count: 2}, n)
		m.want(t, 0, "the readings of GPU 1 of n stopped or froze")
		if m.Energy != (schema.Energy{}) {
			t.Errorf("got %+v", m.Energy)
		}
	}
	m := watch(t, Target{Count: 1}, func(at float64) string { return dcgm(min(at, 3), gpu("n", 0, ""), 500, "CLOCKS_EVENT_REASONS 64") })
	m.want(t, 0, "GPU 0 of n was throttled")
}

func TestOnlyAnOlderDCGMExporterMayBeLate(t *testing.T) {
	for page, want := range map[string]bool{
		dcgm(0, `gpu="0",Hostname="n"`, 500): true, dcgm(0, `gpu="0"`, 500): true,
		dcgm(0, `gpu="0",hostname="n"`, 500): false, amd(0, `gpu_id="0"`, 500): false,
	} {
		if gpus, err := readPage([]byte(page), "node"); err != nil || gpus[0].mayBeLate != want {
			t.Errorf("got %+v, %v from\n%s", gpus, err, page)
		}
	}
}

func TestARemedyAsksForWhatThePointLacks(t *testing.T) {
	lasting := func(length time.Duration) span { return span{to: time.Time{}.Add(length)} }
	withoutCounter := []*track{{readings: []reading{{values: noValues}}}}
	for got, want := range map[string]string{
		lengthening(lasting(time.Minute), schema.PhaseServe):   "--duration 2m",
		lengthening(lasting(time.Second), schema.PhasePrefill): "--requests",
		tooSeldom(withoutCounter, 30*time.Second).Error():      "add the energy counter to its fields and make the point last 20 min",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnExporterThatHangsIsWaitedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := samplerOf(Target{Count: 1}, &exporter{address: "http://node", scrape: func(ctx context.Context) ([]gpuReport, int, error) {
			<-ctx.Done()
			return nil, 0, ctx.Err()
		}})
		for _, delay := range []time.Duration{longestWait, 0} {
			m := measure(t.Context(), s, time.Now().Add(3*time.Second), 1, runner.Window{})
			m.want(t, 0, "http://node did not answer in time")
			if m.delay != delay {
				t.Errorf("the point was delayed by %s, want %s", m.delay, delay)
			}
		}
	})
}

func TestAHugePageIsReadSeldom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reads := 0
		s := samplerOf(Target{Count: 1}, &exporter{scrape: func(context.Context) ([]gpuReport, int, error) {
			reads++
			return nil, 12 << 20, errors.New("no GPU")
		}})
		measure(t.Context(), s, time.Now().Add(20*time.Second), 20, runner.Window{})
		if reads > 5 {
			t.Errorf("12 MiB were read %d times in 20 s", reads)
		}
	})
}

func TestWorkOutsideTheTokensLeavesOnlyThePower(t *testing.T) {
	for reason, window := range map[string]runner.Window{
		"other clients": {OthersShare: 0.05}, "requests that failed": {FailedShare: 0.05},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := samplerOf(Target{Count: 1}, steady("node", 500).source("node"))
			m := measure(t.Context(), s, time.Now().Add(10*time.Second), 10, window)
			m.want(t, 500, reason)
			if m.JoulesPerOutputToken != nil {
				t.Errorf("with %s, got %g J a token", reason, *m.JoulesPerOutputToken)
			}
		})
	}
}
