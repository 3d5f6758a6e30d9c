package watch

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"perfdb/internal/measure/endpoint"
	"perfdb/schema"
)

// readPage turns one server's metrics into a reading. A page that has the series
// of an engine and of Dynamo is a worker's, and the engine knows more.
func readPage(page endpoint.Metrics) reading {
	var r reading
	switch {
	case page.Has("vllm:"):
		r.Sample = readVLLM(page)
		r.speculation = vllmSpeculation(page)
	case page.Has("sglang:"):
		r.Sample = readSGLang(page)
		r.speculation = sglangSpeculation(page)
		r.countersBeginLate = true
	case page.Has("llamacpp:"):
		r.Sample = readLlamaCpp(page)
	case page.Has("trtllm_"):
		r.Sample = readTRTLLM(page)
		r.countersBeginLate = true
	case page.DynamoPrefix() != "":
		r.Sample = readDynamo(page)
		r.countersBeginLate = true
		r.queueHoldsPrefill = true
	}
	for _, process := range page["process_start_time_seconds"] {
		r.processes += fmt.Sprintln(process.Value)
	}
	return r
}

func readVLLM(page endpoint.Metrics) schema.Sample {
	return schema.Sample{
		Running:          sum(page["vllm:num_requests_running"]),
		Waiting:          sum(page["vllm:num_requests_waiting"]),
		KVUsage:          fullest(page.First("vllm:kv_cache_usage_perc", "vllm:gpu_cache_usage_perc")),
		Preemptions:      sum(page["vllm:num_preemptions_total"]),
		PromptTokens:     sum(page["vllm:prompt_tokens_total"]),
		GenerationTokens: sum(page["vllm:generation_tokens_total"]),
		PrefixQueries:    sum(page.First("vllm:prefix_cache_queries_total", "vllm:gpu_prefix_cache_queries_total")),
		PrefixHits:       sum(page.First("vllm:prefix_cache_hits_total", "vllm:gpu_prefix_cache_hits_total")),
	}
}

func readSGLang(page endpoint.Metrics) schema.Sample {
	sample := schema.Sample{
		Running:          sum(byScheduler(page["sglang:num_running_reqs"])),
		Waiting:          sum(byScheduler(page["sglang:num_queue_reqs"])),
		KVUsage:          fullest(page["sglang:token_usage"]),
		Preemptions:      sum(byScheduler(page["sglang:num_retracted_requests_total"])),
		PromptTokens:     sum(page["sglang:prompt_tokens_total"]),
		GenerationTokens: sum(page["sglang:generation_tokens_total"]),
		PrefixQueries:    sum(page["sglang:prompt_tokens_total"]),
		PrefixHits:       sum(page["sglang:cached_tokens_total"]),
	}
	// These two appear when they first grow. Early versions count no retractions at
	// all, and have no running count of tokens either.
	if page["sglang:realtime_tokens_total"] != nil {
		sample.Preemptions = cmp.Or(sample.Preemptions, new(0))
	}
	if sample.PrefixQueries != nil {
		sample.PrefixHits = cmp.Or(sample.PrefixHits, new(0))
	}
	return sample
}

// byScheduler leaves one of SGLang's series for each batch. Its tensor and pipeline
// ranks each report the same requests, and a total stands beside its priorities.
func byScheduler(all []endpoint.Series) []endpoint.Series {
	largest := map[string]endpoint.Series{}
	for _, series := range all {
		labels := maps.Clone(series.Labels)
		for _, repeating := range []string{"tp_rank", "pp_rank", "moe_ep_rank", "priority"} {
			delete(labels, repeating)
		}
		scheduler := fmt.Sprint(labels)
		if known, seen := largest[scheduler]; !seen || series.Value > known.Value {
			largest[scheduler] = series
		}
	}
	return slices.Collect(maps.Values(largest))
}

func readLlamaCpp(page endpoint.Metrics) schema.Sample {
	return schema.Sample{
		Running:          sum(page["llamacpp:requests_processing"]),
		Waiting:          sum(page["llamacpp:requests_deferred"]),
		PromptTokens:     sum(page["llamacpp:prompt_tokens_total"]),
		GenerationTokens: sum(page["llamacpp:tokens_predicted_total"]),
	}
}

// readTRTLLM has no preemptions: its paused requests are a gauge, which a reading may miss.
func readTRTLLM(page endpoint.Metrics) schema.Sample {
	return schema.Sample{
		Running:          sum(page["trtllm_num_requests_running"]),
		Waiting:          sum(page["trtllm_num_requests_waiting"]),
		KVUsage:          fullest(page["trtllm_kv_cache_utilization"]),
		PromptTokens:     sum(page["trtllm_prompt_tokens_total"]),
		GenerationTokens: sum(page["trtllm_generation_tokens_total"]),
		PrefixQueries:    sum(page["trtllm_prompt_tokens_total"]),
		PrefixHits:       sum(page["trtllm_prompt_cached_tokens_total"]),
	}
}

// readDynamo reads the front end. To it a request is active from its arrival to its
// end, and is also queued until its first token.
func readDynamo(page endpoint.Metrics) schema.Sample {
	prefix := page.DynamoPrefix()
	sample := schema.Sample{
		Waiting:          sum(page[prefix+"queued_requests"]),
		GenerationTokens: sum(page[prefix+"output_tokens_total"]),
	}
	if active := sum(page.First(prefix+"active_requests", prefix+"inflight_requests")); active != nil {
		sample.Running = new(max(*active-orZero(sample.Waiting), 0))
	}
	return sample
}

// sum is nil without a series, or for what is no count.
func sum(all []endpoint.Series) *int {
	total := 0.0
	for _, series := range all {
		total += series.Value
	}
	if len(all) == 0 || !(total >= 0 && total < math.MaxInt64) {
		return nil
	}
	return new(int(total))
}

func fullest(shares []endpoint.Series) (most *float64) {
	for _, share := range shares {
		if share.Value >= 0 && share.Value <= 1 && (most == nil || share.Value > *most) {
			most = new(share.Value)
		}
	}
	return most
}
