package sim

import (
	"encoding/json"
	"fmt"
	"io"
)

// Chunks are formatted as text, which keeps vLLM's order of keys and costs far
// less than encoding structs. An answer's words need no escaping.

const null = "null"

func (a *answer) fullID() string {
	if a.chat {
		return "chatcmpl-" + a.id
	}
	return "cmpl-" + a.id
}

func (a *answer) chunkOpening() string {
	kind := "text_completion"
	if a.chat {
		kind = "chat.completion.chunk"
	}
	return fmt.Sprintf(`data: {"id":%s,"object":%q,"created":%d,"model":%s,"choices":[`,
		marshal(a.fullID()), kind, a.arrived.Unix(), marshal(a.config.ServedName))
}

func (a *answer) writeRole(w io.Writer) {
	_, _ = fmt.Fprintf(w, `%s{"index":0,"delta":{"role":"assistant","content":""},"logprobs":null,"finish_reason":null}]%s,"prompt_token_ids":null}`+"\n\n",
		a.opening, a.runningUsage(0))
}

// writeTokens writes the chunk that holds the tokens from position from up to to.
func (a *answer) writeTokens(w io.Writer, from, to int) {
	text, finish := a.filler.text(from, to), a.finishAt(to)
	if a.chat {
		if finish != null {
			finish += `,"stop_reason":null`
		}
		_, _ = fmt.Fprintf(w, `%s{"index":0,"delta":{%s},"logprobs":null,"finish_reason":%s,"token_ids":null}]%s}`+"\n\n",
			a.opening, a.chatText(text, from == 0), finish, a.runningUsage(to))
		return
	}
	promptIDs := null
	if from == 0 {
		promptIDs, a.promptIDs = string(marshal(a.promptIDs)), nil
	}
	_, _ = fmt.Fprintf(w, `%s{"index":0,"text":"%s","logprobs":null,"finish_reason":%s,"stop_reason":null,"prompt_token_ids":%s,"token_ids":null}]%s}`+"\n\n",
		a.opening, text, finish, promptIDs, a.runningUsage(to))
}

func (a *answer) finishAt(tokens int) string {
	if tokens < a.outputTokens || a.finishReason == "" {
		return null
	}
	return `"` + a.finishReason + `"`
}

// chatText returns the member of a delta or message that holds text.
func (a *answer) chatText(text string, first bool) string {
	switch field := a.config.Dialect.TextIn; {
	case field != ToolCalls:
		return `"` + string(field) + `":"` + text + `"`
	case first:
		return `"tool_calls":[{"id":"call-0","type":"function","index":0,"function":{"name":"say","arguments":"` + text + `"}}]`
	}
	return `"tool_calls":[{"index":0,"function":{"arguments":"` + text + `"}}]`
}

// runningUsage returns the usage member of a chunk with choices, if it has one.
func (a *answer) runningUsage(tokens int) string {
	switch {
	case a.continuousUsage && a.chat:
		return `,"usage":{` + a.counts(tokens) + `}`
	case a.continuousUsage:
		return `,"usage":{` + a.counts(tokens) + `,"prompt_tokens_details":null}`
	case a.chat:
		return ""
	}
	return `,"usage":null`
}

func (a *answer) counts(tokens int) string {
	return fmt.Sprintf(`"prompt_tokens":%d,"total_tokens":%d,"completion_tokens":%d`, a.promptTokens, a.promptTokens+tokens, tokens)
}

func (a *answer) totalUsage() string {
	usage := "{" + a.counts(a.outputTokens)
	// Without a token, the engine may not have settled a.cached yet.
	if a.config.PromptTokensDetails && a.outputTokens > 0 && a.cached > 0 {
		usage += fmt.Sprintf(`,"prompt_tokens_details":{"cached_tokens":%d}`, a.cached)
	}
	return usage + "}"
}

func (a *answer) writeUsage(w io.Writer) {
	_, _ = fmt.Fprintf(w, `%s],"usage":%s}`+"\n\n", a.opening, a.totalUsage())
}

func writeErrorEvent(w io.Writer, err *apiError) {
	_, _ = fmt.Fprintf(w, "data: %s\n\n", marshal(err.body()))
}

func writeDone(w io.Writer) { _, _ = io.WriteString(w, "data: [DONE]\n\n") }

func (a *answer) wholeBody() object {
	text := a.filler.text(0, a.outputTokens)
	if a.reply != nil {
		text = a.reply.text()
	}
	choice := object{"index": 0, "logprobs": nil, "finish_reason": json.RawMessage(a.finishAt(a.outputTokens)), "stop_reason": nil}
	body := object{"id": a.fullID(), "created": a.arrived.Unix(), "model": a.config.ServedName, "choices": []object{choice}, "system_fingerprint": nil}
	if a.chat {
		body["object"], choice["message"] = "chat.completion", json.RawMessage(`{"role":"assistant",`+a.chatText(text, true)+`}`)
	} else {
		body["object"], choice["text"] = "text_completion", text
	}
	if a.reply != nil {
		a.reply.addDetail(body, choice, a.chat)
	}
	if !a.config.Dialect.NoUsage {
		body["usage"] = json.RawMessage(a.totalUsage())
	}
	return body
}
