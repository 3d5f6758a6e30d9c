package watch

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/internal/measure/endpoint"
)

// Cache is what a deployment says of its KV cache.
type Cache struct {
	Tokens           int // over all engines; 0 if unknown
	Block            int // tokens in the largest block of any engine; 0 if unknown
	PrefixCachingOff bool
	// MayBeHigh is set where Tokens adds up several engines' counts of blocks: vLLM
	// 0.10 labels each data-parallel engine with the total.
	MayBeHigh bool
}

func (c *Cache) add(other Cache) {
	c.Tokens += other.Tokens
	c.Block = max(c.Block, other.Block)
	c.PrefixCachingOff = c.PrefixCachingOff || other.PrefixCachingOff
	c.MayBeHigh = c.MayBeHigh || other.MayBeHigh
}

// findCache takes the server's metrics, which are nil where they cannot be read.
func findCache(ctx context.Context, server *endpoint.Client, page endpoint.Metrics) Cache {
	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	switch {
	case page.Has("vllm:"):
		return vllmCache(page)
	case page.Has("trtllm_"):
		return trtllmCache(page)
	case page.Has("sglang:") || len(page) == 0 && isSGLang(ctx, server):
		return sglangCache(ctx, server, page)
	case page.DynamoPrefix() != "":
		return dynamoCache(ctx, server, page)
	}
	return Cache{}
}

func vllmCache(page endpoint.Metrics) (cache Cache) {
	for _, engine := range page["vllm:cache_config_info"] {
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
		cache.Block = max(cache.Block, number("block_size"))
		cache.PrefixCachingOff = cache.PrefixCachingOff || engine.Labels["enable_prefix_caching"] == "False"
	}
	return cache
}

func isSGLang(ctx context.Context, server *endpoint.Client) bool {
	models, _ := server.Models(ctx)
	return slices.ContainsFunc(models, func(model endpoint.Model) bool { return model.OwnedBy == "sglang" })
}

// sglangCache also asks for the server info, since metrics are off by default.
func sglangCache(ctx context.Context, server *endpoint.Client, page endpoint.Metrics) Cache {
	info, _ := server.SGLangInfo(ctx)
	schedulers := max(info.Get("internal_states.#").Int(), info.Get("dp_size").Int(), info.Get("attn_dp_size").Int(), 1)
	return Cache{
		Tokens: cmp.Or(
			orZero(sum(byScheduler(page["sglang:max_total_num_tokens"]))),
			product(int(info.Get("max_total_num_tokens").Int()), int(schedulers))),
		PrefixCachingOff: info.Get("disable_radix_cache").Bool(),
	}
}

func trtllmCache(page endpoint.Metrics) (cache Cache) {
	if size := page["trtllm_kv_cache_tokens_per_block"]; len(size) > 0 {
		cache.Tokens = product(orZero(sum(page["trtllm_kv_cache_max_blocks"])), orZero(sum(size[:1])))
	}
	for _, config := range page["trtllm_kv_cache_config_info"] {
		cache.PrefixCachingOff = config.Labels["enable_block_reuse"] == "False"
	}
	return cache
}

// dynamoCache needs the number of workers, since the front end gives the blocks of
// one. It does not say whose they are, so several models leave the size unknown.
func dynamoCache(ctx context.Context, server *endpoint.Client, page endpoint.Metrics) Cache {
	prefix := page.DynamoPrefix()
	blocks := page[prefix+"model_total_kv_blocks"]
	if len(blocks) != 1 {
		return Cache{}
	}
	workers := 0
	for _, rank := range page[prefix+"worker_active_decode_blocks"] { // only with the KV router
		if rank.Labels["worker_type"] != "prefill" {
			workers++
		}
	}
	workers = max(workers, decodingInstances(ctx, server))
	return Cache{Tokens: product(orZero(sum(blocks)), orZero(sum(page[prefix+"model_kv_cache_block_size"])), workers)}
}

func decodingInstances(ctx context.Context, server *endpoint.Client) (count int) {
	health, _ := server.Get(ctx, "/health")
	for _, instance := range gjson.GetBytes(health, `instances.#(endpoint=="generate")#.component`).Array() {
		if !strings.Contains(strings.ToLower(instance.Str), "prefill") {
			count++
		}
	}
	return count
}

// product is 0 for what cannot be a number of tokens.
func product(factors ...int) int {
	const most = 1 << 40
	total := 1
	for _, factor := range factors {
		if factor <= 0 || factor > most/total {
			return 0
		}
		total *= factor
	}
	return total
}
