package watch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"perfdb/internal/measure/endpoint"
	"perfdb/schema"
)

type routes = map[string]string

// An engine answers with made-up pages in the shape of a real one's.
type engine struct {
	*endpoint.Client
	mutex  sync.Mutex
	routes routes
}

func newEngine(t *testing.T, bodies routes, metricsPath string) *engine {
	e := &engine{routes: bodies}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		if body, ok := e.routes[r.URL.Path]; ok {
			fmt.Fprint(w, body)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	var options endpoint.Options
	if metricsPath != "" {
		options.MetricsURL = server.URL + metricsPath
	}
	client, err := endpoint.New(server.URL, options)
	if err != nil {
		t.Fatal(err)
	}
	e.Client = client
	return e
}

func (e *engine) show(page string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.routes["/metrics"] = page
}

const sglangPage = `
sglang:num_running_reqs{dp_rank="0",tp_rank="0",pp_rank="0",priority=""} 5
sglang:num_running_reqs{dp_rank="0",tp_rank="0",pp_rank="0",priority="1"} 2
sglang:num_running_reqs{dp_rank="0",tp_rank="0",pp_rank="0",priority="2"} 3
sglang:num_running_reqs{dp_rank="0",tp_rank="0",pp_rank="1",priority=""} 5
sglang:num_running_reqs{dp_rank="1",tp_rank="0",pp_rank="0",priority=""} 4
sglang:num_queue_reqs{dp_rank="0",priority=""} 2
sglang:num_queue_reqs{dp_rank="0",priority="1"} 2
sglang:token_usage{dp_rank="0"} 0.25
sglang:token_usage{dp_rank="1"} 0.5
sglang:num_retracted_requests_total{dp_rank="0",pp_rank="0"} 3
sglang:num_retracted_requests_total{dp_rank="0",pp_rank="1"} 3
sglang:max_total_num_tokens{dp_rank="0",tp_rank="0"} 1000
sglang:max_total_num_tokens{dp_rank="0",tp_rank="1"} 1000
sglang:max_total_num_tokens{dp_rank="1",tp_rank="0"} 1000
sglang:prompt_tokens_total{priority="1"} 60
sglang:prompt_tokens_total{priority="2"} 40
sglang:generation_tokens_total{is_streaming="true"} 70
sglang:cached_tokens_total{cache_source="device"} 20
sglang:cached_tokens_total{cache_source="host"} 5
`

const trtllmPage = `
trtllm_num_requests_running 6
trtllm_num_requests_waiting 1
trtllm_kv_cache_utilization{dp_rank="0"} 0.75
trtllm_kv_cache_max_blocks{dp_rank="0"} 100
trtllm_kv_cache_max_blocks{dp_rank="1"} 100
trtllm_kv_cache_tokens_per_block{dp_rank="0"} 32
trtllm_kv_cache_tokens_per_block{dp_rank="1"} 32
trtllm_kv_cache_config_info{enable_block_reuse="False"} 1
trtllm_prompt_tokens_total 50
trtllm_generation_tokens_total 9
`

const dynamoPage = `
dynamo_frontend_active_requests{model="m"} 10
dynamo_frontend_inflight_requests{model="m"} 10
dynamo_frontend_queued_requests{model="m"} 3
dynamo_frontend_output_tokens_total{model="m"} 80
dynamo_frontend_model_total_kv_blocks{model="m"} 100
dynamo_frontend_model_kv_cache_block_size{model="m"} 16
`

const dynamoHealth = `{"instances":[{"component":"backend","endpoint":"generate"},{"component":"backend","endpoint":"generate"},
	{"component":"backend","endpoint":"load_metrics"},{"component":"prefill","endpoint":"generate"}]}`

func TestEachEnginesPage(t *testing.T) {
	trtllm := schema.Sample{
		Running: new(6), Waiting: new(1), KVUsage: new(0.75), PromptTokens: new(50), GenerationTokens: new(9), PrefixQueries: new(50),
	}
	dynamo := schema.Sample{Running: new(7), Waiting: new(3), GenerationTokens: new(80)}
	for name, c := range map[string]struct {
		routes      routes
		metricsPath string
		sample      schema.Sample
		cache       Cache
		failure     string
	}{
		"SGLang": {routes: routes{"/metrics": sglangPage}, cache: Cache{Tokens: 2000}, sample: schema.Sample{
			Running: new(9), Waiting: new(2), KVUsage: new(0.5), Preemptions: new(3),
			PromptTokens: new(100), GenerationTokens: new(70), PrefixQueries: new(100), PrefixHits: new(25),
		}},
		"SGLang without metrics": {routes: routes{
			"/v1/models":   `{"data":[{"id":"m","owned_by":"sglang"}]}`,
			"/server_info": `{"max_total_num_tokens":500,"dp_size":2,"disable_radix_cache":true}`,
		}, cache: Cache{Tokens: 1000, PrefixCachingOff: true}, failure: "404"},
		"TensorRT-LLM": {
			routes: routes{"/metrics": `[{"iter":1}]`, "/prometheus/metrics": trtllmPage},
			sample: trtllm, cache: Cache{Tokens: 6400, PrefixCachingOff: true},
		},
		"TensorRT-LLM by its metrics URL": {
			routes: routes{"/prometheus/metrics": trtllmPage}, metricsPath: "/prometheus/metrics",
			sample: trtllm, cache: Cache{Tokens: 6400, PrefixCachingOff: true},
		},
		"TensorRT-LLM before any request": {routes: routes{"/metrics": `[]`, "/prometheus/metrics": "trtllm_model_config_info 1"}},
		"TensorRT-LLM without metrics":    {routes: routes{"/metrics": `[]`}, failure: "return_perf_metrics"},
		"Dynamo":                          {routes: routes{"/metrics": dynamoPage, "/health": dynamoHealth}, sample: dynamo, cache: Cache{Tokens: 3200}},
		"Dynamo under another prefix, with its workers unknown": {
			routes: routes{"/metrics": strings.ReplaceAll(dynamoPage, "dynamo_frontend", "edge")}, sample: dynamo,
		},
		"Dynamo with data-parallel ranks": {routes: routes{"/health": dynamoHealth, "/metrics": dynamoPage + `
			dynamo_frontend_worker_active_decode_blocks{worker_id="1",dp_rank="0",worker_type="decode"} 0
			dynamo_frontend_worker_active_decode_blocks{worker_id="1",dp_rank="1",worker_type="decode"} 0
			dynamo_frontend_worker_active_decode_blocks{worker_id="2",dp_rank="0",worker_type="decode"} 0
			dynamo_frontend_worker_active_decode_blocks{worker_id="3",dp_rank="0",worker_type="prefill"} 0`,
		}, sample: dynamo, cache: Cache{Tokens: 4800}},
	} {
		t.Run(name, func(t *testing.T) {
			server, cache, err := FindServer(t.Context(), []*endpoint.Client{newEngine(t, c.routes, c.metricsPath).Client})
			if (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
				t.Fatalf("got the error %v, want %q", err, c.failure)
			}
			if cache != c.cache || (len(server.pages) == 1) != (err == nil) {
				t.Errorf("the cache is %+v, want %+v; %d pages are sampled", cache, c.cache, len(server.pages))
			}
			got, err := server.read(t.Context())
			if diff := cmp.Diff(c.sample, got.Sample); diff != "" || err != nil {
				t.Errorf("%v, sample (-want +got):\n%s", err, diff)
			}
		})
	}
}

func TestReplicasWithEqualLabelsAddUp(t *testing.T) {
	page := routes{"/metrics": sglangPage}
	clients := []*endpoint.Client{newEngine(t, page, "").Client, newEngine(t, page, "").Client}
	server, cache, _ := FindServer(t.Context(), clients)
	if got, _ := server.read(t.Context()); orZero(got.Running) != 18 || cache.Tokens != 4000 {
		t.Errorf("%d requests run in a cache of %d tokens", orZero(got.Running), cache.Tokens)
	}
}

// explainPages returns the row of a point during which an engine showed these pages in turn.
func explainPages(t *testing.T, pages ...string) schema.Result {
	e := newEngine(t, routes{"/metrics": pages[0]}, "")
	sampler := Sampler{Server: Server{pages: []*endpoint.Client{e.Client}}, Traffic: func() Traffic { return Traffic{} }}
	sampler.Prepare(t.Context())
	for _, page := range pages[1:] {
		e.show(page)
		sampler.read(t.Context())
	}
	sampler.Start(t.Context(), time.Now())
	sampler.Stop(t.Context())
	var row schema.Result
	sampler.Explain(&row)
	return row
}

func TestSGLangsCountersAppearWhenTheyFirstGrow(t *testing.T) {
	const early = "sglang:prompt_tokens_total 100\n"
	const current = early + `sglang:realtime_tokens_total{mode="decode"} 4` + "\n"
	row := explainPages(t, early, "sglang:prompt_tokens_total 300\nsglang:cached_tokens_total 50\n")
	if row.Preemptions != nil || row.PrefixHitRate == nil || *row.PrefixHitRate != 0.25 {
		t.Errorf("from a version that counts no retractions: %+v", row.Evidence)
	}
	if row := explainPages(t, current, current); row.Preemptions == nil || *row.Preemptions != 0 {
		t.Errorf("without retractions: %+v", row.Evidence)
	}
	row = explainPages(t, early, early+"sglang:num_retracted_requests_total 7\n")
	if orZero(row.Preemptions) != 7 || !strings.Contains(fmt.Sprint(row.Warnings), "preempted requests 7 times") {
		t.Errorf("with the first retractions: %+v %q", row.Evidence, row.Warnings)
	}
}

func TestPrefillBehindDynamoIsNoStandingQueue(t *testing.T) {
	if row := explainPages(t, dynamoPage, dynamoPage, dynamoPage, dynamoPage); len(row.Warnings) > 0 {
		t.Errorf("got %q", row.Warnings)
	}
	if row := explainPages(t, trtllmPage, trtllmPage, trtllmPage, trtllmPage); len(row.Warnings) != 1 {
		t.Errorf("an engine's own queue gives %q", row.Warnings)
	}
}
