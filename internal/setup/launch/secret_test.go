package launch

import (
	"fmt"
	"strings"
	"testing"

	"perfdb/internal/text/secret"
)

func TestAwkwardSecretsNeverSurvive(t *testing.T) {
	for _, text := range []string{
		`vllm serve m --api-key "a hunter2`,
		`vllm serve m --api-key 'a hunter2' -x`,
		`vllm serve m --api-key a"b"hunter2`,
		`vllm serve m --api-key a&hunter2`,
		`vllm serve m --api-key -Xhunter2`,
		`vllm serve m --api-key $(echo hunter2)`,
		`vllm serve m --api-key true-hunter2`,
		`HF_TOKEN=none-hunter2 vllm serve m`,
		`K=hunter2; vllm serve m --api-key "$K"`,
		`docker run -e "DB_PASSWORD=a hunter2" vllm/vllm-openai`,
		`vllm serve s3://me:a@hunter2@host/m`,
		`vllm serve m --note hf_hunter2aaaaaaaaaaaaaaaaaaaa`,
		`api_key=['a', 'hunter2']`,
	} {
		command, err := Parse(text)
		if got := fmt.Sprint(command, err, secret.Redact(text)); strings.Contains(got, "hunter2") {
			t.Errorf("%s gives %s", text, got)
		}
	}
	command, _ := ParseArgs([]string{"vllm", "serve", "m", "--api-key", "a hunter2", "hunter2", "--hf-token=b hunter2"}, pairs{"HF_TOKEN": "hunter2"})
	if want := "vllm serve m --api-key <redacted> <redacted> --hf-token=<redacted>"; command.Text != want || strings.Contains(fmt.Sprint(command), "hunter2") {
		t.Errorf("got %v, want the text %s", command, want)
	}
}
