package api

// A Dialect is what a server accepts beyond the portable request. The zero
// value is that request: a text prompt, max_tokens and stream.
type Dialect struct {
	TokenIDs     bool
	usage        bool
	runningUsage bool
	newLimitName bool   // max_completion_tokens in place of max_tokens
	lengthField  string // one of lengthFields, or "" if replies may end early
}

// The fields that keep a reply from ending early, best first.
const (
	ignoreEOS      = "ignore_eos"
	nvextIgnoreEOS = "nvext.ignore_eos" // older Dynamo
	minTokens      = "min_tokens"
)

var lengthFields = []string{ignoreEOS, nvextIgnoreEOS, minTokens}

// WithoutRunningUsage asks for the count of tokens only at a reply's end.
func (d Dialect) WithoutRunningUsage() Dialect {
	d.runningUsage = false
	return d
}

// fields returns those that are the same in every request.
func (d Dialect) fields() map[string]any {
	fields := map[string]any{"stream": true}
	if d.runningUsage {
		fields["stream_options"] = map[string]bool{"include_usage": true, "continuous_usage_stats": true}
	} else if d.usage {
		fields["stream_options"] = map[string]bool{"include_usage": true}
	}
	switch d.lengthField {
	case ignoreEOS:
		fields[ignoreEOS] = true
	case nvextIgnoreEOS:
		fields["nvext"] = map[string]bool{ignoreEOS: true}
	}
	return fields
}

// Fallbacks names what is used where the server lacks a field that vLLM has.
func (d Dialect) Fallbacks() map[string]string {
	used := map[string]string{}
	if !d.usage {
		used["usage"] = "none"
	} else if !d.runningUsage {
		used["usage"] = "final"
	}
	if d.lengthField == "" {
		used["output_length"] = "not forced"
	} else if d.lengthField != ignoreEOS {
		used["output_length"] = d.lengthField
	}
	if d.newLimitName {
		used["length_limit"] = "max_completion_tokens"
	}
	return used
}
