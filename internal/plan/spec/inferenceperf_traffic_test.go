package spec

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestInferencePerfConversationsAndTracesAreTheseFlags(t *testing.T) {
	const (
		atRate = "load: {stages: [{rate: 20, duration: 5}]}\n"
		users  = `data: {type: shared_prefix, shared_prefix: {num_groups: 2, num_prompts_per_group: 5,
  system_prompt_len: 100, question_len: 30, output_len: 9, enable_multi_turn_chat: true}}`
		usersFlags = "--prefix-tokens 100 --prefix-groups 2 --isl 30 --osl 9 "
		agents     = `
api: {session_id_header_key: X-Session-ID}
data:
  type: conversation_replay
  conversation_replay:
    num_conversations: 6
    max_model_len: 9000
    shared_system_prompt_len: 500
    dynamic_system_prompt_len: {type: lognormal, min: 100, max: 50000, mean: 4000, std_dev: 900}
    turns_per_conversation: {type: uniform, min: 2, max: 8}
    input_tokens_per_turn: {type: fixed, mean: 244}
    tool_call_latency_sec: {min: 0, max: 60, mean: 3, std_dev: 1.5}`
		agentsFlags = "--session-header X-Session-ID --prefix-tokens 500 --context-tokens lognormal:4000:900:100..8000 " +
			"--turns 2..8 --isl 244 --osl 256 --think-time normal:3s:1.5s:0s..60s "
	)
	for config, flags := range map[string]string{
		someLoad + users:  usersFlags + "--conversations 10 --turns 4 --concurrency 8",
		atRate + users:    usersFlags + "--turns 10 --rate 2 --requests 100 --think-time 500ms",
		someLoad + agents: agentsFlags + "--concurrency 6 --requests 40",
		atRate + agents:   agentsFlags + "--rate 4 --requests 100",

		`load: {type: trace_replay, trace: {file: a.csv, format: AzurePublicDataset}, stages: [{rate: 1, duration: 30}]}
data: {type: random, trace: {file: ./a.csv, format: AzurePublicDataset}}`: "--trace a.csv",

		`load: {type: trace_session_replay, stages: [{concurrent_sessions: 2, num_sessions: 5}, {concurrent_sessions: 0}]}
data: {type: weka_trace_replay, weka_trace_replay: {trace_directory: weka, trace_idle_gap_cap_seconds: 1.5}}`: "" +
			"--trace weka --max-gap 1.5s --stage 'concurrency=2 conversations=5' --stage phase=serve",
	} {
		if diff := cmp.Diff(jobOf(t, "", flags).Points, jobOf(t, config, "").Points); diff != "" {
			t.Errorf("%s\n%s", config, diff)
		}
	}
}
