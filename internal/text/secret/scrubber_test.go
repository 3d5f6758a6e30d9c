package secret

import (
	"fmt"
	"strings"
	"testing"

	"perfdb/schema"
)

func TestLoginsAndProxiesLoseTheirSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"echo k3y | docker login -u me --password-stdin": "echo <redacted> | docker login -u me --password-stdin",
		"curl -sSu me:k3y https://host/x":                "curl -sSu me:<redacted> https://host/x",
		"curl --user 'me:k3y' host":                      "curl --user 'me:<redacted>' host",
		"wandb login k3y && x":                           "wandb login <redacted> && x",
		"sshpass -p k3y ssh box vllm serve m":            "sshpass -p <redacted> ssh box vllm serve m",
		"HTTPS_PROXY=me:k3/y@proxy:3128 x":               "HTTPS_PROXY=me:<redacted>@proxy:3128 x",
		"OTEL_EXPORTER_OTLP_HEADERS=team=k3y x":          "OTEL_EXPORTER_OTLP_HEADERS=<redacted> x",
		"https://me:k3/y@host/a":                         "https://me:<redacted>@host/a",
		"Authentication: k3y":                            "Authentication: <redacted>",
		"http://host:8000/models/a@b":                    "http://host:8000/models/a@b",
		"SGLANG_USE_AITER_FP8_PER_TOKEN=1":               "SGLANG_USE_AITER_FP8_PER_TOKEN=1",
		"Time to first token: tune/n=4":                  "Time to first token: tune/n=4",
	} {
		if got := Redact(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMessagesKeepTheirWords(t *testing.T) {
	for _, text := range []string{
		"--api-key is needed here", "give --token or set it", "the token: none was given", "bad password: it is empty",
	} {
		if got := RedactMessage(text); got != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
	if got := RedactMessage("ran --api-key k3y and HF_TOKEN=word"); strings.Contains(got, "k3y") || strings.Contains(got, "word") {
		t.Error(got)
	}
}

func TestOnlyLikelySecretsAreLearntFromTheEnvironment(t *testing.T) {
	var s Scrubber
	s.LearnEnvironment([]string{
		"HF_TOKEN=plain-value-1\r", "DEPLOY_KEY=0123456789abcdef0", "PIP_INDEX_URL=https://me:plain-value-2@host",
		"DB_PASSWORD=production", "SERIES_KEY=nightly-h200", "SSH_AUTH=/run/agent", "OPENAI_API_KEY=EMPTY",
	})
	const plain = "production nightly-h200 /run/agent EMPTY"
	got := s.Text("plain-value-1 0123456789abcdef0 plain-value-2 " + plain)
	if got != "<redacted> <redacted> <redacted> "+plain {
		t.Error(got)
	}
}

func TestARowIsCleanedInEveryColumnAndSharesNothing(t *testing.T) {
	const key = "plain-value-1"
	var s Scrubber
	s.LearnArgs([]string{"run", "--api-key", key})
	var row schema.Result
	shared := map[string]string{"note": key}
	for _, column := range schema.Results.Columns {
		for _, value := range []any{key, []string{key}, shared} {
			if !strings.HasSuffix(column.Name, "_id") && column.Set(&row, value) == nil {
				break
			}
		}
	}
	s.Row(&row)
	for _, column := range schema.Results.Columns {
		if got := column.Get(&row); got != nil && strings.Contains(fmt.Sprint(got), key) {
			t.Errorf("%s holds %v", column.Name, got)
		}
	}
	if shared["note"] != key || row.GPU != Redacted {
		t.Errorf("the shared map is %v, and the GPU %q", shared, row.GPU)
	}
}

func TestAShortSecretLeavesNamesAsTheyAre(t *testing.T) {
	var s Scrubber
	s.LearnEnvironment([]string{"DB_PASSWORD=llama3"})
	var given Values
	given.Add("llama.cpp")
	given.Add(`say-"k3y"-twice`)
	given.AddCommand("MODEL_KEY=Qwen/Qwen3-8B; vllm serve $MODEL_KEY", func(string) string { return "" })
	s.Learn(given)
	const names = "meta/llama3-8b --parser llama3 /opt/llama.cpp-b1/m.gguf Qwen/Qwen3-8B"
	if got := s.Text(names + ` llama.cpp llama.cpp say-\"k3y\"-twice`); got != names+strings.Repeat(" <redacted>", 3) {
		t.Error(got)
	}
	if got := s.Message("meta/llama3-8b refused llama3."); got != "meta/llama3-8b refused <redacted>." {
		t.Error(got)
	}
}
