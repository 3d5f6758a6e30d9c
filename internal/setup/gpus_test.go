package setup

import (
	"testing"

	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

func checkCommands(t *testing.T, readings []reading) {
	for _, r := range readings {
		t.Run(r.text, func(t *testing.T) {
			setup, notes := described(t, Stated{LaunchCmd: r.text})
			r.check(t, setup, notes)
		})
	}
}

func TestOnlyTheRanksBehindAPortCount(t *testing.T) {
	const serve = "vllm serve m -tp 2 -dp 8 "
	oneRank := []string{"gpu_count is 2, since the server's port reaches 1 of its 8 data-parallel ranks; " +
		"if the load went to all of them through a balancer, give --gpus 16"}
	checkCommands(t, []reading{
		{serve + "--data-parallel-rank 0", pairs{"gpu_count": "2", "dp": "8"}, oneRank},
		{serve + "--data-parallel-rank $RANK", pairs{"gpu_count": "2"}, oneRank},
		{serve + "--data-parallel-external-lb", pairs{"gpu_count": "2"}, oneRank},
		{serve + "--data-parallel-multi-port-external-lb -dpl 4", pairs{"gpu_count": "2"}, oneRank},
		{serve + "--data-parallel-hybrid-lb -dpl 4", pairs{"gpu_count": "8"}, []string{"4 of its 8"}},
		{serve + "--data-parallel-start-rank 4 -dpl 4", pairs{"gpu_count": "8"}, []string{"4 of its 8"}},
		{serve + "--data-parallel-start-rank $R -dpl $N", pairs{"gpu_count": ""}, []string{"--data-parallel-size-local ($N)"}},
		{serve + "-dpl 4", pairs{"gpu_count": "16"}, nil}, // the other nodes are headless
	})
}

func TestVariablesInACommand(t *testing.T) {
	checkCommands(t, []reading{
		{"MODEL=${NAME:-org/m}\nTP=${TP:-4}\nvllm serve \"$MODEL\" -tp \"$TP\" --port ${PORT:-1}",
			pairs{"model": "org/m", "tp": "4", "gpu_count": "4"}, []string{"default is recorded for NAME, TP;"}},
		{": ${TP:=2}; vllm serve m -tp ${TP:?} ${EXTRA:-}", pairs{"gpu_count": "2"}, []string{"EXTRA, TP"}},
		{"TP=8; vllm serve m -tp ${TP:-4}", pairs{"tp": "8"}, nil},
		{`A="-tp 2"; eval "exec vllm serve m $A"`, pairs{"tp": "2"}, nil},
		{"T=${HF_TOKEN:-hunter2}; vllm serve m --seed 1 --port $T", pairs{"flags": "map[seed:1]"}, nil},
		{"NCCL_ALGO=$A vllm serve $DIR/m --max-num-seqs ${N:+8} --seed $(date +%s)",
			pairs{"model": "", "flags": "", "env": ""}, []string{"the model ($DIR/m), --max-num-seqs (${N:+8}), --seed"}},
		{"TP=2; if [ $B ]; then TP=8; fi; vllm serve m -tp $TP", pairs{"tp": "", "gpu_count": ""}, []string{"(${TP})"}},
		{"TP=2; [ $B ] && TP=8; vllm serve m -tp $TP", pairs{"tp": ""}, []string{"(${TP})"}},
		{"[ $B ] || TP=8; vllm serve m -tp ${TP:-2}", pairs{"tp": ""}, []string{"(${TP})"}},
		{"case $G in a) TP=4;; b) TP=8;; esac; vllm serve m -tp $TP", pairs{"tp": ""}, []string{"(${TP})"}},
		{"TP=1; for TP in 2 4; do vllm serve m -tp $TP; done", pairs{"tp": ""}, []string{"(${TP})"}},
		{"[ $B ] && export NCCL_ALGO=Ring; vllm serve m", pairs{"env": ""}, []string{"NCCL_ALGO"}},
		{`A="-tp 2"; [ $B ] && A="$A -pp 2"; vllm serve m $A`, pairs{"gpu_count": ""}, []string{"further flags"}},
		{"TP=2; if [ $B ]; then TP=8; else vllm serve m -tp $TP; fi", pairs{"tp": "2"}, nil},
		{"cd /x && TP=8 && vllm serve m -tp $TP", pairs{"tp": "8"}, nil},
		{"A=1 && TP=8; vllm serve m -tp $TP", pairs{"tp": "8"}, nil},
		{"vllm serve m -pcp $N", pairs{"gpu_count": ""}, []string{"--prefill-context-parallel-size"}},
	})
}

func TestTensorRTLLMOptions(t *testing.T) {
	withFile := func(text, command string) string { return "cat > o.yaml <<EOF\n" + text + "\nEOF\n" + command }
	const pair = "trtllm-serve disaggregated -c o.yaml"
	checkCommands(t, []reading{
		{"trtllm-serve m --tp_size 2 --cp_size 4", pairs{"gpu_count": "8"}, nil},
		{"trtllm-serve m --extra_llm_api_options o.yaml", pairs{"tp": "", "gpu_count": ""}, []string{"flags in o.yaml are not"}},
		{withFile("tensor_parallel_size: 8\nmax_batch_size: 4", "trtllm-serve m --extra_llm_api_options o.yaml"),
			pairs{"gpu_count": "8", "flags": "map[max-batch-size:4 tensor-parallel-size:8]"}, nil},
		{withFile("tensor_parallel_size: 8", "trtllm-serve m --config o.yaml --tp_size 2"),
			pairs{"tp": "2"}, []string{"is 2 in the command, which is recorded, and 8 in its options file"}},
		{pair, pairs{"model": "", "tp": "", "gpu_count": ""}, []string{"flags in o.yaml are not"}},
		{withFile("model: org/m\ncontext_servers: {num_instances: 3, tensor_parallel_size: 2, urls: [a]}\n"+
			"generation_servers: {tensor_parallel_size: 4, pipeline_parallel_size: 2}", pair),
			pairs{"model": "org/m", "tp": "4", "gpu_count": "14", "flags.prefill.replicas": "3", "flags.prefill.urls": ""}, nil},
		{withFile("context_servers: {urls: [a]}\ngeneration_servers: {urls: [b]}", pair), pairs{"tp": "", "gpu_count": ""}, nil},
	})
}

func TestGPUsBehindAMeasuredURL(t *testing.T) {
	remote := func(dp *int, engines int) Observed {
		server := schema.Setup{Engine: launch.VLLM, Model: "org/m", DP: dp}
		if dp != nil {
			server.TP, server.PP = new(2), new(1)
		}
		return Observed{Server: From("system_fingerprint", server), Engines: engines}
	}
	command, err := launch.Parse("vllm serve org/m -tp 2")
	if err != nil {
		t.Fatal(err)
	}
	local := remote(nil, 1)
	local.Process = &Command{Command: command, Origin: OriginProcess}
	three := []byte(workload("a", "3", tp2))
	unresolved := []byte(workload("a", "1", `args: ["/weights/$(NAME)", -tp, $(TP)]`))
	const hybrid = "vllm serve org/m -dp 8 -dpl 2 --data-parallel-hybrid-lb"
	for name, c := range map[string]struct {
		stated   Stated
		observed Observed
		columns  pairs
		notes    []string
	}{
		"one rank on /metrics":  {Stated{}, remote(new(8), 1), pairs{"gpu_count": "2", "dp": "8"}, []string{"1 of its 8"}},
		"two ranks on /metrics": {Stated{}, remote(new(8), 2), pairs{"gpu_count": "4", "dp": "8"}, []string{"2 of its 8"}},
		"behind a gateway":      {Stated{}, remote(new(8), 0), pairs{"gpu_count": "16"}, nil},
		"hybrid, as stated":     {Stated{LaunchCmd: hybrid}, remote(nil, 2), pairs{"gpu_count": "2", "dp": "8"}, []string{"2 of its 8"}},
		"settled by --gpus":     {Stated{GPUs: 16}, remote(new(8), 1), pairs{"gpu_count": "16"}, nil},
		"a service":             {Stated{SetupFrom: three}, remote(nil, 1), pairs{"gpu_count": "6"}, []string{"give --gpus 2"}},
		"a port-forward":        {Stated{SetupFrom: three, GPUs: 2}, remote(nil, 1), pairs{"gpu_count": "2"}, nil},
		"a process here":        {Stated{SetupFrom: three}, local, pairs{"gpu_count": "2"}, nil},
		"the server knows more": {Stated{SetupFrom: unresolved}, remote(nil, 1), pairs{"model": "org/m", "tp": ""}, []string{"$(TP)"}},
		"the process knows all": {Stated{SetupFrom: unresolved}, local, pairs{"model": "org/m", "gpu_count": "2"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			setup, notes := Combine(c.stated, c.observed)
			reading{columns: c.columns, notes: c.notes}.check(t, setup, notes)
		})
	}
}

func TestGPUsBehindTwoURLs(t *testing.T) {
	pair := workload("prefill", "2", tp2) + workload("decode", "1", tp2)
	for name, c := range map[string]struct {
		stated Stated
		gpus   string
		notes  []string
	}{
		"two ranks":       {Stated{LaunchCmd: "vllm serve m -tp 2 -dp 2 --data-parallel-rank 0"}, "4", nil},
		"two of two":      {Stated{SetupFrom: []byte(workload("a", "2", tp2))}, "4", nil},
		"two of three":    {Stated{SetupFrom: []byte(workload("a", "3", tp2))}, "4", []string{"though 3 are described"}},
		"two into a pair": {Stated{SetupFrom: []byte(pair)}, "6", nil},
	} {
		t.Run(name, func(t *testing.T) {
			one, notes := Combine(c.stated, Observed{Engines: 1, OneOfSeveral: true})
			setup, more := CombineReplicas([]schema.Setup{one, one}, c.stated)
			reading{columns: pairs{"gpu_count": c.gpus}, notes: c.notes}.check(t, setup, append(notes, more...))
		})
	}
}
