// Package sim is a server that speaks vLLM's protocol and loads no model. Its
// timings follow from its Config, so a client's measurements can be held to a
// known truth, and it can fail or speak like another engine on demand.
package sim

import (
	"cmp"
	"time"
)

// Owner is the owned_by of the served model, which marks results as simulated.
const Owner = "perfdb-sim"

// Config describes a server. A zero field takes the value that WithDefaults
// gives it, and no number may be negative.
type Config struct {
	Model      string // the checkpoint: root in /v1/models
	ServedName string // the name that requests use; Model if empty
	Version    string // the answer to /version
	APIKey     string // guards /v1 only

	MaxModelLen         int    // the limit on prompt plus max_tokens
	MaxNumSeqs          int    // requests that one engine runs at once
	MaxBatchedTokens    int    // once a step has this many prompt tokens, no more requests join it; 0 is no limit
	KVTokens            int    // one engine's KV cache, rounded down to blocks of 16
	KVCacheDtype        string // shown in /metrics; see ShiftOf for its effect on answers
	Engines             int    // data-parallel engines
	NoPrefixCaching     bool   // no request reuses another's blocks
	PromptTokensDetails bool   // usage reports cached_tokens
	EOSAfter            int    // the length of an answer without ignore_eos

	// TokensPerChunk applies after the first token, which goes out alone as
	// under vLLM's --stream-interval.
	TokensPerChunk int

	// AcceptLength turns speculative decoding on. It is the mean number of
	// tokens, 1 or more, that each step after its first gives a request.
	AcceptLength float64

	Timing  Timing // the batching model; the defaults apply only if all of it is zero
	Fixed   *Fixed // if set, replaces the batching model
	Fault   Fault  // see also Server.SetFault
	Answers Answers
	GPUs    GPUs
	Dialect Dialect
	Record  bool // keep every generation request for Server.Requests
}

// WithDefaults returns c with its zero fields filled in.
func (c Config) WithDefaults() Config {
	c.Model = cmp.Or(c.Model, "sim-model")
	c.ServedName = cmp.Or(c.ServedName, c.Model)
	c.Version = cmp.Or(c.Version, "0.10.2")
	c.MaxModelLen = cmp.Or(c.MaxModelLen, 32768)
	c.MaxNumSeqs = cmp.Or(c.MaxNumSeqs, 256)
	c.KVTokens = cmp.Or(c.KVTokens, 1<<20)
	c.KVCacheDtype = cmp.Or(c.KVCacheDtype, "auto")
	c.Answers.Noise = cmp.Or(c.Answers.Noise, new(1e-5))
	c.GPUs.PerEngine = cmp.Or(c.GPUs.PerEngine, 1)
	c.GPUs.IdleWatts = cmp.Or(c.GPUs.IdleWatts, 100)
	c.GPUs.BusyWatts = cmp.Or(c.GPUs.BusyWatts, 700)
	c.GPUs.Exporter = cmp.Or(c.GPUs.Exporter, DCGM)
	c.Engines = cmp.Or(c.Engines, 1)
	c.EOSAfter = cmp.Or(c.EOSAfter, 20)
	c.TokensPerChunk = cmp.Or(c.TokensPerChunk, 1)
	c.Timing = cmp.Or(c.Timing, Timing{Base: 5 * time.Millisecond, PerSeq: 100 * time.Microsecond, PerPrefillToken: 10 * time.Microsecond})
	c.Dialect.TextIn = cmp.Or(c.Dialect.TextIn, Content)
	return c
}

// throttled returns how long work of d takes at the GPUs' speed.
func (c *Config) throttled(d time.Duration) time.Duration {
	return time.Duration(float64(d) / c.GPUs.speed())
}

// Timing is the batching model. An engine works in steps, each of which gives
// every running request one token. A request's first step also computes the
// part of its prompt that the prefix cache lacks, while the others wait.
type Timing struct {
	Base            time.Duration // the cost of any step
	PerSeq          time.Duration // added for each running request
	PerPrefillToken time.Duration // added for each uncached prompt token
}

// Step returns the true time of a step over batch requests that computes
// prefillTokens prompt tokens. Step(n, 0) is the time per token of n streams,
// and Step(1, p) is the TTFT of a cold prompt of p tokens on an idle engine.
func (t Timing) Step(batch, prefillTokens int) time.Duration {
	return t.Base + time.Duration(batch)*t.PerSeq + time.Duration(prefillTokens)*t.PerPrefillToken
}

// Fixed gives every request the same timing under any load: nothing queues.
type Fixed struct {
	TTFT     time.Duration
	PerToken time.Duration
}

// Latency returns the time from a request's arrival to its nth token, from 1.
func (f Fixed) Latency(n int) time.Duration {
	return f.TTFT + time.Duration(n-1)*f.PerToken
}

// A Dialect lists the ways in which other engines and gateways differ from
// vLLM. The zero value is vLLM.
type Dialect struct {
	TextIn              TextField     // where a chat answer's text goes
	EarlyRole           bool          // the role chunk comes at once, not with the first token
	KeepAlive           time.Duration // if set, the interval between comments in a stream
	NoUsage             bool          // no answer has usage
	NoTokenize          bool          // /tokenize and /detokenize are 404
	NoMetrics           bool          // /metrics is 404
	NoTokenIDs          bool          // a prompt of token ids is a 400
	NoLogprobs          bool          // a request for log probabilities is a 400
	OtherTokenizer      bool          // text has other ids, and is cut in other places
	NoIgnoreEOS         bool          // ignore_eos and min_tokens are accepted and do nothing
	RefuseUnknownFields bool          // a field beyond OpenAI's own API is a 400
}

// A TextField is the key of a chat delta that holds the text.
type TextField string

// The keys that engines use.
const (
	Content          TextField = "content"
	Reasoning        TextField = "reasoning"
	ReasoningContent TextField = "reasoning_content"
	ToolCalls        TextField = "tool_calls"
)
