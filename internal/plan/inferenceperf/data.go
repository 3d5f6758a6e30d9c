package inferenceperf

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"perfdb/internal/plan/length"
	"perfdb/internal/text/input"
)

func (r *reader) data(data input.Node) {
	if trace := data.Get("trace"); trace.IsSet() {
		r.refuse(trace, "data.trace without the trace's times", "give load.type trace_replay, and the file as load.trace")
	}
	kind := data.Get("type")
	prompts, replies := data.Get("input_distribution"), data.Get("output_distribution")
	switch word(kind) {
	case "random", "synthetic":
		if !prompts.IsSet() || !replies.IsSet() {
			r.fail(kind, "data.type %s needs input_distribution and output_distribution", kind.Text)
		}
		if prompts.IsSet() {
			r.config.input = r.setLength("input-tokens", prompts, 0)
		}
		if replies.IsSet() {
			r.config.output = r.setLength("output-tokens", replies, 0)
		}
		if word(kind) == "synthetic" {
			r.set("dataset", derived(kind, "text"))
		}
	case "shared_prefix":
		r.sharedPrefix(data.Get("shared_prefix"))
	case "conversation_replay":
		r.conversationReplay(data.Get("conversation_replay"))
	case "sharegpt":
		if !data.Get("path").IsSet() {
			r.refuse(kind, "data.type shareGPT without data.path", "perfdb downloads nothing, so name the file")
		}
		if prompts.IsSet() || replies.IsSet() {
			r.refuse(kind, "a distribution over data.type shareGPT", "remove it to send the file's own lengths")
		}
		r.set("dataset", data.Get("path"))
	default:
		r.refuse(kind, "data.type "+cmp.Or(kind.Text, "mock (the default)"),
			"use random, synthetic, shared_prefix, conversation_replay or shareGPT, "+
				"or weka_trace_replay with load.type trace_session_replay")
	}
}

// setLength gives a key a count or a distribution, with offset tokens added.
func (r *reader) setLength(key string, value input.Node, offset int) length.Length {
	l := r.length(value, offset)
	r.set(key, derived(value, spell(l)))
	return l
}

func spell(l length.Length) string {
	switch l.Shape {
	case "":
		return strconv.Itoa(l.Tokens)
	case length.Uniform:
		return fmt.Sprintf("%d..%d", l.Min, l.Max)
	}
	deviation := strconv.FormatFloat(l.StdDev, 'f', -1, 64)
	return fmt.Sprintf("%s:%d:%s:%d..%d", l.Shape, l.Tokens, deviation, l.Min, l.Max)
}

// length has the tool's own defaults for what a distribution leaves out.
func (r *reader) length(value input.Node, offset int) length.Length {
	if value.Kind != input.Mapping {
		return length.Length{Tokens: int(r.number(value, 50)) + offset}
	}
	r.checkKeys(value, value.Key+".", "type min max mean std_dev variance skew total_count", "")
	least := int(r.number(value.Get("min"), 10)) + offset
	most := int(r.number(value.Get("max"), 1024)) + offset
	mean := int(math.Round(r.number(value.Get("mean"), 512))) + offset
	deviation := r.number(value.Get("std_dev"), 200)
	if variance := value.Get("variance"); variance.IsSet() {
		deviation = math.Sqrt(r.number(variance, 0))
	}
	shape := cmp.Or(word(value.Get("type")), length.Normal)
	switch {
	case shape == "fixed":
		return length.Length{Tokens: mean}
	case shape == length.Uniform && least == most:
		return length.Length{Tokens: least}
	case shape == length.Uniform:
		return length.Length{Shape: shape, Min: max(1, least), Max: most}
	case shape != length.Normal && shape != length.Lognormal:
		r.refuse(value.Get("type"), value.Key+".type "+shape, "use normal, lognormal, uniform or fixed")
	case mean < least || mean > most:
		r.fail(value, "%s: the mean is outside min and max, which are 10 and 1024 unless set", value.Key)
	}
	if deviation == 0 || least == most {
		return length.Length{Tokens: mean}
	}
	if shape == length.Lognormal && least > 0 {
		r.note("%s: inference-perf shifts a lognormal by min; perfdb keeps its mean and deviation, and clamps",
			value.Key)
	}
	return length.Length{Shape: shape, Tokens: mean, StdDev: deviation, Min: max(1, least), Max: most}
}

func (r *reader) sharedPrefix(shared input.Node) {
	r.checkKeys(shared, "data.shared_prefix.",
		"num_groups num_unique_system_prompts num_prompts_per_group num_users_per_system_prompt "+
			"system_prompt_len question_len output_len seed enable_multi_turn_chat",
		"question_distribution output_distribution multimodal")
	prefixLength := shared.Get("system_prompt_len")
	if prefixLength.Kind == input.Mapping {
		r.refuse(prefixLength, "a distribution for data.shared_prefix.system_prompt_len", "give one length")
	}
	prefix := int(r.number(prefixLength, 100))
	groups := int(r.number(shared.Get("num_groups"), r.number(shared.Get("num_unique_system_prompts"), 10)))
	r.set("prefix-tokens", derived(prefixLength, strconv.Itoa(prefix)))
	r.set("prefix-groups", derived(shared.Get("num_groups"), strconv.Itoa(groups)))
	r.setLength("output-tokens", shared.Get("output_len"), 0)
	if r.hasTurns { // the prefix is then a system prompt, beside what a turn adds
		r.setLength("input-tokens", shared.Get("question_len"), 0)
		users := r.number(shared.Get("num_prompts_per_group"), r.number(shared.Get("num_users_per_system_prompt"), 10))
		r.multiTurnChat(groups * int(users))
	} else {
		r.setLength("input-tokens", shared.Get("question_len"), prefix)
	}
	r.note("perfdb gives every request a new question, where inference-perf repeats num_prompts_per_group of them")
}
