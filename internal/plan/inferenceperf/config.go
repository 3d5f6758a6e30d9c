// Package inferenceperf reads a config of inference-perf. It gives the settings
// with which `perfdb run` offers the same load, and the workload that an import
// of the tool's own reports stands for, so that the two pair.
package inferenceperf

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/plan/length"
	"perfdb/internal/text/input"
	"perfdb/internal/text/suggest"
	"perfdb/schema"
)

// A Config is what a file asks for.
type Config struct {
	Settings []Setting   // for the whole run
	Stages   [][]Setting // one for each point
	Notes    []string    // where perfdb will differ from inference-perf
	Stated   Stated

	input, output length.Length // of generated prompts without a shared prefix
	extraBody     string
}

// Stated is what a file says outright, with none of the tool's defaults. The ids
// of imports are made from it, so how it is read must never change.
type Stated struct {
	Engine, Model, URL    string
	API                   string // as in a row; empty for one that perfdb lacks
	Dataset               string // data.type, in lower case
	InputMean, OutputMean *int   // of generated prompts without a shared prefix
	Concurrency           *int   // of the only stage
	Rate                  *float64
}

// A Setting gives a key of `perfdb run` a value, which has the place in the file that it comes from.
type Setting struct {
	Key   string
	Value input.Node
}

// Matches tells a config from a spec of perfdb's own.
func Matches(root input.Node) bool {
	return slices.ContainsFunc([]string{"load", "data", "server", "api"},
		func(section string) bool { return root.Get(section).Kind == input.Mapping })
}

// Read returns all that it understands of a config. The error is the first
// reason why perfdb could not offer its load, which an import need not mind.
func Read(root input.Node) (Config, error) {
	var r reader
	// The tokenizer, metrics, report and storage sections do not shape the load.
	r.checkKeys(root, "", "api data load server tokenizer metrics report storage", "circuit_breakers")
	r.server(root.Get("server"))
	r.api(root.Get("api"))
	load, data := root.Get("load"), root.Get("data")
	r.common(load, data)
	switch word(load.Get("type")) {
	case "trace_replay":
		r.traceReplay(load, data)
	case "trace_session_replay":
		r.sessionReplay(load, data)
	default:
		r.hasTurns = r.hasConversations(data)
		r.load(load)
		r.data(data)
	}
	r.goodput(root.Get("report").Get("goodput").Get("constraints"))
	return r.config, r.err
}

// Describe gives a workload the lengths and options that perfdb's own run of the config has.
func (c Config) Describe(w *schema.Workload) {
	options := map[string]string{}
	describe := func(l length.Length, tokens **int, option string) {
		if l.Nominal() < 1 {
			return
		}
		*tokens = new(l.Nominal())
		if l.Varies() {
			options[option] = l.Describe()
		}
	}
	describe(c.input, &w.InputTokens, "input_distribution")
	describe(c.output, &w.OutputTokens, "output_distribution")
	if c.extraBody != "" {
		options["extra_body"] = c.extraBody
	}
	if len(options) > 0 {
		w.Options = options
	}
}

// A reader builds a Config, and remembers the first error.
type reader struct {
	config Config
	err    error

	hasTurns      bool // the load is of conversations, whose stages are restated
	stages        []stage
	sessionHeader input.Node // for a load that has conversations
}

func (r *reader) fail(at input.Node, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("line %d: %w", at.Line, fmt.Errorf(format, args...))
	}
}

func (r *reader) refuse(at input.Node, setting, advice string) {
	r.fail(at, "%s would change the load, and perfdb does not support it; %s", setting, advice)
}

func (r *reader) note(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	if !slices.Contains(r.config.Notes, note) {
		r.config.Notes = append(r.config.Notes, note)
	}
}

// checkKeys fails on a key that is set and is not among the known words.
func (r *reader) checkKeys(section input.Node, prefix, known, unsupported string) {
	if section.IsSet() && section.Kind != input.Mapping {
		r.fail(section, "%s must be a map", strings.TrimSuffix(prefix, "."))
	}
	for _, entry := range section.Items {
		switch {
		case !entry.IsSet() || slices.Contains(strings.Fields(known), entry.Key):
		case slices.Contains(strings.Fields(unsupported), entry.Key):
			if entry.Text != "0" && !strings.EqualFold(entry.Text, "false") { // a saved config spells out what is off
				r.refuse(entry, prefix+entry.Key, "remove it to measure without it")
			}
		default:
			r.fail(entry, "unknown key %s%s%s", prefix, entry.Key, suggest.Hint(entry.Key, strings.Fields(known)))
		}
	}
}

// set gives a key of the whole run a value, if there is one.
func (r *reader) set(key string, value input.Node) {
	if value.IsSet() {
		r.config.Settings = append(r.config.Settings, Setting{key, value})
	}
}

// derived is a value that was worked out from a place in the file.
func derived(at input.Node, text string) input.Node {
	return input.Node{Kind: input.Scalar, Key: at.Key, Line: at.Line, Text: text}
}

// word is a scalar that names one of a few choices.
func word(value input.Node) string {
	return strings.ToLower(strings.TrimSpace(value.Text))
}

func (r *reader) number(value input.Node, fallback float64) float64 {
	if !value.IsSet() {
		return fallback
	}
	number := statedNumber(value)
	if number == nil {
		r.fail(value, "%s: %q is not a number of 0 or more", value.Key, value.Text)
		return 0
	}
	return *number
}

// statedNumber is nil for anything but a number of 0 or more.
func statedNumber(value input.Node) *float64 {
	number, err := strconv.ParseFloat(value.Text, 64)
	if err != nil || !(number >= 0) || math.IsInf(number, 0) {
		return nil
	}
	return &number
}

func statedCount(value input.Node) *int {
	number := statedNumber(value)
	if number == nil || *number > math.MaxInt32 {
		return nil
	}
	return new(int(math.Round(*number)))
}

func (r *reader) isFalse(value input.Node) bool {
	if !value.IsSet() {
		return false
	}
	on, err := input.ParseSwitch(value.Text)
	if err != nil {
		r.fail(value, "%s: %w", value.Key, err)
	}
	return err == nil && !on
}

func (r *reader) server(server input.Node) {
	r.checkKeys(server, "server.", "type base_url model_name ignore_eos api_key", "cert_path key_path")
	kind, url, model := server.Get("type"), server.Get("base_url"), server.Get("model_name")
	if word(kind) == "mock" {
		r.refuse(kind, "server.type mock", "perfdb sim starts a simulated server")
	}
	r.config.Stated.Engine = kind.Text
	r.config.Stated.URL = url.Text
	r.config.Stated.Model = model.Text
	r.set("url", url)
	r.set("model", model)
	r.set("api-key", server.Get("api_key"))
	if ignore := server.Get("ignore_eos"); r.isFalse(ignore) {
		r.config.extraBody = `{"ignore_eos":false}`
		r.set("extra-body", derived(ignore, r.config.extraBody))
	}
}

var apis = map[string]string{
	"completion": schema.APICompletions, "completions": schema.APICompletions, "chat": schema.APIChat,
}

func (r *reader) api(api input.Node) {
	r.checkKeys(api, "api.", "type streaming headers session_id_header_key",
		"slo_unit slo_tpot_header slo_ttft_header response_format session_token_header_key")
	kind := api.Get("type")
	r.config.Stated.API = apis[word(kind)]
	if kind.IsSet() && r.config.Stated.API == "" {
		r.refuse(kind, "api.type "+kind.Text, "use completion or chat")
	}
	r.set("api", kind)
	r.set("header", api.Get("headers"))
	r.sessionHeader = api.Get("session_id_header_key")
	streaming := api.Get("streaming")
	if r.isFalse(streaming) {
		r.refuse(streaming, "api.streaming false", "perfdb times tokens as they arrive, so set it to true")
	} else if !streaming.IsSet() {
		r.note("api.streaming is not set, so inference-perf would not stream; perfdb always does")
	}
}

func (r *reader) goodput(constraints input.Node) {
	metrics := map[string]string{"ttft": "ttft_p99_ms", "tpot": "tpot_p99_ms", "request_latency": "e2e_p99_ms"}
	var rules []string
	for _, limit := range constraints.Items {
		if metric, ok := metrics[limit.Key]; ok && limit.IsSet() {
			rules = append(rules, metric+"<="+limit.Text+"s")
		} else if limit.IsSet() {
			r.note("goodput leaves out report.goodput.constraints.%s", limit.Key)
		}
	}
	if len(rules) > 0 {
		r.set("slo", derived(constraints, strings.Join(rules, ",")))
	}
}
