package secret

import (
	"strings"
	"testing"
)

func TestRedact(t *testing.T) {
	// Each % stands for a secret.
	for _, pattern := range []string{
		"vllm serve m --api-key % --port 1",
		"vllm serve m --api_key=% % -tp 2",
		"vllm serve m --api-k % '%' \\\n  \"%\" 2>&1 | tee log",
		"vllm serve m --api-key \\ \r\n % && echo done",
		"vllm serve --hf-token % m",
		"llama-server -hft % -c 1",
		"HF_TOKEN=% VLLM_API_KEY='%' AWS_SECRET_ACCESS_KEY=% vllm serve m",
		`docker run --env "HUGGING_FACE_HUB_TOKEN=%" -e NGC_KEY=% -eHF_TOKEN=% --env=HF_TOKEN=% image`,
		`bash -c "vllm serve m --api-key %"`,
		`bash -c "HF_TOKEN=% vllm serve m --api-key \"%\""`,
		`--kv-transfer-config '{"extra":{"password": "%", "n": 1}}' --x.auth_token %`,
		`["--api-key", "%", "--port", "1"]`,
		"- --api-key\n- %\n- --port",
		`non-default args: {'api_key': %, 'port': 1}`,
		`curl -H "Authorization: %" -H 'X-Api-Key: %' https://me:%@host/v1?key=%&n=1`,
		"docker login -u me -p % && git clone https://%@host/x",
		"api_key: %\nport: 1",
		"DYN_ETCD_PASS=% VLLM_STORE_PASS='%' LMCACHE_PW=% MY_PWD=% serve --redis-pass %",
		"docker run -e CACHE_PASS=% image\nCACHE_CREDS: %",
		"echo ${HF_TOKEN:-%} ((",
	} {
		text, want := strings.ReplaceAll(pattern, "%", "hunter2"), strings.ReplaceAll(pattern, "%", Redacted)
		if got := Redact(text); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if got := Redact(want); got != want {
			t.Errorf("redacted twice: %s\nwant %s", got, want)
		}
	}
}

func TestRedactLeavesTheRest(t *testing.T) {
	for _, text := range []string{
		"vllm serve m --max-num-batched-tokens 1 --max-num-batched-token 2 --tokenizer t --tokenizer-mode auto",
		"--long-prefill-token-threshold 1 --ssl-keyfile k --api-server-count 2 --allow-credentials --hf-token -tp 2",
		"TOKENIZERS_PARALLELISM=false PWD=/x perfdb run --api chat --url http://host:8000/v1?n=1",
		`{"time_to_first_token": 1, "eos_token": "x", "key": "gpu", "api_key": null, "pass_config": {}}`,
		"docker run org/secret:v1",
		"VLLM_ENABLE_NORM_PASS=1 SGLANG_TWO_PASS='off' TORCHINDUCTOR_CUSTOM_PASS=my.fuse VLLM_BYPASS=all OLDPWD=/x",
		`{"post_grad_custom_post_pass": "my.fuse", "first_pass": "x", "SLO_PASS": "partly"}`,
	} {
		if got := Redact(text); got != text {
			t.Errorf("got  %s\nwant %s", got, text)
		}
	}
}

func TestRedactURL(t *testing.T) {
	for address, want := range map[string]string{
		"http://me:pw@host:1/v1?api-key=k&v=1": "http://me:<redacted>@host:1/v1?api-key=<redacted>&v=1",
		"me:pw@host:1":                         "<redacted>@host:1",
		"http://[::1]:8000/v1":                 "http://[::1]:8000/v1",
	} {
		if got := RedactURL(address); got != want {
			t.Errorf("%s gives %s, want %s", address, got, want)
		}
	}
}

func TestRedactJSON(t *testing.T) {
	const pattern = `{"z":1.50,"apiKey":"%","api_key":null,"headers":{"Authorization":["%"]},"max_tokens":3,` +
		`"env":[{"name":"HF_TOKEN","value":"%"},"HF_TOKEN=%"],"args":["--api-key","%","--port",1],"cmd":"x --api-key %"}`
	got := RedactJSON([]byte(strings.ReplaceAll(pattern, "%", "a hunter2")))
	want := strings.ReplaceAll(strings.Replace(pattern, "key %", "key % %", 1), "%", Redacted)
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAUnitPerTokenIsNoSecret(t *testing.T) {
	for name, want := range map[string]bool{
		"Bytes/token": false, "KV (KiB / token)": false, "J/token": false, "$/1M token": false,
		"github/token": true, "secrets/token": true, "MS_TOKEN": true,
	} {
		if IsName(name) != want {
			t.Errorf("IsName(%q) is not %v", name, want)
		}
	}
}
