package setup

import (
	"strings"
	"testing"
)

func TestDescriptionsWithoutAContainer(t *testing.T) {
	const values = `
image: {repository: vllm/vllm-openai, tag: v0.11.0}
env:
  - {name: VLLM_ATTENTION_BACKEND, value: FLASHINFER}
  - {name: HF_TOKEN, value: hunter2}
`
	given := pairs{"engine": "vllm", "engine_version": "0.11.0", "env.VLLM_ATTENTION_BACKEND": "FLASHINFER", "tp": ""}
	checkDescriptions(t, map[string]reading{
		"values that leave the command to the chart": {text: values, columns: given},
		"such values with a sidecar":                 {text: values + "proxy: {image: nginx}\n", columns: given},
		"a script": {
			text:    "#!/bin/sh\nmodel=org/m\nHF_TOKEN=hunter2 vllm serve $model \\\n  -tp 2\n",
			columns: pairs{"engine": "vllm", "model": "org/m", "gpu_count": "2"},
		},
	})
}

func TestADamagedManifestIsNoScript(t *testing.T) {
	const text = "kind: Deployment\nspec: [\n  command: |\n    vllm serve org/m\n"
	if err := (Stated{SetupFrom: []byte(text)}).Validate(); err == nil || !strings.Contains(err.Error(), "not valid YAML") {
		t.Errorf("the error is %v", err)
	}
}
