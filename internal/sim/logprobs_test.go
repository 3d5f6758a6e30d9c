package sim

import (
	"strings"
	"testing"
)

func TestDetailOfAnswers(t *testing.T) {
	const (
		two   = `"prompt":"Hi","max_tokens":2,` // three tokens with the first
		echo  = `"prompt":"Hi","echo":true,"logprobs":0,`
		chat  = hello + `,"max_tokens":2,`
		brief = `"messages":[{"role":"user","content":"One word, please"}],"max_tokens":64,"temperature":0`
	)
	for name, tc := range map[string]struct{ route, body, query, want string }{
		"logprobs":        {completionsPath, two + `"logprobs":20`, "choices.0.logprobs.[tokens.#,text_offset.0,top_logprobs.1.@keys.#]", "[2,0,20]"},
		"token ids":       {completionsPath, two + `"return_token_ids":true`, "choices.0.[prompt_token_ids,token_ids.#]", "[[256,72,267],2]"},
		"prompt logprobs": {completionsPath, two + `"prompt_logprobs":0`, "choices.0.prompt_logprobs.[#,0,1.72.decoded_token,1.72.@keys]", `[3,null,"H",["logprob","rank","decoded_token"]]`},
		"echo alone":      {completionsPath, echo + `"max_tokens":0`, "[choices.0.text,choices.0.logprobs.tokens.2,choices.0.logprobs.token_logprobs.0,usage.completion_tokens]", `["Hi","i",null,0]`},
		"echo and reply":  {completionsPath, echo + `"max_tokens":1,"return_tokens_as_token_ids":true`, "choices.0.logprobs.tokens.[#,1]", `[4,"token_id:72"]`},
		"echo as ids":     {completionsPath, echo + `"max_tokens":0,"return_token_ids":true`, "choices.0.[text,logprobs.tokens,token_ids,prompt_logprobs.#]", `["",[],[],3]`},
		"chat logprobs":   {chatPath, chat + `"logprobs":true,"top_logprobs":5`, "choices.0.logprobs.content.[#,0.top_logprobs.#,0.bytes.0]", "[2,5,32]"},
		"chat prompt":     {chatPath, chat + `"prompt_logprobs":1,"return_token_ids":true`, "[prompt_logprobs.#,prompt_token_ids.#,choices.0.token_ids.#]", "[16,16,2]"},
		"ends by itself":  {chatPath, brief, "choices.0.finish_reason", "stop"},
		"ignore_eos":      {chatPath, brief + `,"ignore_eos":true`, "usage.completion_tokens", "64"},
		"greedy load":     {chatPath, chat + `"temperature":0,"stream":true`, "choices.0.delta.content", "| the| old"},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, tc.query, listen(t, Config{Fixed: &Fixed{}}).post(tc.route, tc.body).each(tc.query), tc.want)
		})
	}
}

func TestLogprobsRefused(t *testing.T) {
	c := listen(t, Config{})
	for fields, want := range map[string]string{
		`"logprobs":true,"top_logprobs":21`: "max allowed: 20",
		`"prompt_logprobs":21`:              "max allowed: 20",
		`"prompt_logprobs":-2`:              "negative",
		`"top_logprobs":2`:                  "must be set to true",
		`"logprobs":5`:                      "boolean",
		`"prompt_logprobs":1,"stream":true`: "stream=True",
	} {
		if r := c.post(chatPath, hello+","+fields); r.status != 400 || !strings.Contains(transcript(r), want) {
			t.Errorf("%s: got %d %s, want 400 and %q", fields, r.status, transcript(r), want)
		}
	}
	c = listen(t, Config{Dialect: Dialect{NoLogprobs: true}})
	equal(t, "with logprobs", c.post(chatPath, hello+`,"logprobs":true`).status, 400)
	equal(t, "without", c.post(chatPath, hello+`,"logprobs":false,"temperature":0`).status, 200)
}

func TestBrokenCacheGarblesOnlyHits(t *testing.T) {
	c := listen(t, Config{Answers: Answers{Break: Cache, Noise: new(0.0)}})
	ask := func(fields string) string {
		return c.post(completionsPath, `"temperature":0,"prompt":"`+prose+`"`+fields).each("choices.0.text")
	}
	cold := ask("")
	equal(t, "the warm reply is the cold one", ask("") == cold, false)
	equal(t, "salted", ask(`,"cache_salt":"a"`), cold)
	equal(t, "scored, which reads no cache", ask(`,"prompt_logprobs":0`), cold)
}

func TestOtherTokenizer(t *testing.T) {
	r := listen(t, Config{Dialect: Dialect{OtherTokenizer: true}}).post("/tokenize", `"prompt":"Hello world"`)
	equal(t, "count and the id of H", r.each("[count,tokens.1]"), "[5,172]")
}
