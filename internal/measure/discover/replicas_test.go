package discover

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"perfdb/internal/measure/endpoint"
	"perfdb/internal/setup"
)

func TestReplicasAddUpTheirGPUs(t *testing.T) {
	host := newMachine(t, h100)
	replica := func(routes pairs) *endpoint.Client {
		server := httptest.NewServer(serving(routes))
		t.Cleanup(server.Close)
		client, err := endpoint.New(server.URL, endpoint.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return client
	}
	older := vllmRoutes(3)
	older["/version"] = `{"version":"0.10.2"}`
	a, b, c := replica(vllmRoutes(1)), replica(vllmRoutes(2)), replica(older)
	stated := setup.Stated{LaunchCmd: "vllm serve org/Big-FP8 -tp 2", GPU: "H100"}

	found := search{host, "big", stated}.find(t.Context(), a, b, a)
	wantColumns(t, found.Setup, pairs{"tp": "2 (launch command)", "gpu_count": "4 (sum over the URLs)", "base_model": "Big"})
	wantWarnings(t, found.Warnings)

	stated.GPUs = 3
	found = search{host, "big", stated}.find(t.Context(), a, c)
	wantColumns(t, found.Setup, pairs{"gpu_count": "3 (user)"})
	wantWarnings(t, found.Warnings, "shows another setup")

	found = search{host, "big", setup.Stated{}}.find(t.Context(), a, b)
	wantColumns(t, found.Setup, pairs{"gpu_count": ""})
	wantWarnings(t, found.Warnings, "--gpus")
}

func TestLocalRanksAreOneSetup(t *testing.T) {
	host := newMachine(t, h100)
	rank := func(number string) *endpoint.Client {
		address := host.server("vllm serve org/Big-FP8 -tp 2 -dp 4 --data-parallel-rank "+number, vllmRoutes(1))
		client, err := endpoint.New(address, endpoint.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return client
	}
	found := search{host, "big", setup.Stated{}}.find(t.Context(), rank("0"), rank("1"))
	wantColumns(t, found.Setup, pairs{"dp": "4 (process)", "gpu_count": "4 (sum over the URLs)"})
	wantWarnings(t, found.Warnings)
}

func TestLocalOptionsFileOfTensorRTLLM(t *testing.T) {
	file := filepath.Join(t.TempDir(), "options.yaml")
	if err := os.WriteFile(file, []byte("tensor_parallel_size: 2\nmax_batch_size: 7\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	host := newMachine(t, h100)
	routes := pairs{"/v1/models": `{"data":[{"id":"m","owned_by":"tensorrt_llm"}]}`}
	found := host.find(host.server("trtllm-serve m --extra_llm_api_options "+file, routes), "m", setup.Stated{})
	wantColumns(t, found.Setup, pairs{
		"gpu_count": "2 (tp × dp × pp)", "flags": "map[max-batch-size:7 tensor-parallel-size:2] (process)",
	})
}
