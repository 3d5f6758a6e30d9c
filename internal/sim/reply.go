package sim

import (
	"slices"
	"strings"
)

// A modelReply is what the language model made of one request.
type modelReply struct {
	detail       detail
	tokenizer    tokenizer
	prompt       []int
	promptText   string     // for an echo
	scored       []position // of the prompt, if asked for
	generated    []position
	finishReason string
}

// wantsModel tells a request that looks at the reply from load, which gets the filler.
func (b *requestBody) wantsModel() bool {
	greedy := b.Temperature != nil && *b.Temperature == 0
	return !b.Stream && (greedy || b.isWanted())
}

func (m *languageModel) reply(req *Request, body *requestBody, dialect Dialect, cacheHit bool) *modelReply {
	r := &modelReply{detail: body.detail, tokenizer: m.tokenizer, prompt: req.Prompt, promptText: body.Prompt.text}
	if body.Prompt.ids != nil {
		r.promptText = m.tokenizer.decode(req.Prompt...)
	}
	p := m.newPass()
	if body.PromptLogprobs != nil {
		r.scored = p.score(req.Prompt)
	} else {
		p.read(req.Prompt...)
	}
	least, ignoreStop := body.MinTokens, body.IgnoreEOS
	if dialect.NoIgnoreEOS {
		least, ignoreStop = 0, false
	}
	r.generated, r.finishReason = p.generate(least, req.MaxTokens, ignoreStop, cacheHit)
	return r
}

func (r *modelReply) ids() []int {
	ids := make([]int, len(r.generated))
	for i, p := range r.generated {
		ids[i] = p.token
	}
	return ids
}

func (r *modelReply) text() string {
	text := strings.ReplaceAll(r.tokenizer.decode(r.ids()...), endOfTurn, "")
	if r.echoes() {
		return r.promptText + text
	}
	return text
}

// echoes is false with return_token_ids, where vLLM gives the prompt as ids alone.
func (r *modelReply) echoes() bool { return r.detail.Echo && !r.detail.ReturnTokenIDs }

// addDetail adds to a response what its request asked for.
func (r *modelReply) addDetail(body, choice object, chat bool) {
	w := logprobWriter{tokenizer: r.tokenizer, tokensAsIDs: r.detail.TokensAsIDs}
	ofPrompt := choice
	if chat {
		ofPrompt = body
	}
	ofPrompt["prompt_logprobs"], ofPrompt["prompt_token_ids"], choice["token_ids"] = nil, nil, nil
	if n := r.detail.PromptLogprobs; n != nil {
		ofPrompt["prompt_logprobs"] = w.prompt(r.scored, *n)
	}
	if r.detail.ReturnTokenIDs {
		ofPrompt["prompt_token_ids"], choice["token_ids"] = r.prompt, r.ids()
	}
	switch n := r.detail.replyLogprobs; {
	case n == nil:
	case chat:
		choice["logprobs"] = w.chat(r.generated, *n)
	case r.echoes():
		choice["logprobs"] = w.completion(slices.Concat(r.scored, r.generated), *n)
	default:
		choice["logprobs"] = w.completion(r.generated, *n)
	}
}
