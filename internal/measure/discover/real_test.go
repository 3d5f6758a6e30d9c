package discover

import (
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"perfdb/internal/measure/endpoint"
	"perfdb/internal/measure/telemetry"
	"perfdb/internal/setup"
	"perfdb/internal/sim"
	"perfdb/runner"
	"perfdb/schema"
)

func TestRealVLLM(t *testing.T) {
	if os.Getenv("PERFDB_VLLM") == "" {
		t.Skip("set PERFDB_VLLM=1 once scripts/cpu-vllm is installed")
	}
	host := newMachine(t, h100) // which a server on the CPU does not use
	address := startVLLM(t, host, "--max_num_seqs=7", "--api-key", "hunter2")
	found := host.find(address, "tiny", setup.Stated{})
	wantColumns(t, found.Setup, pairs{
		"engine": "vllm (/v1/models)", "engine_version": "0.36.0 (/version)", "base_model": "tiny", "quantization": "fp32 (config.json)",
		"kv_cache_dtype": "auto (/metrics)", "tp": "1 (engine default)", "gpu": "", "gpu_count": "",
	})
	wantWarnings(t, found.Warnings)
	if found.Setup.Flags["max-num-seqs"] != "7" || found.Setup.Env["OMP_NUM_THREADS"] != "1" || found.LaunchID == "" {
		t.Errorf("flags, variables or launch are missing from %+v", found)
	}
	t.Logf("%+v", found)

	tunnelled := host.find(host.forwarder("ssh -L", address), "tiny", setup.Stated{})
	wantColumns(t, tunnelled.Setup, nothingLocal)
	if tunnelled.LaunchID != found.LaunchID {
		t.Errorf("the launch is %q through a tunnel and %q without", tunnelled.LaunchID, found.LaunchID)
	}
	if proxied := host.find(host.forwarder("docker-proxy", address), "tiny", setup.Stated{}); proxied.Setup.SetupID != found.Setup.SetupID {
		t.Errorf("through Docker's proxy the setup is %+v", proxied.Setup)
	}
}

func startVLLM(t *testing.T, host *testMachine, flags ...string) string {
	free, err := net.Listen("tcp", sim.AnyPort)
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	command := exec.Command("../../../scripts/cpu-vllm", append([]string{"serve"}, flags...)...)
	command.Env = append(os.Environ(), "THREADS=1", "MODEL=", "PORT="+strconv.Itoa(free.Addr().(*net.TCPAddr).Port))
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL); _ = command.Wait() })
	host.pids[int32(command.Process.Pid)] = true
	client, _ := endpoint.New(free.Addr().String(), endpoint.Options{})
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(time.Second) {
		if _, err := client.Get(t.Context(), "/health"); err == nil {
			return client.String()
		}
	}
	t.Fatal("vLLM did not start; try scripts/cpu-vllm serve by hand")
	return ""
}

// The server is a stand-in; nvidia-smi is the real one.
func TestRealGPU(t *testing.T) {
	listing, err := exec.Command("nvidia-smi", "-L").Output()
	if err != nil {
		t.Skip("this machine has no working nvidia-smi")
	}
	host := newMachine(t, "")
	address := host.server("vllm serve org/Big-FP8", vllmRoutes(1))
	found := host.find(address, "big", setup.Stated{})
	s := found.Setup
	if !strings.HasPrefix(string(listing), "GPU 0: "+s.GPU+" (") || s.Driver == "" || s.GPUCount == nil || *s.GPUCount != 1 {
		t.Errorf("found %+v on a machine with %s", s, listing)
	}
	text, _ := s.MarshalJSON()
	t.Logf("%s", text)
	wantColumns(t, host.find(host.forwarder("ssh -L", address), "big", setup.Stated{}).Setup, nothingLocal)
	sampleRealGPU(t, found)
}

// The stand-in computes nothing, so this is the first GPU's idle draw.
func sampleRealGPU(t *testing.T, found Found) {
	if !found.LocalGPUs(t.Context()).Exist {
		t.Fatal("the server has no local GPU")
	}
	target := telemetry.Target{Count: 1, Selected: []string{"0"}, IsLocal: true}
	sampler := telemetry.Samplers(nil, target)[0].(runner.WindowSampler)
	sampler.Prepare(t.Context())
	start := time.Now()
	sampler.Start(t.Context(), start)
	time.Sleep(15 * time.Second)
	window := runner.Window{From: start.Add(5 * time.Second), To: time.Now()} // the program may be slow to start
	samples := sampler.Stop(t.Context())
	var row schema.Result
	sampler.SetWindow(window)
	sampler.Explain(&row)
	if row.GPUPowerW == nil || row.ThrottledShare == nil || row.GPUTemperatureMaxC == nil || len(samples) < 5 {
		t.Fatalf("got %+v, %d samples and the warnings %q", row.Energy, len(samples), row.Warnings)
	}
	if limit := found.Setup.PowerLimitW; *row.GPUPowerW < 1 || limit != nil && *row.GPUPowerW > *limit {
		t.Errorf("the GPU draws %g W", *row.GPUPowerW)
	}
}
