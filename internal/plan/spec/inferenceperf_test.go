package spec

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"perfdb/runner"
	"perfdb/schema"
)

const (
	someLoad = "load: {type: concurrent, stages: [{concurrency_level: 8, num_requests: 40}]}\n"
	someData = "data: {type: random, input_distribution: {min: 64, max: 64, mean: 64, std_dev: 0}, output_distribution: {type: fixed, mean: 9}}\n"
)

func TestInferencePerfLoads(t *testing.T) {
	for config, want := range map[string]string{
		someLoad + someData: "64/9 c8 n40",
		"load: {stages: [{rate: 2.5, duration: 3}, {rate: 4, duration: 10}]}\n" + someData:                    "64/9 c0 r2.5 n7; 64/9 c0 r4 n40",
		"load: {type: Poisson, stages: [{rate: 2, duration: 30}]}\n" + someData:                               "64/9 c0 r2 30s",
		"load: {num_workers: 2, worker_max_concurrency: 5, stages: [{rate: 9, duration: 9}]}\n" + someData:    "64/9 c10 r9 n81",
		someLoad + "data: {type: shared_prefix, shared_prefix: {system_prompt_len: 200, question_len: 30}}\n": "230/50 c8 n40",
	} {
		if got := outline(jobOf(t, config, "")); got != want {
			t.Errorf("%s got %s, want %s", config, got, want)
		}
	}
}

func TestInferencePerfSettingsCarryOver(t *testing.T) {
	job := jobOf(t, `
load: {interval: 5, request_retries: 0, base_seed: 77, stages: [{rate: 1, duration: 4}]}
api: {type: chat, streaming: true, headers: {x-team: blue}}
server: {base_url: "http://0.0.0.0:9", model_name: m, api_key: k, ignore_eos: false}
data:
  type: synthetic
  input_distribution: {mean: 100, variance: 25}
  output_distribution: {type: uniform, min: 2, max: 8}
report: {goodput: {constraints: {ttft: 0.5}}}
`, "")
	slo, _ := schema.ParseRules("ttft_p99_ms<=500")
	want := Job{Pause: 5 * time.Second, ReadyTimeout: defaultReadyTimeout, Plan: runner.Plan{
		URLs: []string{"http://0.0.0.0:9"}, Model: "m", API: "chat", APIKey: "k", Headers: map[string]string{"X-Team": "blue"},
		ExtraBody: map[string]any{"ignore_eos": false}, Repeat: 1, Seed: 77, SLO: slo,
		Points: []runner.Point{{
			Phase: "serve", Rate: 1, Requests: 4, Dataset: "text",
			Input:  runner.Length{Shape: "normal", Tokens: 100, StdDev: 5, Min: 10, Max: 1024},
			Output: runner.Length{Shape: "uniform", Tokens: 5, Min: 2, Max: 8},
		}},
	}}
	if diff := cmp.Diff(want, job); diff != "" {
		t.Error(diff)
	}
}

func TestInferencePerfRefusalsNameTheSetting(t *testing.T) {
	for config, want := range map[string]string{
		someData + "load: {sweep: {type: linear}}":                             "line 2: load.sweep would change the load",
		someData + "load: {request_retries: 2}":                                "load.request_retries",
		someData + "load: {type: trace_replay}":                                "load.type trace_replay",
		someData + "load: {lora_traffic_split: [{name: a}]}":                   "load.lora_traffic_split",
		someData + "load: {stagse: [1]}":                                       "did you mean stages?",
		someData + "load: {stages: [{concurrency_level: 1, num_requests: 1}]}": "load.type concurrent",
		someData + someLoad + "api: {streaming: false}":                        "api.streaming",
		someData + someLoad + "api: {type: anthropic_messages}":                "api.type anthropic_messages",
		someData + someLoad + "api: {response_format: {type: json_object}}":    "api.response_format",
		someData + someLoad + "server: {cert_path: a.pem}":                     "server.cert_path",
		someData + someLoad + "circuit_breakers: [{name: a}]":                  "circuit_breakers",
		someLoad:                                 "data.type mock",
		someLoad + "data: {type: cnn_dailymail}": "data.type cnn_dailymail",
		someLoad + "data: {type: shareGPT}":      "data.path",
		someLoad + strings.Replace(someData, "fixed", "skew_normal", 1):                                                "output_distribution.type skew_normal",
		someLoad + strings.Replace(someData, "type: fixed, mean: 9", "mean: 2048", 1):                                  "outside min and max",
		someLoad + "data: {type: random, trace: {file: a.csv}}":                                                        "data.trace without the trace's times",
		someData + "load: {type: trace_replay, trace: {file: a.csv}}":                                                  "a trace's times with other lengths",
		"load: {type: trace_session_replay}\ndata: {type: otel_trace_replay}":                                          "data.type otel_trace_replay",
		"load: {type: trace_session_replay}\ndata: {type: weka_trace_replay, weka_trace_replay: {hf_dataset_path: a}}": "downloads nothing",
	} {
		if got := errorOf(config, ""); !strings.Contains(got, want) {
			t.Errorf("%s\n got %s, want %s", config, got, want)
		}
	}
}

func TestPublishedConfigs(t *testing.T) {
	corpus := os.Getenv("PERFDB_CORPUS")
	if corpus == "" {
		t.Skip("PERFDB_CORPUS does not name the folder of public configs")
	}
	table, err := os.ReadFile(filepath.Join(corpus, "EXPECTED-CONFIG.tsv"))
	lines := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	if err != nil || len(lines) == 0 {
		t.Fatalf("no expected values: %v", err)
	}
	for _, line := range lines {
		fields := strings.Split(line, "\t")
		s, err := Load(filepath.Join(corpus, fields[0]), nil)
		if err != nil {
			t.Fatal(err)
		}
		job, err := s.Job()
		if err != nil {
			t.Fatal(err)
		}
		index, _ := strconv.Atoi(fields[1])
		workload := job.Points[index].Workload(job.Plan)
		column, _ := schema.Results.Column(fields[2])
		if got := fmt.Sprint(column.Get(&schema.Result{Setup: schema.Setup{Model: job.Model}, Workload: workload})); got != fields[3] {
			t.Errorf("%s: got %s", line, got)
		}
	}
	t.Logf("%d values checked", len(lines))
}

func TestInferencePerfConfigIsFoundWhereItIsDeployed(t *testing.T) {
	const config = `load: {type: constant, stages: [{rate: 3, duration: 20}]}
api: {type: completion, streaming: true}
server: {type: vllm, model_name: m, base_url: "http://127.0.0.1:1"}
data: {type: random, input_distribution: &n {min: 48, max: 48, mean: 48, std_dev: 0}, output_distribution: *n}
`
	indented := func(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") + "\n" }
	configMap := func(text string) string {
		return "apiVersion: v1\nkind: ConfigMap\ndata:\n  notes: none\n  config.yml: |\n" + indented(text)
	}
	jobOf := func(text string) (Job, error) {
		s, err := Parse("f", []byte(text))
		if err != nil {
			return Job{}, err
		}
		return s.Job()
	}
	want, err := jobOf(config)
	if err != nil || len(want.Points) != 1 {
		t.Fatalf("the config alone gives %+v, %v", want, err)
	}
	quoted := strconv.Quote(config)
	for name, text := range map[string]string{
		"Helm values":     "job: {memory: 1G}\nconfig:\n" + indented(config),
		"ConfigMap":       configMap(config),
		"beside its job":  "apiVersion: batch/v1\nkind: Job\n---\n" + configMap(config),
		"CRLF":            strings.ReplaceAll(configMap(config), "\n", "\r\n"),
		"kubectl -o json": `{"items":[{"metadata":{"annotations":{"copy":` + quoted + `}},"data":{"c":` + quoted + `}}]}`,
	} {
		if got, err := jobOf(text); err != nil || !cmp.Equal(got.Points, want.Points) || got.Model != want.Model {
			t.Errorf("%s gives %+v, %v", name, got, err)
		}
	}
	for text, want := range map[string]string{
		configMap(config) + "---\n" + configMap(config):            "2 configs of inference-perf",
		configMap(strings.Replace(config, "rate:", "rat:", 1)):     "f: config.yml: line 1: ",
		configMap(config + "x: 'open"):                             "f: config.yml: line 5: not valid YAML",
		"apiVersion: apps/v1\nkind: Deployment\nspec: {paused: 1}": "give it as --setup-from",
	} {
		if _, err := jobOf(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
