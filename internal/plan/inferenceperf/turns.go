package inferenceperf

import (
	"fmt"
	"math"
	"strconv"

	"perfdb/internal/plan/length"
	"perfdb/internal/text/input"
)

// A stage is what the tool counts in requests, where perfdb counts conversations.
type stage struct {
	at       input.Node
	streams  int // of a closed loop
	rate     float64
	requests int
}

func (s stage) setting(key string, value float64) Setting {
	return Setting{key, derived(s.at, strconv.FormatFloat(value, 'f', -1, 64))}
}

func (r *reader) hasConversations(data input.Node) bool {
	multiTurn := data.Get("shared_prefix").Get("enable_multi_turn_chat")
	kind := word(data.Get("type"))
	return kind == "conversation_replay" || kind == "shared_prefix" && multiTurn.IsSet() && !r.isFalse(multiTurn)
}

// restate replaces each stage's settings.
func (r *reader) restate(settings func(stage) []Setting) {
	r.config.Stages = nil
	for _, s := range r.stages {
		r.config.Stages = append(r.config.Stages, settings(s))
	}
	r.set("session-header", r.sessionHeader)
}

// multiTurnChat is for a shared prefix whose users each have one conversation, which lasts the stage.
func (r *reader) multiTurnChat(users int) {
	r.restate(func(s stage) []Setting {
		conversations := max(min(users, s.requests), 1)
		turns := math.Round(float64(s.requests) / float64(conversations))
		if s.streams == 0 {
			r.note("a stage's rate counts turns; perfdb offers as many in steady traffic, " +
				"beginning conversations at that rate divided by their turns")
			return []Setting{
				s.setting("requests", float64(s.requests)), s.setting("turns", turns),
				s.setting("rate", s.rate/max(turns, 1)), s.setting("think-time", float64(users)/s.rate),
			}
		}
		if sent := conversations * int(turns); sent != s.requests {
			r.note("num_requests %d becomes %d, since perfdb gives each of the %d users as many turns",
				s.requests, sent, conversations)
		}
		return []Setting{
			s.setting("conversations", float64(conversations)), s.setting("turns", turns),
			r.concurrency(s, conversations),
		}
	})
}

// concurrency is at most the conversations, as in the tool, where a turn waits for the one before it.
func (r *reader) concurrency(s stage, conversations int) Setting {
	switch {
	case s.streams < conversations:
		r.note("inference-perf takes turns among all %d conversations at any concurrency; "+
			"perfdb keeps only as many in progress as the concurrency, so the cache has fewer to hold", conversations)
	case s.streams > conversations:
		r.note("concurrency_level %d becomes %d, since each conversation has one request open at a time, "+
			"as in inference-perf", s.streams, conversations)
	}
	return s.setting("concurrency", float64(min(s.streams, conversations)))
}

func (r *reader) conversationReplay(replay input.Node) {
	r.checkKeys(replay, "data.conversation_replay.",
		"seed num_conversations shared_system_prompt_len dynamic_system_prompt_len turns_per_conversation "+
			"input_tokens_per_turn output_tokens_per_turn tool_call_latency_sec max_model_len", "")
	lengthOr := func(key, name string, fallback int) length.Length {
		value := replay.Get(name)
		if !value.IsSet() {
			value = derived(value, strconv.Itoa(fallback))
		}
		return r.setLength(key, value, 0)
	}
	system := lengthOr("prefix-tokens", "shared_system_prompt_len", 8359)
	turns := lengthOr("turns", "turns_per_conversation", 10)
	prompt := lengthOr("input-tokens", "input_tokens_per_turn", 512)
	reply := lengthOr("output-tokens", "output_tokens_per_turn", 256)
	longest := int(r.number(replay.Get("max_model_len"), 225_000))
	r.contextLength(replay.Get("dynamic_system_prompt_len"), longest-system.Tokens-prompt.Promised()-reply.Promised())
	r.thinkTime(replay.Get("tool_call_latency_sec"))
	r.set("seed", replay.Get("seed"))
	r.note("inference-perf begins each conversation at its first turn, and trims one that outgrows max_model_len; " +
		"perfdb begins them part of the way through, and ends one that fills the server's context")

	conversations := int(r.number(replay.Get("num_conversations"), 200))
	r.restate(func(s stage) []Setting {
		requests := s.setting("requests", float64(s.requests))
		if s.streams > 0 {
			return []Setting{requests, r.concurrency(s, conversations)}
		}
		r.note("a stage's rate counts turns; perfdb begins conversations at that rate divided by their mean turns")
		return []Setting{requests, s.setting("rate", s.rate/float64(max(turns.Nominal(), 1)))}
	})
}

// contextLength trims the far end of a distribution to the room that the tool would trim a prompt to.
func (r *reader) contextLength(value input.Node, room int) {
	if !value.IsSet() {
		return
	}
	l := r.length(value, 0)
	if l.Max > room && room > l.Nominal() {
		l.Max = room
	}
	if l.Nominal() > 0 {
		r.set("context-tokens", derived(value, spell(l)))
	}
}

func (r *reader) thinkTime(value input.Node) {
	if !value.IsSet() {
		return
	}
	l := r.length(value, 0)
	least := int(r.number(value.Get("min"), float64(l.Min))) // unlike a length, it may be 0
	text := fmt.Sprintf("%s:%ds:%gs:%ds..%ds", l.Shape, l.Tokens, l.StdDev, least, l.Max)
	switch l.Shape {
	case "":
		text = fmt.Sprintf("%ds", l.Tokens)
	case length.Uniform:
		text = fmt.Sprintf("%ds..%ds", least, l.Max)
	}
	r.set("think-time", derived(value, text))
}
