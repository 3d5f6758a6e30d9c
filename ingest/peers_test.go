package ingest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"perfdb/internal/sim"
	"perfdb/internal/text/spelling"
)

// A peer is another load tool, with the columns that it prints to so many decimals.
type peer struct {
	name, command string // the command's words hold no spaces
	columns       string
	decimals      int
	requests      int
	rows          []string
}

var peers = []peer{{
	name: "vllm",
	command: `$REPOSITORY/scripts/cpu-vllm vllm bench serve --base-url $URL --model sim-model --tokenizer $TOKENIZER --dataset-name random
		--random-input-len 64 --random-output-len 16 --num-prompts 20 --max-concurrency 4 --ignore-eos
		--percentile-metrics ttft,tpot,itl,e2el --save-result --save-detailed --result-dir out`,
	columns:  "output_tok_s total_tok_s request_per_s duration_s ttft_p50_ms tpot_mean_ms itl_p99_ms e2e_p50_ms",
	decimals: 2, requests: 20,
	rows: []string{"model=sim-model; concurrency=4; completed=20; failed=0; output_tokens=16"},
}, {
	name:     "inference-perf",
	command:  "$PEERS/inference-perf/bin/inference-perf --config_file config.yml",
	columns:  "output_tok_s input_tok_s total_tok_s request_per_s ttft_mean_ms ttft_p50_ms ttft_p90_ms itl_mean_ms e2e_p50_ms",
	decimals: 1, requests: 22,
	rows: []string{"model=sim-model; concurrency=2; rate=NULL; completed=10; output_tokens=16", "concurrency=4; completed=12"},
}, {
	name: "guidellm",
	command: `$PEERS/guidellm/bin/guidellm run --backend kind=openai_http,target=$URL,model=sim-model --profile kind=concurrent
		--override profile.streams 2,4 --constraint kind=max_requests,count=12 --tokenizer kind=hf_auto,model=$TOKENIZER
		--data kind=synthetic_text,prompt_tokens=64,output_tokens=16 --output kind=json,path=out/benchmarks.json
		--output kind=csv,path=out/benchmarks.csv --output kind=yaml,path=out/benchmarks.yaml --disable-progress`,
	columns:  "output_tok_s input_tok_s total_tok_s request_per_s ttft_p50_ms ttft_p95_ms tpot_p50_ms",
	decimals: 1, requests: 24,
	rows: []string{"model=sim-model; concurrency=2; completed=12; input_tokens=64; output_tokens=16", "concurrency=4; completed=12"},
}, {
	name: "aiperf",
	command: `$PEERS/aiperf/bin/aiperf profile --model sim-model --url $URL --endpoint-type chat --streaming --tokenizer $TOKENIZER
		--isl 64 --osl 16 --extra-inputs ignore_eos:true --concurrency 4 --request-count 20 --warmup-request-count 2
		--workers-max 1 --record-processors 1 --no-gpu-telemetry --ui-type none --artifact-dir out`,
	columns:  "output_tok_s request_per_s ttft_mean_ms ttft_p99_ms tpot_p50_ms e2e_p90_ms",
	decimals: 2, requests: 20,
	rows: []string{"model=sim-model; concurrency=4; completed=20; failed=0; input_tokens=64; output_tokens=16"},
}}

const peerConfig = `
load: {type: concurrent, num_workers: 1, stages: [{concurrency_level: 2, num_requests: 10}, {concurrency_level: 4, num_requests: 12}]}
api: {type: completion, streaming: true}
server: {type: vllm, model_name: sim-model, base_url: "$URL", api_key: sk-fixture}
tokenizer: {pretrained_model_name_or_path: $TOKENIZER}
data:
  type: random
  input_distribution: {min: 64, max: 64, mean: 64, std_dev: 0, total_count: 40}
  output_distribution: {min: 16, max: 16, mean: 16, std_dev: 0, total_count: 40}
report: {request_lifecycle: {per_request: true}}
storage: {local_storage: {path: out}}
`

// PERFDB_PEERS is a folder with a Python environment for each of inference-perf,
// guidellm and aiperf. The tokenizer is that of `scripts/cpu-vllm install`.
func TestFreshOutputOfPeers(t *testing.T) {
	folder := os.Getenv("PERFDB_PEERS")
	if folder == "" {
		t.Skip("set PERFDB_PEERS to the folder that holds the other tools")
	}
	server, err := sim.Listen(sim.AnyPort, sim.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	repository, _ := filepath.Abs("..")
	engines := cmp.Or(os.Getenv("PERFDB_ENGINES"), os.ExpandEnv("$HOME/.cache/perfdb-engines"))
	values := map[string]string{"PEERS": folder, "URL": server.URL, "REPOSITORY": repository, "TOKENIZER": filepath.Join(engines, "tiny")}
	for _, p := range peers {
		t.Run(p.name, func(t *testing.T) { p.check(t, func(name string) string { return values[name] }) })
	}
}

func (p peer) check(t *testing.T, value func(string) string) {
	work := folderOf(t, "config.yml", os.Expand(peerConfig, value), "out/.keep", "")
	words := strings.Fields(p.command)
	for i, word := range words {
		words[i] = os.Expand(word, value)
	}
	output, err := runPeer(t, work, words...)
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	file := oneResult(t, ReadPaths([]string{filepath.Join(work, "out")}, Options{}))
	wantRows(t, file, p.rows...)
	wantNothingPrivate(t, file)
	if got := len(file.Runs[0].Requests); got != p.requests {
		t.Errorf("%d requests, want %d", got, p.requests)
	}
	if p.name == "guidellm" {
		wantSameFigures(t, file, ReadPaths([]string{filepath.Join(work, "out/benchmarks.csv")}, Options{})[0], p.columns+" concurrency input_tokens")
	}
	printed := strings.FieldsFunc(strings.ReplaceAll(spelling.WithoutColours(string(output)), ",", ""), func(r rune) bool { return r != '.' && (r < '0' || r > '9') })
	for _, row := range file.Rows() {
		for column := range strings.FieldsSeq(p.columns) {
			x, err := strconv.ParseFloat(cell(&row, column), 64)
			if err != nil || !slices.Contains(printed, fmt.Sprintf("%.*f", p.decimals, x)) {
				t.Errorf("%s is %s, which the tool did not print:\n%s", column, cell(&row, column), output)
			}
		}
	}
}

func runPeer(t *testing.T, work string, words ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.WaitDelay = work, 10*time.Second
	command.Env = append(os.Environ(), "COLUMNS=250", "DO_NOT_TRACK=1", "HF_HUB_DISABLE_TELEMETRY=1", "OTEL_SDK_DISABLED=true",
		"AWS_EC2_METADATA_DISABLED=true", "NO_GCE_CHECK=true", "WANDB_MODE=disabled", "MLFLOW_DISABLE_TELEMETRY=true")
	return command.CombinedOutput()
}

// oneResult allows a result to repeat in files of one format, as in JSON and YAML.
func oneResult(t *testing.T, files []File) File {
	seen := map[string]bool{}
	return onlyRun(t, slices.DeleteFunc(files, func(file File) bool {
		ids := strings.Join(runIDs(file), " ")
		defer func() { seen[ids] = true }()
		return ids != "" && seen[ids]
	}))
}

// wantSameFigures holds a tool's other account of a run, which may be rounded to two decimals, against its file.
func wantSameFigures(t *testing.T, file, other File, columns string) {
	t.Helper()
	rows, others := file.Rows(), other.Rows()
	if len(rows) == 0 || len(others) != len(rows) {
		t.Fatalf("%s has %d rows (%v), and %s has %d (%v)", file.Path, len(rows), file.Err, other.Path, len(others), other.Err)
	}
	for i := range rows {
		for column := range strings.FieldsSeq(columns) {
			a, errA := strconv.ParseFloat(cell(&rows[i], column), 64)
			b, errB := strconv.ParseFloat(cell(&others[i], column), 64)
			if errA != nil || errB != nil || math.Abs(a-b) > 0.0051 {
				t.Errorf("%s is %s in %s, and %s in %s", column, cell(&rows[i], column), file.Path, cell(&others[i], column), other.Path)
			}
		}
	}
}

func TestFreshOutputOfVLLMsOtherBenchmarks(t *testing.T) {
	folderFrom(t, "PERFDB_PEERS")
	server, err := sim.Listen(sim.AnyPort, sim.Config{Dialect: sim.Dialect{NoTokenize: true}})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	vllm, _ := filepath.Abs("../scripts/cpu-vllm")
	engines := cmp.Or(os.Getenv("PERFDB_ENGINES"), os.ExpandEnv("$HOME/.cache/perfdb-engines"))
	model := filepath.Join(engines, "tiny")
	// The Rust client starts at once, where `vllm bench serve` would first import PyTorch.
	rust, _ := filepath.Glob(filepath.Join(engines, "vllm-*/lib/python3.??/site-packages/vllm/vllm-rs"))
	if len(rust) == 0 {
		t.Fatal("vLLM's Rust client is missing; run scripts/cpu-vllm install")
	}
	client := "env HF_HUB_OFFLINE=1 " + rust[len(rust)-1] + " bench serve --base-url " + server.URL + " --model sim-model --tokenizer " +
		model + " --dataset-name random --random-output-len 16 --num-prompts 8 --ignore-eos"
	compare := func(t *testing.T, command, columns, row string) {
		work := t.TempDir()
		output, err := runPeer(t, work, strings.Fields(command)...)
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		printed := readText(string(output), Options{})
		wantRows(t, printed, row)
		wantSameFigures(t, ReadPaths([]string{work}, Options{})[0], printed, columns)
	}
	t.Run("multi-turn", func(t *testing.T) {
		compare(t, client+" --backend openai-chat --multi-turn --multi-turn-num-turns 2 --multi-turn-concurrency 4 --save-result",
			"output_tok_s input_tokens ttft_p50_ms first_turn_ttft_p50_ms later_turn_ttft_p50_ms",
			"concurrency=4; conversations=8; completed=16; workload_options.turns=2")
	})
	t.Run("throughput", func(t *testing.T) {
		compare(t, vllm+" vllm bench throughput --model "+model+" --load-format dummy --dtype float32 --enforce-eager --max-model-len 256 "+
			"--dataset-name random --random-input-len 32 --random-output-len 8 --num-prompts 8 --output-json out.json",
			"total_tok_s request_per_s completed", "engine=vllm; tp=1; output_tokens=8")
	})
	t.Run("sweep", func(t *testing.T) {
		work := folderOf(t, "serve.json", `[{"max_num_seqs": 2}, {"max_num_seqs": 16}]`, "bench.json", `[{"max_concurrency": 4}]`)
		// The server is up already, so its command only waits.
		standIn := "sh -c 'sleep 300' sh --host 127.0.0.1 --port " + server.URL[strings.LastIndex(server.URL, ":")+1:]
		// Without pandas the sweep fails at its last step, summary.csv.
		output, _ := runPeer(t, work, vllm, "vllm", "bench", "sweep", "serve", "--serve-cmd", standIn, "--bench-cmd", client,
			"--after-bench-cmd", "true", "--serve-params", "serve.json", "--bench-params", "bench.json", "--num-runs", "2",
			"--warmup-num-prompts", "2", "--output-dir", "out")
		t.Logf("%s", output)
		const small, large = "flags.max-num-seqs=2; concurrency=4; completed=8; ", "flags.max-num-seqs=16; completed=8; "
		file := onlyResults(t, ReadPaths([]string{filepath.Join(work, "out")}, Options{}))
		// The results' times are whole seconds, which leaves their order to chance.
		for i, placed := range file.rows {
			file.rows[i].position = 10*len(placed.row.Flags["max-num-seqs"]) + placed.row.Repeat
		}
		wantRows(t, file, small+"repeat=0", small+"repeat=1", large+"repeat=0", large+"repeat=1")
	})
}
