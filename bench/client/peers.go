//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"perfdb/bench/internal/metronome"
)

// Each peer gets the settings that cost it least on one core: one worker, the
// server's token counts, no progress display, no per-request output, and no
// limit on connections below the load's.

func (j job) peer(name string) string { return filepath.Join(j.peers, name, "bin", name) }

// vllmFlags are those that `vllm bench serve` and its Rust port share.
func vllmFlags(j job) []string {
	args := words(`--backend openai --base-url %s --model %s --dataset-name random --random-input-len %d --random-output-len %d
		--num-prompts %d --ignore-eos --disable-tqdm --percentile-metrics ttft,tpot --save-result --result-filename result.json`,
		j.url(), metronome.Model, j.input, j.output, j.requests)
	if j.streams > 0 {
		args = append(args, words("--max-concurrency %d", j.streams)...)
	}
	if j.rate > 0 {
		args = append(args, words("--request-rate %g", j.rate)...)
	}
	return append(args, "--tokenizer", j.tokenizer)
}

var vllmFields = fields{
	file: "result.json", completed: "completed", failed: "failed",
	ttftP50: "median_ttft_ms", ttftP99: "p99_ttft_ms", tpotP50: "median_tpot_ms",
}

var vllmBench = client{
	name: "vllm", title: "vllm bench serve", roughPace: 60_000, fields: vllmFields,
	version: func(p programs) string { return packageVersion(p.vllm, "vllm") },
	command: func(j job) ([]string, error) {
		// With that variable set to 1, the command would run vllm-rs.
		return append([]string{"env", "VLLM_USE_RUST_BENCH=0", j.cpuVLLM, "vllm", "bench", "serve"}, vllmFlags(j)...), nil
	},
}

// rustFlags ask for token ids, which spare a Rust client encoding each prompt and checking it with the server.
func rustFlags(j job) []string {
	return append([]string{"--prompt-token-ids", "--no-steady-state"}, vllmFlags(j)...)
}

var vllmRS = client{
	name: "vllm-rs", title: "vllm-rs bench serve", roughPace: 500_000, fields: vllmFields,
	version: func(p programs) string { return programVersion(p.vllmRS()) },
	missing: func(p programs) string {
		if p.vllmRS() == "" {
			return "no vLLM that ships it is installed"
		}
		return ""
	},
	command: func(j job) ([]string, error) {
		return append([]string{j.vllmRS(), "bench", "serve"}, rustFlags(j)...), nil
	},
}

var rustBench = client{
	name: "vllm-bench", title: "vllm-bench (Rust)", roughPace: 600_000, fields: vllmFields,
	version: func(p programs) string { return programVersion(p.rust) },
	missing: func(p programs) string {
		if p.rust == "" {
			return "give its binary with -vllm-bench"
		}
		return ""
	},
	command: func(j job) ([]string, error) { return append([]string{j.rust}, rustFlags(j)...), nil },
}

const inferencePerfConfig = `load:
  {%s, num_workers: 1, interval: 0, worker_max_concurrency: %[2]d, worker_max_tcp_connections: %[2]d}
api: {type: completion, streaming: true}
server: {type: vllm, model_name: %s, base_url: %q, ignore_eos: true}
tokenizer: {pretrained_model_name_or_path: %q}
data:
  type: random
  input_distribution: {min: %[6]d, max: %[6]d, mean: %[6]d, std_dev: 0}
  output_distribution: {min: %[7]d, max: %[7]d, mean: %[7]d, std_dev: 0}
report:
  request_lifecycle: {summary: true, per_stage: false, per_adapter: false, use_server_output_tokens: true}
storage: {local_storage: {path: reports}}
`

var inferencePerf = client{
	name: "inference-perf", title: "inference-perf", roughPace: 20_000, version: peerVersion("inference-perf"),
	command: func(j job) ([]string, error) {
		stages := fmt.Sprintf("type: concurrent, stages: [{concurrency_level: %d, num_requests: %d}]", j.streams, j.requests)
		if j.rate > 0 {
			stages = fmt.Sprintf("type: poisson, stages: [{rate: %g, duration: %.0f}]", j.rate, math.Ceil(float64(j.requests)/j.rate))
		}
		config := fmt.Appendf(nil, inferencePerfConfig, stages, cmp.Or(j.streams, j.requests), metronome.Model, j.url(), j.tokenizer, j.input, j.output)
		return []string{j.peer("inference-perf"), "--config_file", "config.yml", "--log-level", "WARNING"}, os.WriteFile(filepath.Join(j.dir, "config.yml"), config, 0o666)
	},
	fields: fields{
		file: "reports/summary_lifecycle_metrics.json", completed: "successes.count", failed: "failures.count", inSeconds: true,
		ttftP50: "successes.latency.time_to_first_token.median", ttftP99: "successes.latency.time_to_first_token.p99",
		tpotP50: "successes.latency.time_per_output_token.median",
	},
}

var guideLLM = client{
	name: "guidellm", title: "GuideLLM", roughPace: 10_000, version: peerVersion("guidellm"),
	command: func(j job) ([]string, error) {
		profile := fmt.Sprintf("kind=concurrent,streams=%d", j.streams)
		if j.rate > 0 {
			profile = fmt.Sprintf("kind=poisson,rate=%g,max_concurrency=%d", j.rate, cmp.Or(j.streams, j.requests))
		}
		return slices.Concat(
			[]string{"env", "GUIDELLM__MAX_WORKER_PROCESSES=1", j.peer("guidellm"), "run", "--tokenizer", "kind=hf_auto,model=" + j.tokenizer},
			words(`--backend kind=openai_http,target=%s,model=%s,request_format=/v1/completions,http2=false --profile %s
				--constraint kind=max_requests,count=%d --data kind=synthetic_text,prompt_tokens=%d,output_tokens=%d
				--metrics kind=generative,sample_size=0 --output kind=json,path=result.json --disable-console`,
				j.url(), metronome.Model, profile, j.requests, j.input, j.output),
		), nil
	},
	fields: fields{
		file: "result.json", completed: "benchmarks.0.metrics.request_totals.successful", failed: "benchmarks.0.metrics.request_totals.errored",
		ttftP50: "benchmarks.0.metrics.time_to_first_token_ms.successful.median",
		ttftP99: "benchmarks.0.metrics.time_to_first_token_ms.successful.percentiles.p99",
		tpotP50: "benchmarks.0.metrics.inter_token_latency_ms.successful.median", // its time_per_output_token includes TTFT
	},
}

var aiperf = client{
	name: "aiperf", title: "AIPerf", roughPace: 15_000, version: peerVersion("aiperf"),
	command: func(j job) ([]string, error) {
		args := append([]string{"env", "HF_HUB_CACHE=" + j.dir, "AIPERF_HTTP_CONNECTION_LIMIT=65000", j.peer("aiperf")},
			words(`profile --url %s --model %s --tokenizer local/tokenizer --endpoint-type completions --streaming --isl %d --osl %d
				--request-count %d --use-server-token-count --workers-max 1 --record-processors 1 --export-level summary
				--no-gpu-telemetry --no-server-metrics --ui-type none --artifact-dir artifacts`,
				j.url(), metronome.Model, j.input, j.output, j.requests)...)
		if j.streams > 0 {
			args = append(args, words("--concurrency %d", j.streams)...)
		}
		if j.rate > 0 {
			args = append(args, words("--request-rate %g --arrival-pattern poisson", j.rate)...)
		}
		return args, cacheTokenizer(j)
	},
	fields: fields{
		file: "artifacts/profile_export_aiperf.json", completed: "request_count.avg", failed: "error_request_count.avg",
		ttftP50: "time_to_first_token.p50", ttftP99: "time_to_first_token.p99", tpotP50: "inter_token_latency.p50", // which is TPOT
	},
}

// cacheTokenizer makes the job's folder a Hugging Face cache that holds
// local/tokenizer, since AIPerf offline looks nowhere else.
func cacheTokenizer(j job) error {
	repo, revision := filepath.Join(j.dir, "models--local--tokenizer"), strings.Repeat("0", 40)
	return errors.Join(
		os.MkdirAll(filepath.Join(repo, "refs"), 0o777),
		os.WriteFile(filepath.Join(repo, "refs", "main"), []byte(revision), 0o666),
		os.CopyFS(filepath.Join(repo, "snapshots", revision), os.DirFS(j.tokenizer)),
	)
}
