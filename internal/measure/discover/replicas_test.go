package discover

import (
	"net/http/httptest"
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
