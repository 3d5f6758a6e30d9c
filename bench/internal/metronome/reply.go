//go:build linux

package metronome

import "fmt"

// A shape is all that sets one reply's bytes apart from another's.
type shape struct {
	prompt, tokens int
	runningUsage   bool // a client that asks for it pays for the longer chunks
	chat           bool
}

// A reply is a stream as vLLM writes it, encoded once for each shape.
type reply struct {
	wire []byte
	ends []int // ends[n] is the length of the first n tokens' chunks
}

var streamHeader = []byte("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream; charset=utf-8\r\ntransfer-encoding: chunked\r\n\r\n")

const (
	envelope   = `{"id":"cmpl-5f0c1e7a9b3d4c68a2e4f6081b3d5c7e","object":"text_completion","created":1798000000,"model":"` + Model + `","choices":[%s],"usage":%s}`
	choice     = `{"index":0,"text":" the","logprobs":null,"finish_reason":%s,"stop_reason":null,"prompt_token_ids":null,"token_ids":null}`
	chatChoice = `{"index":0,"delta":{"content":" the"},"logprobs":null,"finish_reason":%s,"token_ids":null}`
)

func newReply(s shape) *reply {
	r := &reply{ends: make([]int, s.tokens+1)}
	for n := 1; n <= s.tokens; n++ {
		finish, usage := "null", "null"
		if n == s.tokens {
			finish = `"length"`
		}
		if s.runningUsage {
			usage = s.usage(n)
		}
		r.event(fmt.Sprintf(envelope, s.choice(finish), usage))
		r.ends[n] = len(r.wire)
	}
	r.event(fmt.Sprintf(envelope, "", s.usage(s.tokens)))
	r.event("[DONE]")
	r.wire = append(r.wire, "0\r\n\r\n"...)
	r.ends[s.tokens] = len(r.wire) // the end goes out with the last token
	return r
}

func (s shape) choice(finish string) string {
	if s.chat {
		return fmt.Sprintf(chatChoice, finish)
	}
	return fmt.Sprintf(choice, finish)
}

func (s shape) usage(tokens int) string {
	return fmt.Sprintf(`{"prompt_tokens":%d,"total_tokens":%d,"completion_tokens":%d,"prompt_tokens_details":null}`, s.prompt, s.prompt+tokens, tokens)
}

func (r *reply) event(data string) {
	event := "data: " + data + "\n\n"
	r.wire = fmt.Appendf(r.wire, "%x\r\n%s\r\n", len(event), event)
}

func (r *reply) between(from, to int) []byte { return r.wire[r.ends[from]:r.ends[to]] }
