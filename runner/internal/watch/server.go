package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"perfdb/internal/measure/endpoint"
	"perfdb/schema"
)

// A Server is the /metrics pages of a deployment, read as one. The zero value has
// none and records nothing.
type Server struct {
	pages []*endpoint.Client
}

// Cache is what the metrics say of the KV cache.
type Cache struct {
	Tokens           int // over all engines; 0 if unknown
	PrefixCachingOff bool
	// MayBeHigh is set where Tokens adds up several engines' counts of blocks: vLLM
	// 0.10 labels each data-parallel engine with the total.
	MayBeHigh bool
}

// FindServer reads each page once. An error comes with a Server that records nothing.
func FindServer(ctx context.Context, clients []*endpoint.Client) (Server, Cache, error) {
	var server Server
	for _, client := range clients {
		if !slices.ContainsFunc(server.pages, func(c *endpoint.Client) bool { return c.String() == client.String() }) {
			server.pages = append(server.pages, client)
		}
	}
	metrics, err := server.scrape(ctx)
	if err != nil {
		return Server{}, Cache{}, err
	}
	switch cache := toCache(metrics); {
	case toReading(metrics).Sample != (schema.Sample{}):
		return server, cache, nil
	case cache != (Cache{}): // worth reading once, but not sampling
		return Server{}, cache, nil
	}
	return Server{}, Cache{}, errors.New("the page has none of an engine's series")
}

const scrapeTimeout = 5 * time.Second

func (s Server) scrape(ctx context.Context) (endpoint.Metrics, error) {
	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	all := endpoint.Metrics{}
	for _, page := range s.pages {
		metrics, err := page.Metrics(ctx)
		if err != nil {
			return nil, err
		}
		for name, series := range metrics {
			all[name] = append(all[name], series...)
		}
	}
	return all, nil
}

func toCache(metrics endpoint.Metrics) (cache Cache) {
	for _, engine := range metrics["vllm:cache_config_info"] {
		number := func(label string) int {
			value, _ := strconv.ParseInt(engine.Labels[label], 10, 32) // "None" is 0
			return max(int(value), 0)
		}
		if tokens := number("kv_cache_size_tokens"); tokens > 0 {
			cache.Tokens += tokens
		} else {
			cache.Tokens += number("num_gpu_blocks") * number("block_size")
			cache.MayBeHigh = cache.MayBeHigh || cmp.Or(engine.Labels["engine"], "0") != "0"
		}
		cache.PrefixCachingOff = cache.PrefixCachingOff || engine.Labels["enable_prefix_caching"] == "False"
	}
	return cache
}

// A reading is a sample and the processes that gave it.
type reading struct {
	schema.Sample
	processes string
}

func toReading(metrics endpoint.Metrics) reading {
	sum := func(names ...string) *int {
		series, total := metrics.First(names...), 0.0
		for _, one := range series {
			total += one.Value
		}
		if len(series) == 0 || !(total >= 0 && total < math.MaxInt64) {
			return nil
		}
		return new(int(total))
	}
	r := reading{Sample: schema.Sample{
		Running:          sum("vllm:num_requests_running", "sglang:num_running_reqs", "llamacpp:requests_processing"),
		Waiting:          sum("vllm:num_requests_waiting", "sglang:num_queue_reqs", "llamacpp:requests_deferred"),
		Preemptions:      sum("vllm:num_preemptions_total"),
		PromptTokens:     sum("vllm:prompt_tokens_total", "sglang:prompt_tokens_total", "llamacpp:prompt_tokens_total"),
		GenerationTokens: sum("vllm:generation_tokens_total", "sglang:generation_tokens_total", "llamacpp:tokens_predicted_total"),
		PrefixQueries:    sum("vllm:prefix_cache_queries_total", "vllm:gpu_prefix_cache_queries_total"),
		PrefixHits:       sum("vllm:prefix_cache_hits_total", "vllm:gpu_prefix_cache_hits_total"),
	}}
	for _, engine := range metrics.First("vllm:kv_cache_usage_perc", "vllm:gpu_cache_usage_perc", "sglang:token_usage") {
		if engine.Value >= 0 && engine.Value <= 1 && (r.KVUsage == nil || engine.Value > *r.KVUsage) {
			r.KVUsage = new(engine.Value)
		}
	}
	for _, process := range metrics["process_start_time_seconds"] {
		r.processes += fmt.Sprintln(process.Value)
	}
	return r
}
