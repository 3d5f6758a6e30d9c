package discover

import (
	"net/http/httptest"
	"testing"

	"perfdb/internal/measure/endpoint"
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
	stated := Stated{LaunchCmd: "vllm serve org/Big-FP8 -tp 2", GPU: "H100"}

	found := findReplicas(t.Context(), []*endpoint.Client{a, b, a}, "big", stated, host)
	wantColumns(t, found.Setup, pairs{"tp": "2 (launch command)", "gpu_count": "4 (sum over the URLs)", "base_model": "Big"})
	wantWarnings(t, found.Warnings)

	stated.GPUs = 3
	found = findReplicas(t.Context(), []*endpoint.Client{a, c}, "big", stated, host)
	wantColumns(t, found.Setup, pairs{"gpu_count": "3 (user)"})
	wantWarnings(t, found.Warnings, "shows another setup")

	found = findReplicas(t.Context(), []*endpoint.Client{a, b}, "big", Stated{}, host)
	wantColumns(t, found.Setup, pairs{"gpu_count": ""})
	wantWarnings(t, found.Warnings, "--gpus")
}
