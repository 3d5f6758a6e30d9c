package spec

import (
	"fmt"
	"strings"

	"perfdb/internal/text/suggest"
)

// A Key is a flag of `perfdb run` and, with underscores, a key of a spec file.
type Key struct {
	Name  string
	Group Group
	Kind  Kind
	// Usage is the flag's help. It is empty where the command defines the flag itself.
	Usage string
}

// A Group says what a key applies to.
type Group int

// The groups. Only the keys of GroupWorkload may differ between workloads.
const (
	GroupEndpoint Group = iota
	GroupWorkload
	GroupRun
	GroupSetup
	GroupExperiment
)

// A Kind says how a key's value is written.
type Kind int

// The kinds.
const (
	Text   Kind = iota
	Number      // text that a stored spec holds as a number
	List        // comma-separated, or a YAML list
	Pairs       // a repeated flag, or a YAML map
	Switch
	Object // JSON, or a YAML map
)

// The keys that code refers to more than once.
const (
	keyURL         = "url"
	keyAPIKey      = "api-key"
	keyHeader      = "header"
	keyExtraBody   = "extra-body"
	keyPhase       = "phase"
	keyInput       = "input-tokens"
	keyOutput      = "output-tokens"
	keyConcurrency = "concurrency"
	keyPerGPU      = "concurrency-per-gpu"
	keyRate        = "rate"
	keyRequests    = "requests"
	keyDuration    = "duration"
	keyDataset     = "dataset"
	keyStage       = "stage"
	keySweep       = "sweep"
)

// Keys are in the order of the help.
var Keys = []Key{
	{keyURL, GroupEndpoint, List, "the server's `URL`; several take requests in turn (default " + defaultURL + ")"},
	{"model", GroupEndpoint, Text, "the `name` to ask for (default: the one served)"},
	{"api", GroupEndpoint, Text, "the `route`: completions or chat (default completions)"},
	{keyAPIKey, GroupEndpoint, Text, "the server's `key` (default $OPENAI_API_KEY); never stored"},
	{keyHeader, GroupEndpoint, Pairs, "a request header, as `'Name: value'`; repeatable"},
	{keyExtraBody, GroupEndpoint, Object, "a `JSON` object merged over each request's body"},
	{"metrics-url", GroupEndpoint, Text, "the `URL` of the server's metrics (default: its /metrics)"},
	{"stall-timeout", GroupEndpoint, Text, "give up when the whole server is silent for this `time` (default 10m)"},

	{keyPhase, GroupWorkload, List, "a `list` of serve, prefill and decode (default serve)"},
	{keyInput, GroupWorkload, List, "a `list` of prompt lengths: 128, 8K, 512..2048, normal:1024:200 (default 1024); also --isl"},
	{keyOutput, GroupWorkload, List, "a `list` of reply lengths, written the same way (default 128); also --osl"},
	{keyConcurrency, GroupWorkload, List, "a `list` of numbers of open requests (default 16); with --rate, a cap"},
	{keyPerGPU, GroupWorkload, List, "the same `list`, multiplied by the GPUs in use"},
	{keyRate, GroupWorkload, List, "a `list` of requests a second, sent whether or not replies come"},
	{"arrival", GroupWorkload, Text, "the `shape` of --rate: poisson, constant or gamma (default poisson)"},
	{"burstiness", GroupWorkload, Number, "the `shape` of gamma arrivals: 1 is Poisson, less is burstier"},
	{keyRequests, GroupWorkload, Number, "`number` of requests a point (default: 4 × concurrency, at least 32)"},
	{keyDuration, GroupWorkload, Text, "stop sending after this `time`; in the decode phase, the window (30s)"},
	{"warmup", GroupWorkload, Number, "`number` of unmeasured requests before a point (default: a few short ones)"},
	{keyDataset, GroupWorkload, Text, "prompts: random, text, or a JSONL or ShareGPT `file` (default random)"},
	{"prefix-tokens", GroupWorkload, Number, "`length` of the start that the prompts of a group share"},
	{"prefix-groups", GroupWorkload, Number, "`number` of different shared prefixes (default 1)"},
	{"distinct-prompts", GroupWorkload, Switch, "in the decode phase, give each stream its own prompt"},

	{keyStage, GroupRun, Pairs, "one workload of several, as `'rate=5 duration=30s'`; repeatable"},
	{"pause", GroupRun, Text, "idle `time` between points"},
	{"repeat", GroupRun, Number, "`number` of passes over the points; with --start, of launches (default 1)"},
	{"seed", GroupRun, Number, "the `number` that fixes lengths and arrivals"},
	{"slo", GroupRun, List, "`limits` that give goodput, as 'ttft_p99_ms<=500,tpot_p50_ms<=50'"},
	{"find-max", GroupRun, Switch, "search for the most concurrency, or rate, that holds --slo"},
	{"kv-tokens", GroupRun, Number, "the KV cache's size in `tokens` (default: from /metrics)"},
	{"ignore-capacity", GroupRun, Switch, "run decode cells that exceed the KV cache"},

	{"name", GroupSetup, Text, ""},
	{"tag", GroupSetup, Pairs, ""},
	{"launch-cmd", GroupSetup, Text, ""},
	{"setup-from", GroupSetup, Text, ""},
	{"gpu", GroupSetup, Text, ""},
	{"gpus", GroupSetup, Number, ""},
	{"quantization", GroupSetup, Text, ""},
	{"engine-commit", GroupSetup, Text, ""},
	{"launch-id", GroupSetup, Text, ""},

	{"ready-timeout", GroupExperiment, Text, "the `time` that a started server has to become healthy (default 20m)"},
	{keySweep, GroupExperiment, Pairs, "values for {n} in --start, as `n=128,256`; repeat it for a product"},
	{"check", GroupExperiment, Text, "gate the run `AGAINST` a baseline file, an aicr overlay or a REF"},
	{"push", GroupExperiment, Text, ""},
}

var aliases = map[string]string{
	"isl": keyInput, "osl": keyOutput, "urls": keyURL, "headers": keyHeader, "tags": "tag",
	"workloads": keyStage, "stages": keyStage,
}

// Canonical returns the Key.Name that a flag or key stands for, in any letter
// case and with underscores or dashes. Another name is only respelt.
func Canonical(name string) string {
	name = strings.ReplaceAll(strings.ToLower(strings.TrimLeft(name, "-")), "_", "-")
	if full, ok := aliases[name]; ok {
		return full
	}
	return name
}

func lookup(name string) (Key, bool) {
	for _, key := range Keys {
		if key.Name == name {
			return key, true
		}
	}
	return Key{}, false
}

func isWorkloadKey(name string) bool {
	key, ok := lookup(name)
	return ok && key.Group == GroupWorkload
}

// keyNamed finds the key that a user wrote in a file or a --stage.
func keyNamed(written string, inWorkload bool) (Key, error) {
	name := Canonical(written)
	key, ok := lookup(name)
	switch {
	case name == "start" || name == "stop":
		return Key{}, fmt.Errorf("a spec never runs a program; give --%s on the command line", name)
	case !ok:
		known := []string{"isl", "osl"}
		for _, key := range Keys {
			if !inWorkload || key.Group == GroupWorkload {
				known = append(known, key.fileName())
			}
		}
		hint := suggest.Hint(written, known)
		if hint == "" {
			hint = "; the keys are the flags of perfdb run --help"
		}
		return Key{}, fmt.Errorf("unknown key %q%s", written, hint)
	case inWorkload && key.Group != GroupWorkload:
		return Key{}, fmt.Errorf("%s applies to the whole run, so it cannot be set for one workload", written)
	}
	return key, nil
}

// fileName is the key as a spec file has it.
func (k Key) fileName() string {
	switch k.Name {
	case keyStage:
		return "workloads"
	case keyHeader, "tag":
		return k.Name + "s"
	}
	return strings.ReplaceAll(k.Name, "-", "_")
}

// setting splits a list into its items, and keeps the last of several single values.
func (k Key) setting(texts []string, where string) setting {
	s := setting{where: where}
	switch k.Kind {
	case List:
		for _, text := range texts {
			if k.Name == keyURL && strings.ContainsAny(text, "@?") { // a password or query may hold a comma
				s.texts = append(s.texts, text)
			} else {
				s.texts = append(s.texts, splitList(text)...)
			}
		}
	case Pairs:
		s.texts = texts
	default:
		s.texts = texts[max(0, len(texts)-1):]
	}
	return s
}
