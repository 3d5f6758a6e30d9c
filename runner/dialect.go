package runner

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"perfdb/schema"
)

// A dialect is what a server accepts beyond the portable request. The zero
// value is that request: a text prompt, max_tokens and stream.
type dialect struct {
	tokenIDs     bool
	usage        bool
	runningUsage bool
	newLimitName bool   // max_completion_tokens in place of max_tokens
	forceLength  string // one of lengthFields, or "" if replies may end early
}

// The fields that keep a reply from ending early, best first.
const (
	ignoreEOS      = "ignore_eos"
	nvextIgnoreEOS = "nvext.ignore_eos" // older Dynamo
	minTokens      = "min_tokens"
)

var lengthFields = []string{ignoreEOS, nvextIgnoreEOS, minTokens}

// A format writes request bodies. All but the lengths and the prompt is encoded once.
type format struct {
	chat      bool
	head      []byte // up to the value of the length limit
	minTokens bool
}

func (r *Runner) format(d dialect) format {
	fields := map[string]any{"model": r.model, "stream": true}
	if d.runningUsage {
		fields["stream_options"] = map[string]bool{"include_usage": true, "continuous_usage_stats": true}
	} else if d.usage {
		fields["stream_options"] = map[string]bool{"include_usage": true}
	}
	switch d.forceLength {
	case ignoreEOS:
		fields[ignoreEOS] = true
	case nvextIgnoreEOS:
		fields["nvext"] = map[string]bool{ignoreEOS: true}
	}
	maps.Copy(fields, r.plan.ExtraBody)
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })

	head, _ := json.Marshal(fields) // Validate has tried the user's part
	limit := `,"max_tokens":`
	if d.newLimitName {
		limit = `,"max_completion_tokens":`
	}
	_, usersOwn := r.plan.ExtraBody[minTokens]
	return format{
		chat:      r.plan.API == schema.APIChat,
		head:      append(head[:len(head)-len("}")], limit...),
		minTokens: d.forceLength == minTokens && !usersOwn,
	}
}

// body takes the parts of the value of "prompt", or of "messages" on chat.
func (f format) body(content [][]byte, output int) [][]byte {
	middle := strconv.Itoa(output)
	if f.minTokens {
		middle += `,"min_tokens":` + middle
	}
	if f.chat {
		middle += `,"messages":`
	} else {
		middle += `,"prompt":`
	}
	return slices.Concat([][]byte{f.head, []byte(middle)}, content, [][]byte{[]byte("}")})
}

// content makes a generated prompt the user's one message on chat.
func (f format) content(prompt [][]byte) [][]byte {
	if !f.chat {
		return prompt
	}
	return slices.Concat([][]byte{[]byte(`[{"role":"user","content":`)}, prompt, [][]byte{[]byte("}]")})
}

// fallbacks names what was used where the server lacks something that vLLM has.
func (r *Runner) fallbacks(s *source) map[string]string {
	used := map[string]string{}
	if r.wantsTokenIDs() && !r.dialect.tokenIDs && s.name == DatasetRandom {
		used["prompt"] = "text"
	}
	if s.estimated {
		used["prompt_length"] = "estimated"
	}
	if !r.dialect.usage {
		used["usage"] = "none"
	} else if !r.dialect.runningUsage {
		used["usage"] = "final"
	}
	if r.dialect.forceLength == "" {
		used["output_length"] = "not forced"
	} else if r.dialect.forceLength != ignoreEOS {
		used["output_length"] = r.dialect.forceLength
	}
	if r.dialect.newLimitName {
		used["length_limit"] = "max_completion_tokens"
	}
	return used
}

func (r *Runner) wantsTokenIDs() bool {
	return r.plan.API == schema.APICompletions && r.sources[DatasetRandom] != nil
}
