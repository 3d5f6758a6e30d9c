package launch

import "testing"

func TestARunnableLaunchHasItsVariablesAndNoInterpreter(t *testing.T) {
	env := map[string]string{"VLLM_A": "1", "VLLM_B": "x y", "not; a name": "1"}
	const both = "VLLM_A=1 VLLM_B='x y'"
	for text, want := range map[string]string{
		"": "",
		"/opt/env/bin/python3.11 /opt/env/bin/vllm serve m -tp 2": both + " vllm serve m -tp 2",
		"/usr/bin/python3 -m sglang.launch_server --model-path m": both + " python3 -m sglang.launch_server --model-path m",
		"VLLM_A=1 vllm serve m":                                   "VLLM_B='x y' VLLM_A=1 vllm serve m",
		"cd /srv && vllm serve m":                                 "export " + both + "\ncd /srv && vllm serve m",
		"docker run vllm/vllm-openai --model m":                   "docker run vllm/vllm-openai --model m",
		"vllm serve m --api-key '<redacted>'":                     both + " vllm serve m --api-key ${SECRET_1}",
	} {
		if got := Runnable(text, env); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}
