package schema

import "time"

// A Request is one measured request. It holds no prompt or reply text.
type Request struct {
	RunID        string   `json:"run_id" doc:"joins results, with point and repeat"`
	Point        int      `json:"point" doc:"as in results"`
	Repeat       int      `json:"repeat"`
	Index        int      `json:"request" doc:"its place in the order of sending, from 0"`
	Status       string   `json:"status" doc:"ok, failed, or cancelled by perfdb at the end of a decode window"`
	StartMS      *float64 `json:"start_ms" doc:"when it was sent, from the point's start"`
	TTFT         *float64 `json:"ttft_ms" doc:"NULL if no token came, or only their count"`
	TPOT         *float64 `json:"tpot_ms" doc:"NULL with fewer than two tokens, or if the reply was held back"`
	E2E          *float64 `json:"e2e_ms" doc:"to the last token, or to the failure"`
	ITLMax       *float64 `json:"itl_max_ms" doc:"the longest gap between two chunks"`
	ScheduleLag  *float64 `json:"schedule_lag_ms" doc:"how long after its due time it was sent"`
	InputTokens  *int     `json:"input_tokens" doc:"as the server counted them"`
	OutputTokens *int     `json:"output_tokens" doc:"as the server counted them"`
	CachedTokens *int     `json:"cached_tokens" doc:"prompt tokens from the prefix cache, where the server says"`
	Chunks       *int     `json:"chunks" doc:"stream events that carried tokens"`
	FinishReason string   `json:"finish_reason" doc:"length, stop, …"`
	Error        string   `json:"error" doc:"why it failed"`

	Conversation      *int `json:"conversation" doc:"its conversation's number within the point, from 0; NULL if it stands alone"`
	Turn              *int `json:"turn" doc:"its place in that conversation; the first turn is 1"`
	IdealCachedTokens *int `json:"ideal_cached_tokens" doc:"prompt tokens that an unlimited prefix cache would have held"`
}

// A Sample is one reading of the server's /metrics, or one of the GPUs in use, and
// has NULL in the other's columns. Counters cover the server's whole life and all
// its clients, summed over its engines.
type Sample struct {
	RunID            string    `json:"run_id" doc:"joins results, with point and repeat"`
	Point            int       `json:"point" doc:"as in results"`
	Repeat           int       `json:"repeat"`
	SampledAt        time.Time `json:"sampled_at" doc:"when it was read"`
	ElapsedS         float64   `json:"elapsed_s" doc:"from the point's start"`
	Running          *int      `json:"running" doc:"requests in the batch"`
	Waiting          *int      `json:"waiting" doc:"requests in the queue"`
	KVUsage          *float64  `json:"kv_usage" doc:"KV cache use of the fullest engine, 0 to 1"`
	Preemptions      *int      `json:"preemptions_total" doc:"counters over the server's life"`
	PromptTokens     *int      `json:"prompt_tokens_total"`
	GenerationTokens *int      `json:"generation_tokens_total"`
	PrefixQueries    *int      `json:"prefix_queries_total" doc:"in tokens"`
	PrefixHits       *int      `json:"prefix_hits_total" doc:"in tokens"`

	GPUPowerW       *float64 `json:"gpu_power_w" doc:"power of all GPUs in use; a reading of the GPUs is a row of its own, with NULL in the server's columns"`
	GPUClockMHz     *float64 `json:"gpu_clock_mhz" doc:"core clock of the slowest of them"`
	GPUTemperatureC *float64 `json:"gpu_temperature_c" doc:"of the hottest"`
	GPUsThrottled   *int     `json:"gpus_throttled" doc:"how many were held back by heat or a hardware slowdown"`
	GPUsPowerCapped *int     `json:"gpus_power_capped" doc:"how many were at their software power cap"`
}

// A Bundle is every row of one run. Only Results is never empty.
type Bundle struct {
	Results  []Result
	Requests []Request
	Samples  []Sample
	Probes   []Probe
}
