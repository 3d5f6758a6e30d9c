// Package runner measures an OpenAI-compatible endpoint: a plan in, rows out.
// It stores nothing and prints nothing. docs/measuring.md defines its metrics.
//
// # Running usage
//
// A count of tokens in every chunk takes vLLM off its fast path, and makes some
// reasoning parsers count the whole reply again at each chunk. So the runner asks
// for it in its trial requests, and afterwards only where nothing else will do:
//
//   - in the decode phase, since a cancelled stream never reaches its total;
//   - where a parser held back a longer trial, or trials came in one chunk each;
//   - where a trial had blank chunks that were no tokens.
//
// The choice changes no workload_id, and stream_options in Plan.ExtraBody
// overrides it. That also exposes a parser which drops text only under load.
//
// # Streams that pass for honest
//
// A gateway that joins up to 4 tokens in every chunk, or 7 without running usage,
// looks like speculative decoding. A buffer of a few events looks like a server
// that writes an event for each speculated token. Neither gets a warning, and
// TPOT is then low by the first arrival's share of the reply. Conversely, a server
// that writes an event for each of 8 or more tokens of a step is taken for a buffer.
//
// # Servers that lack something
//
// Text replaces token ids; nvext.ignore_eos and then min_tokens replace ignore_eos;
// and max_completion_tokens replaces max_tokens. A row names these under
// "fallbacks" in its extra column.
package runner
