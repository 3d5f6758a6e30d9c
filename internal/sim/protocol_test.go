package sim

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
)

var created = regexp.MustCompile(`"created":\d+`)

func transcript(r reply) string {
	return created.ReplaceAllString(strings.Join(r.lines, "\n"), `"created":0`)
}

// The expected lines have the keys of vLLM 0.10.2's, in its order.
func TestCompletionStream(t *testing.T) {
	r := listen(t, Config{Model: "m"}).post(completionsPath, `"model":"m","prompt":[7,8],"max_tokens":2,`+withUsage)
	const opening = `{"id":"cmpl-1","object":"text_completion","created":0,"model":"m","choices":[`
	equal(t, "stream", transcript(r), strings.Join([]string{
		opening + `{"index":0,"text":" the","logprobs":null,"finish_reason":null,"stop_reason":null,"prompt_token_ids":[7,8],"token_ids":null}],"usage":null}`,
		opening + `{"index":0,"text":" old","logprobs":null,"finish_reason":"length","stop_reason":null,"prompt_token_ids":null,"token_ids":null}],"usage":null}`,
		opening + `],"usage":{"prompt_tokens":2,"total_tokens":4,"completion_tokens":2}}`,
		"[DONE]",
	}, "\n"))
}

func TestChatStream(t *testing.T) {
	r := listen(t, Config{Model: "m"}).post(chatPath, hello+`,"max_completion_tokens":2,`+withRunning)
	const opening = `{"id":"chatcmpl-1","object":"chat.completion.chunk","created":0,"model":"m","choices":[`
	equal(t, "stream", transcript(r), strings.Join([]string{
		opening + `{"index":0,"delta":{"role":"assistant","content":""},"logprobs":null,"finish_reason":null}],"usage":{"prompt_tokens":16,"total_tokens":16,"completion_tokens":0},"prompt_token_ids":null}`,
		opening + `{"index":0,"delta":{"content":" the"},"logprobs":null,"finish_reason":null,"token_ids":null}],"usage":{"prompt_tokens":16,"total_tokens":17,"completion_tokens":1}}`,
		opening + `{"index":0,"delta":{"content":" old"},"logprobs":null,"finish_reason":"length","stop_reason":null,"token_ids":null}],"usage":{"prompt_tokens":16,"total_tokens":18,"completion_tokens":2}}`,
		opening + `],"usage":{"prompt_tokens":16,"total_tokens":18,"completion_tokens":2}}`,
		"[DONE]",
	}, "\n"))
}

func TestAnswers(t *testing.T) {
	const lengthAndReason = "[usage.completion_tokens,choices.0.finish_reason]"
	for name, tc := range map[string]struct {
		dialect                  Dialect
		route, body, query, want string
	}{
		"default limit":        {Dialect{}, completionsPath, `"prompt":"a","max_completion_tokens":3`, lengthAndReason, `[16,"length"]`},
		"end of sequence":      {Dialect{}, completionsPath, `"prompt":"a","max_tokens":30`, lengthAndReason, `[20,"stop"]`},
		"ignore_eos":           {Dialect{}, completionsPath, `"prompt":"a","max_tokens":30,"ignore_eos":true`, lengthAndReason, `[30,"length"]`},
		"min_tokens":           {Dialect{}, completionsPath, `"prompt":"a","max_tokens":30,"min_tokens":25`, lengthAndReason, `[25,"stop"]`},
		"ignore_eos ignored":   {Dialect{NoIgnoreEOS: true}, completionsPath, `"prompt":"a","max_tokens":30,"ignore_eos":true`, lengthAndReason, `[20,"stop"]`},
		"chat fills context":   {Dialect{}, chatPath, hello + `,"ignore_eos":true`, "usage.total_tokens", "64"},
		"chat max_tokens":      {Dialect{}, chatPath, hello + `,"max_tokens":2`, "choices.0.message.content", " the old"},
		"content parts":        {Dialect{}, chatPath, `"messages":[{"role":"user","content":[{"type":"text","text":"Hello world"}]}]`, "usage.prompt_tokens", "16"},
		"batch of one":         {Dialect{}, completionsPath, `"prompt":[ [1, 2, 3] ]`, "usage.prompt_tokens", "3"},
		"text gains a token":   {Dialect{}, completionsPath, `"prompt":"Hello world"`, "usage.prompt_tokens", "6"},
		"tokenize":             {Dialect{}, "/tokenize", `"prompt":"Hello world"`, "[count,tokens.#,max_model_len]", "[6,6,64]"},
		"tokenize plainly":     {Dialect{}, "/tokenize", `"prompt":"Hello world","add_special_tokens":false`, "count", "5"},
		"tokenize chat":        {Dialect{}, "/tokenize", hello, "count", "16"},
		"detokenize":           {Dialect{}, "/detokenize", `"tokens":[72,259]`, "prompt", "Ha"},
		"usage not asked for":  {Dialect{}, completionsPath, `"prompt":"a","stream":true`, "usage", ""},
		"running usage":        {Dialect{}, completionsPath, `"prompt":"a","max_tokens":2,` + withRunning, "usage.completion_tokens", "1|2|2"},
		"no usage":             {Dialect{NoUsage: true}, completionsPath, `"prompt":"a","max_tokens":1,` + withRunning, "[usage,choices.0.text]", `[null," the"]|[]`},
		"reasoning":            {Dialect{TextIn: Reasoning}, chatPath, hello + `,"max_tokens":2,` + withUsage, "choices.0.delta.reasoning", " the| old"},
		"tool calls":           {Dialect{TextIn: ToolCalls}, chatPath, hello + `,"max_tokens":2,` + withUsage, "choices.0.delta.tool_calls.0.function.arguments", " the| old"},
		"only OpenAI's fields": {Dialect{RefuseUnknownFields: true}, completionsPath, `"prompt":"a","max_tokens":1`, "choices.0.text", " the"},
	} {
		t.Run(name, func(t *testing.T) {
			r := listen(t, Config{MaxModelLen: 64, Fixed: &Fixed{}, Dialect: tc.dialect}).post(tc.route, tc.body)
			equal(t, "status", r.status, http.StatusOK)
			equal(t, tc.query, r.each(tc.query), tc.want)
		})
	}
}

func TestRefusals(t *testing.T) {
	for name, tc := range map[string]struct {
		config      Config
		route, body string
		status      int
		want        string
	}{
		"wrong model":       {Config{}, completionsPath, `"model":"other","prompt":"a"`, 404, `{"error":{"message":"The model ` + "`other`" + ` does not exist.","type":"NotFoundError","param":null,"code":404}}`},
		"too long":          {Config{MaxModelLen: 10}, completionsPath, forced(0, 7, 4), 400, "context length is 6 tokens. However, your request has 7 input tokens"},
		"chat too long":     {Config{MaxModelLen: 20}, chatPath, hello + `,"max_tokens":5`, 400, "context length is 20 tokens and your request has 16 input tokens"},
		"beyond the cache":  {Config{KVTokens: 32}, completionsPath, forced(0, 30, 3), 400, "needs 33 tokens of KV cache"},
		"no tokens wanted":  {Config{}, completionsPath, forced(0, 1, 0), 400, "at least 1"},
		"bad type":          {Config{}, completionsPath, `"prompt":"a","max_tokens":"many"`, 400, "max_tokens"},
		"empty prompt":      {Config{}, completionsPath, `"prompt":[]`, 400, "non-empty"},
		"batch":             {Config{}, completionsPath, `"prompt":["a","b"]`, 400, "one string"},
		"no messages":       {Config{}, chatPath, `"prompt":"a"`, 400, "messages"},
		"empty salt":        {Config{}, completionsPath, `"prompt":"a","cache_salt":""`, 400, "cache_salt"},
		"options alone":     {Config{}, completionsPath, `"prompt":"a","stream_options":{}`, 400, "stream=True"},
		"unknown id":        {Config{}, completionsPath, `"prompt":[999999],` + withUsage, 200, "Token id 999999 is out of vocabulary"},
		"detokenize bad id": {Config{}, "/detokenize", `"tokens":[-1]`, 400, "out of vocabulary"},
		"no token ids":      {Config{Dialect: Dialect{NoTokenIDs: true}}, completionsPath, `"prompt":[1]`, 400, "must be a string"},
		"no tokenize":       {Config{Dialect: Dialect{NoTokenize: true}}, "/tokenize", `"prompt":"a"`, 404, `{"detail":"Not Found"}`},
		"unknown fields":    {Config{Dialect: Dialect{RefuseUnknownFields: true}}, completionsPath, `"prompt":"a","ignore_eos":true,` + withRunning, 400, "`ignore_eos`, `continuous_usage_stats`"},
	} {
		t.Run(name, func(t *testing.T) {
			r := listen(t, tc.config).post(tc.route, tc.body)
			equal(t, "status", r.status, tc.status)
			if got := transcript(r); !strings.Contains(got, tc.want) {
				t.Errorf("got %s, want it to contain %s", got, tc.want)
			}
		})
	}
}

func TestKeyGuardsOnlyV1(t *testing.T) {
	c := listen(t, Config{APIKey: "key", Model: "org/model", ServedName: "short"})
	for path, want := range map[string]int{"/health": 200, "/version": 200, "/metrics": 200, "/v1/models": 401} {
		equal(t, path, c.get(path).status, want)
	}
	equal(t, "refusal", transcript(c.post(completionsPath, `"prompt":"a"`)), `{"error":"Unauthorized"}`)
	c.key = "key"
	equal(t, "model", c.get("/v1/models").each("data.0.[id,root,owned_by,max_model_len]"), `["short","org/model","perfdb-sim",32768]`)
}
