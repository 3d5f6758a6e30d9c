//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"perfdb/bench/internal/discard"
	"perfdb/bench/internal/metronome"
	"perfdb/datasets"
)

// The clients that replay a trace keep the names by which -clients chooses them.

func (c client) replaying(command func(job) ([]string, error)) client {
	c.command = command
	c.fields = c.fields.countsOnly() // only the server judges times
	return c
}

const traceFile = "trace.jsonl"

func writeMooncake(j job) error {
	var text []byte
	for r := range agentRows(stairsOf(j.load).times()) {
		blocks, _ := json.Marshal(r.blocks) // numbers cannot fail
		text = fmt.Appendf(text, `{"timestamp":%.3f,"input_length":%d,"output_length":%d,"hash_ids":%s}`+"\n",
			r.at.Seconds()*1000, r.tokens, j.output, blocks)
	}
	return os.WriteFile(filepath.Join(j.dir, traceFile), text, 0o666)
}

var perfdbReplayer = perfdb.replaying(func(j job) ([]string, error) {
	args := append([]string{j.perfdb}, words("run --db warehouse --json --seed 1 --url %s --trace %s --time-unit ms", j.url(), traceFile)...)
	if j.text {
		args = append(args, "--api", "chat")
	}
	return args, writeMooncake(j)
})

// writer sends one body, built ahead, as often and as punctually as the trace says.
var writer = client{
	name: discarder.name, title: "writing client", fields: discarder.fields,
	command: func(j job) ([]string, error) {
		// Its ids take five bytes each; these are the sizes of perfdb's tokens on this server.
		bytesPerToken := 5.55
		if j.text {
			bytesPerToken = 3.73
		}
		ids := int(float64(j.input) * bytesPerToken / 5)
		return append([]string{j.self}, words("write %s %d %d %d %g", j.address, ids, j.requests, j.steps, j.rate)...), nil
	},
}

// writeRole takes an address and a load's input, requests, steps and rate, and prints the discard.Result.
func writeRole(args []string) error {
	var address string
	var l load
	if _, err := fmt.Sscan(strings.Join(args, " "), &address, &l.input, &l.requests, &l.steps, &l.rate); err != nil {
		return fmt.Errorf("write: %w", err)
	}
	times := stairsOf(l).times()
	result, err := discard.Run(discard.Load{Address: address, Input: l.input, Output: metronome.SkimmedReply, Requests: len(times), Times: times})
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}

// AIPerf encodes every body before it begins. Its cache of them is off, so that no round profits from another.
var aiperfReplayer = aiperf.replaying(func(j job) ([]string, error) {
	args := slices.Concat(
		[]string{"env", "HF_HUB_CACHE=" + j.dir, "AIPERF_DATASET_PREFORMAT_PAYLOADS=true", "AIPERF_DATASET_MMAP_CACHE_ENABLED=false", j.peer("aiperf")},
		words(`profile --url %s --model %s --tokenizer local/tokenizer --endpoint-type completions --streaming
			--custom-dataset-type mooncake_trace --input-file %s --fixed-schedule
			--use-server-token-count --workers-max 1 --record-processors 1 --export-level summary
			--no-gpu-telemetry --no-server-metrics --ui-type none --artifact-dir artifacts`, j.url(), metronome.Model, traceFile),
	)
	return args, errors.Join(writeMooncake(j), cacheTokenizer(j))
})

const inferencePerfReplayConfig = `load:
  {type: trace_session_replay, stages: [{concurrent_sessions: 0}], num_workers: 1, interval: 0, worker_max_concurrency: %[1]d, worker_max_tcp_connections: %[1]d}
api: {type: chat, streaming: true}
server: {type: vllm, model_name: %[2]s, base_url: %[3]q, ignore_eos: true}
tokenizer: {pretrained_model_name_or_path: %[4]q}
data:
  type: weka_trace_replay
  corpus_file_path: corpus.txt
  weka_trace_replay: {trace_files: [trace.json], use_static_model: true, static_model_name: %[2]s, max_wait_ms: 3600000, datagen_workers: 1}
report:
  request_lifecycle: {summary: true, per_stage: false, per_adapter: false, use_server_output_tokens: true}
storage: {local_storage: {path: reports}}
`

// inference-perf keeps shared prefixes only in a Weka trace. Its other replay, of
// Azure's format, tokenizes each prompt many times over, and costs far more.
var inferencePerfReplayer = inferencePerf.replaying(func(j job) ([]string, error) {
	config := fmt.Appendf(nil, inferencePerfReplayConfig, j.requests, metronome.Model, j.url(), j.tokenizer)
	err := errors.Join(writeWeka(j), writeCorpus(j), os.WriteFile(filepath.Join(j.dir, "config.yml"), config, 0o666))
	return []string{j.peer("inference-perf"), "--config_file", "config.yml", "--log-level", "WARNING"}, err
})

// writeCorpus spares inference-perf the tokenizing of its own, which is far longer.
func writeCorpus(j job) error {
	var text []byte
	for word := range datasets.Prose() {
		text = append(text, " "+word...)
		if len(text) > 200<<10 {
			break
		}
	}
	return os.WriteFile(filepath.Join(j.dir, "corpus.txt"), text, 0o666)
}

// writeWeka fixes the times of requests in a format that has none. There, a request
// waits for the last that had ended when it was recorded. All are recorded as
// lasting to the end but the opening one, so each is timed from that one's reply.
func writeWeka(j job) error {
	type object = map[string]any
	request := func(r row, at, lasts time.Duration) object {
		return object{
			"type": "n", "model": metronome.Model, "t": at.Seconds(), "api_time": lasts.Seconds(),
			"in": r.tokens, "out": j.output, "hash_ids": r.blocks[:r.tokens/blockTokens],
		}
	}
	rows := slices.Collect(agentRows(stairsOf(j.load).times()))
	entries := []object{request(rows[0], 0, 0)}
	var lead time.Duration
	if j.steps > 1 {
		// A wait cannot begin before the worker has its request, so the opening is sent again once it has all.
		lead = time.Duration(len(rows)) * 15 * time.Millisecond
		entries = append(entries, request(rows[0], lead, 0))
	}
	var rest []object
	for _, r := range rows[1:] {
		rest = append(rest, request(r, lead+r.at, time.Hour))
	}
	if rest != nil { // a subagent's requests may overlap
		entries = append(entries, object{"type": "subagent", "agent_id": "all", "subagent_type": "all", "t": 0, "requests": rest})
	}
	text, _ := json.Marshal(object{"id": "agents", "models": []string{metronome.Model}, "block_size": blockTokens, "requests": entries}) // nor can these
	return os.WriteFile(filepath.Join(j.dir, "trace.json"), text, 0o666)
}
