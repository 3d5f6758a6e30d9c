// Package schema defines perfdb's rows, their identities and the metrics that
// summarize requests.
//
// Unknown is NULL, never zero: a nil pointer, an empty string, a zero time and
// an empty map or list are all stored and printed as NULL. A field added to a
// row reaches the Parquet files, the SQL views, the JSON output and the column
// reference through its struct tags.
package schema

import "time"

// A Result is one point of one repeat of a run, with every tag.
type Result struct {
	Run
	Setup
	Position
	Workload
	Outcome
	Throughput
	Latency
	Evidence
	Turns
	Answers
	Energy
	Speculation
}

// Values of Run.RunStatus.
const (
	RunComplete    = "complete"
	RunInterrupted = "interrupted"
)

// SourcePerfdb is the Run.Source of what perfdb measured itself.
const SourcePerfdb = "perfdb"

// Values of Run.StudyStage.
const (
	StageEnds       = "ends"
	StageSearch     = "search"
	StageFinal      = "final"
	StageSequential = "sequential"
)

// Run is one `perfdb run` on one setup, or one imported result.
type Run struct {
	RunID         string            `json:"run_id" doc:"16 hex digits"`
	Name          string            `json:"name" doc:"chosen by the user; many runs may share one"`
	StartedAt     time.Time         `json:"started_at" doc:"when the run began"`
	UpdatedAt     time.Time         `json:"updated_at" doc:"when it was stored, or last tagged, removed or restored"`
	RunStatus     string            `json:"run_status" doc:"complete or interrupted"`
	Source        string            `json:"source" doc:"perfdb, or the tool whose file was imported"`
	SourceVersion string            `json:"source_version" doc:"that tool's version"`
	Spec          string            `json:"spec" doc:"JSON: the whole plan, enough to repeat it"`
	Host          string            `json:"host" doc:"the machine that sent the load"`
	URL           string            `json:"url" doc:"the endpoint, without secrets"`
	Tags          map[string]string `json:"tags" doc:"the user's own labels"`
	SourcePath    string            `json:"source_path" doc:"the imported file or folder, as a relative path; - for standard input"`
	StudyID       string            `json:"study_id" doc:"shared by the runs of one tune, bisect or run --repeat auto"`
	StudyStage    string            `json:"study_stage" doc:"why the study made this run: search, final (fresh launches that give its claim), ends (of a bisection) or sequential (--repeat auto)"`
}

// Setup is what served the requests: a config on one software stack.
type Setup struct {
	ConfigID      string            `json:"config_id" doc:"what the operator chose: engine, model, quantization, GPUs, and the flags and variables that affect speed"`
	SetupID       string            `json:"setup_id" doc:"the config plus engine version, commit, image and driver"`
	Model         string            `json:"model" doc:"the checkpoint's name or path"`
	BaseModel     string            `json:"base_model" doc:"the model without publisher and quantization suffix"`
	ModelRevision string            `json:"model_revision" doc:"the checkpoint's revision"`
	ServedModel   string            `json:"served_model" doc:"the name that requests use"`
	Engine        string            `json:"engine" doc:"vllm, sglang, llamacpp, …; perfdb-sim marks simulated numbers"`
	EngineVersion string            `json:"engine_version" doc:"as the engine reports it"`
	EngineCommit  string            `json:"engine_commit" doc:"often abbreviated, so commits compare by prefix"`
	Image         string            `json:"image" doc:"the container image"`
	Quantization  string            `json:"quantization" doc:"the weights' precision: fp8, nvfp4, int4, bf16, …"`
	KVCacheDtype  string            `json:"kv_cache_dtype" doc:"the KV cache's precision"`
	GPU           string            `json:"gpu" doc:"the GPU's name"`
	GPUCount      *int              `json:"gpu_count" doc:"GPUs in use (tp × dp × pp), not those installed"`
	GPUMemoryGB   *float64          `json:"gpu_memory_gb" unit:"GB" doc:"memory of one GPU"`
	PowerLimitW   *float64          `json:"power_limit_w" unit:"W" doc:"power limit of one GPU"`
	Driver        string            `json:"driver" doc:"the GPU driver's version"`
	TP            *int              `json:"tp" doc:"tensor-parallel size"`
	DP            *int              `json:"dp" doc:"data-parallel size"`
	PP            *int              `json:"pp" doc:"pipeline-parallel size"`
	LaunchCmd     string            `json:"launch_cmd" doc:"the server's command, secrets redacted"`
	Flags         map[string]string `json:"flags" doc:"launch flags by long name, as max-num-seqs"`
	Env           map[string]string `json:"env" doc:"the server's variables that affect speed"`
	Origins       map[string]string `json:"origins" doc:"how each of these columns was learnt"`
}

// OriginFileTime is the origin of a started_at that is only the time of an imported file.
const OriginFileTime = "file time"

// DateIsGuessed reports whether started_at is only the time of an imported file.
func (r *Result) DateIsGuessed() bool { return r.Origins["started_at"] == OriginFileTime }

// Position places a row within its run and within a life of the server.
type Position struct {
	Point    int    `json:"point" doc:"the workload's place in the run, from 0"`
	Repeat   int    `json:"repeat" doc:"from 0"`
	LaunchID string `json:"launch_id" doc:"one life of the server process"`

	SourceRow string `json:"source_row" doc:"a hash that names an imported row, whatever length its file had at the import"`
}

// Values of Workload.Phase.
const (
	PhaseServe   = "serve"
	PhasePrefill = "prefill"
	PhaseDecode  = "decode"
)

// Values of Workload.API.
const (
	APICompletions = "completions"
	APIChat        = "chat"
)

// Workload is the load that a point offers. Embedded in another struct, it
// contributes the workload keys of perfdb's JSON output.
type Workload struct {
	WorkloadID   string            `json:"workload_id" doc:"a hash of the other workload columns"`
	Phase        string            `json:"phase" doc:"serve, prefill or decode"`
	API          string            `json:"api,omitempty" doc:"completions or chat"`
	Dataset      string            `json:"dataset,omitempty" doc:"where the prompts came from"`
	InputTokens  *int              `json:"input_tokens" doc:"nominal prompt length"`
	OutputTokens *int              `json:"output_tokens" doc:"nominal reply length"`
	Concurrency  *int              `json:"concurrency" doc:"the cap on open requests"`
	Rate         *float64          `json:"rate" unit:"req/s" doc:"offered requests a second"`
	Options      map[string]string `json:"workload_options,omitempty" doc:"whatever else shapes the load, where it is not the default: prefix sharing, arrivals, length distributions, extra body, the dataset's hash"`
}

// EngineSim is the Setup.Engine of the simulated server, whose numbers are labelled as simulated.
const EngineSim = "perfdb-sim"

// Values of Outcome.Status and Request.Status.
const (
	StatusOK           = "ok"
	StatusFailed       = "failed"
	StatusOverCapacity = "over_capacity" // points only
	StatusInterrupted  = "interrupted"   // points only: its finished requests are kept, and it has no metrics
	StatusCancelled    = "cancelled"     // requests only: perfdb ended the stream
)

// Outcome says whether a point's numbers exist and how far to trust them.
type Outcome struct {
	Status    string   `json:"status" doc:"ok, over_capacity (not run), failed (no request succeeded) or interrupted (cut short, with no metrics)"`
	Warnings  []string `json:"warnings" doc:"what a reader of the numbers must know"`
	DurationS *float64 `json:"duration_s" unit:"s" doc:"first send to last reply, without warm-up; in the decode phase, the window"`
	Completed *int     `json:"completed" doc:"requests that reached a finish reason"`
	Failed    *int     `json:"failed" doc:"requests that did not"`
}

// Throughput covers the whole deployment and counts successful requests only.
type Throughput struct {
	OutputTokS       *float64 `json:"output_tok_s" unit:"tok/s" better:"higher" scales:"yes" noise:"0.04" label:"output throughput" doc:"output tokens / duration"`
	SteadyOutputTokS *float64 `json:"steady_output_tok_s" unit:"tok/s" better:"higher" scales:"yes" noise:"0.04" label:"steady output throughput" doc:"the same without ramp and drain: from the first request's end to the last one's start"`
	InputTokS        *float64 `json:"input_tok_s" unit:"tok/s" better:"higher" scales:"yes" noise:"0.04" label:"prompt throughput" doc:"prompt tokens / duration; in the prefill phase, / TTFT"`
	TotalTokS        *float64 `json:"total_tok_s" unit:"tok/s" better:"higher" scales:"yes" noise:"0.04" label:"total throughput" doc:"prompt and output tokens / duration"`
	RequestPerS      *float64 `json:"request_per_s" unit:"req/s" better:"higher" scales:"yes" noise:"0.04" label:"request throughput" doc:"completed requests / duration"`
	UserTokS         *float64 `json:"user_tok_s" unit:"tok/s" better:"higher" family:"user_speed" stat:"p50" scales:"no" noise:"0.04" label:"speed per user" doc:"what one user sees: 1000 / median TPOT"`
	OutputTokSPerGPU *float64 `json:"output_tok_s_per_gpu" unit:"tok/s" better:"higher" scales:"no" noise:"0.04" label:"output throughput per GPU" doc:"output_tok_s / gpu_count"`
	GoodputPerS      *float64 `json:"goodput_per_s" unit:"req/s" better:"higher" scales:"yes" noise:"0.04" label:"goodput" doc:"requests within every limit of the SLO / duration"`
}

// Latency is in milliseconds, over successful requests.
type Latency struct {
	TTFTMean *float64 `json:"ttft_mean_ms" unit:"ms" better:"lower" family:"ttft" stat:"mean" noise:"0.12" label:"TTFT mean" doc:"time to first token: from just before the send to the first chunk with a token"`
	TTFTP50  *float64 `json:"ttft_p50_ms" unit:"ms" better:"lower" family:"ttft" stat:"p50" noise:"0.12" label:"TTFT p50"`
	TTFTP90  *float64 `json:"ttft_p90_ms" unit:"ms" better:"lower" family:"ttft" stat:"p90" noise:"0.3" label:"TTFT p90"`
	TTFTP95  *float64 `json:"ttft_p95_ms" unit:"ms" better:"lower" family:"ttft" stat:"p95" noise:"0.3" label:"TTFT p95"`
	TTFTP99  *float64 `json:"ttft_p99_ms" unit:"ms" better:"lower" family:"ttft" stat:"p99" noise:"0.3" label:"TTFT p99"`
	TPOTMean *float64 `json:"tpot_mean_ms" unit:"ms" better:"lower" family:"tpot" stat:"mean" noise:"0.04" label:"TPOT mean" doc:"time per output token: (E2E − TTFT) / (output tokens − 1), one value a request"`
	TPOTP50  *float64 `json:"tpot_p50_ms" unit:"ms" better:"lower" family:"tpot" stat:"p50" noise:"0.04" label:"TPOT p50"`
	TPOTP90  *float64 `json:"tpot_p90_ms" unit:"ms" better:"lower" family:"tpot" stat:"p90" noise:"0.3" label:"TPOT p90"`
	TPOTP95  *float64 `json:"tpot_p95_ms" unit:"ms" better:"lower" family:"tpot" stat:"p95" noise:"0.3" label:"TPOT p95"`
	TPOTP99  *float64 `json:"tpot_p99_ms" unit:"ms" better:"lower" family:"tpot" stat:"p99" noise:"0.3" label:"TPOT p99"`
	ITLMean  *float64 `json:"itl_mean_ms" unit:"ms" better:"lower" family:"itl" stat:"mean" noise:"0.04" label:"ITL mean" doc:"inter-token latency: every gap between chunks, pooled, however many tokens a chunk holds"`
	ITLP50   *float64 `json:"itl_p50_ms" unit:"ms" better:"lower" family:"itl" stat:"p50" noise:"0.04" label:"ITL p50"`
	ITLP90   *float64 `json:"itl_p90_ms" unit:"ms" better:"lower" family:"itl" stat:"p90" noise:"0.3" label:"ITL p90"`
	ITLP95   *float64 `json:"itl_p95_ms" unit:"ms" better:"lower" family:"itl" stat:"p95" noise:"0.3" label:"ITL p95"`
	ITLP99   *float64 `json:"itl_p99_ms" unit:"ms" better:"lower" family:"itl" stat:"p99" noise:"0.3" label:"ITL p99"`
	E2EMean  *float64 `json:"e2e_mean_ms" unit:"ms" better:"lower" family:"e2e" stat:"mean" noise:"0.12" label:"E2E mean" doc:"end-to-end latency: from just before the send to the last chunk with a token"`
	E2EP50   *float64 `json:"e2e_p50_ms" unit:"ms" better:"lower" family:"e2e" stat:"p50" noise:"0.12" label:"E2E p50"`
	E2EP90   *float64 `json:"e2e_p90_ms" unit:"ms" better:"lower" family:"e2e" stat:"p90" noise:"0.3" label:"E2E p90"`
	E2EP95   *float64 `json:"e2e_p95_ms" unit:"ms" better:"lower" family:"e2e" stat:"p95" noise:"0.3" label:"E2E p95"`
	E2EP99   *float64 `json:"e2e_p99_ms" unit:"ms" better:"lower" family:"e2e" stat:"p99" noise:"0.3" label:"E2E p99"`
}

// Values of Evidence.TokenSource.
const (
	TokensFromUsage       = "usage"
	TokensFromRetokenized = "retokenized"
	TokensFromChunks      = "chunks"
)

// Values of Evidence.SearchStep.
const (
	StepProbe   = "probe"
	StepConfirm = "confirm"
)

// Evidence is what explains a point's numbers.
type Evidence struct {
	TokenSource      string   `json:"token_source" doc:"how tokens were counted: usage, retokenized or chunks"`
	MeanInputTokens  *float64 `json:"mean_input_tokens" doc:"measured prompt length"`
	MeanOutputTokens *float64 `json:"mean_output_tokens" doc:"measured reply length"`
	AvgActive        *float64 `json:"avg_active" doc:"mean number of open requests"`
	PrefixHitRate    *float64 `json:"prefix_hit_rate" unit:"share" doc:"share of prompt tokens that the server's prefix cache held, 0 to 1"`
	Preemptions      *int     `json:"preemptions" doc:"requests that the server evicted and ran again"`
	KVUsageMax       *float64 `json:"kv_usage_max" unit:"share" doc:"highest KV cache use seen, 0 to 1"`
	ClientCPU        *float64 `json:"client_cpu" unit:"share" doc:"share of its cores that the client used, 0 to 1"`
	ScheduleLagP99   *float64 `json:"schedule_lag_p99_ms" unit:"ms" doc:"how late the client sent its requests"`
	QueueGrowth      *float64 `json:"queue_growth" unit:"share" doc:"in an open loop, the seconds that the wait grew for each second of the point; near 0 if the server kept up"`
	SearchStep       string   `json:"search_step" doc:"with --find-max: probe, or confirm for a longer point that tests an answer"`
	Extra            string   `json:"extra" doc:"JSON: what a source had beyond these columns"`
}
