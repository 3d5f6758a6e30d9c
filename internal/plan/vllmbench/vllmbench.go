// Package vllmbench says what stands in perfdb run for each flag of vllm bench serve.
package vllmbench

import (
	"cmp"
	"net"
	"path"
	"strings"

	"perfdb/internal/plan/spec"
	"perfdb/internal/text/shell"
)

// A given is a flag on the user's line.
type given struct {
	name   string
	values []string
	line   map[string]string // the first value of every flag
}

// value is the user's, or else a placeholder.
func (g given) value(placeholder string) string {
	return cmp.Or(g.line[g.name], placeholder)
}

// A hint says what to do about a flag.
type hint func(given) string

// IsFlag reports whether a name, without its dashes, is a flag of vllm bench serve that perfdb run lacks.
func IsFlag(name string) bool { return hintFor(spec.Canonical(name)) != nil }

func hintFor(name string) hint {
	if hint := hints[name]; hint != nil {
		return hint
	}
	for _, family := range families {
		if matches, _ := path.Match(family.pattern, name); matches { // the patterns are constants
			return family.hint
		}
	}
	return nil
}

// Hints returns a line for each such flag among the arguments.
func Hints(args []string) []string {
	var lines []string
	for _, flag := range read(args) {
		if hint := hintFor(flag.name); hint != nil {
			lines = append(lines, "--"+flag.name+": "+hint(flag))
		}
	}
	return lines
}

func read(args []string) []given {
	var flags []given
	line := map[string]string{}
	for _, arg := range args {
		if strings.HasPrefix(arg, "--") {
			name, value, hasValue := strings.Cut(arg, "=")
			flags = append(flags, given{name: spec.Canonical(name), line: line})
			if !hasValue {
				continue
			}
			arg = value
		}
		if len(flags) > 0 {
			last := &flags[len(flags)-1]
			last.values = append(last.values, arg)
			line[last.name] = last.values[0]
		}
	}
	return flags
}

func write(flag, value string) string { return "write --" + flag + " " + shell.Quote(value) }

func renamed(flag, placeholder string) hint {
	return func(g given) string { return write(flag, g.value(placeholder)) }
}

func say(text string) hint { return func(given) string { return text } }

func needless(why string) hint { return say("leave it out; " + why) }

// inBody is for a setting that only travels with each request.
func inBody(g given) string {
	return write("extra-body", `{"`+strings.ReplaceAll(g.name, "-", "_")+`": `+g.value("VALUE")+"}")
}

func address(g given) string {
	return write("url", "http://"+net.JoinHostPort(cmp.Or(g.line["host"], "localhost"), cmp.Or(g.line["port"], "8000")))
}

func route(g given) string {
	switch value := g.value(""); {
	case value == "openai-chat" || strings.HasSuffix(value, "/chat/completions"):
		return write("api", "chat")
	case value == "openai" || value == "vllm" || strings.HasSuffix(value, "/completions"):
		return write("api", "completions")
	}
	return "perfdb measures only --api completions and --api chat"
}

func rate(g given) string {
	if strings.EqualFold(g.value(""), "inf") {
		return "leave it out; without --rate, each reply is followed by a new request, --concurrency at a time"
	}
	return write("rate", g.value("N"))
}

func datasetName(g given) string {
	switch g.value("") {
	case "random":
		return write("dataset", "random")
	case "sonnet":
		return write("dataset", "text")
	case "prefix_repetition":
		return "leave it out; --prefix-tokens and --prefix-groups make prompts share a prefix"
	case "burstgpt", "timed_trace", "sharegpt", "custom":
		return datasetPath(g)
	}
	return "perfdb has --dataset random, --dataset text, and --dataset FILE for JSONL or ShareGPT"
}

func datasetPath(g given) string {
	file := cmp.Or(g.line["dataset-path"], "FILE")
	if name := g.line["dataset-name"]; name == "burstgpt" || name == "timed_trace" {
		return write("trace", file)
	}
	return write("dataset", file)
}

func tags(g given) string {
	parts := []string{write("tag", g.value("KEY=VALUE"))}
	for _, value := range g.values[min(1, len(g.values)):] {
		parts = append(parts, shell.Quote(value))
	}
	return strings.Join(parts, " --tag ")
}

var goodputMetrics = map[string]string{"ttft": "ttft_p99_ms", "tpot": "tpot_p99_ms", "e2el": "e2e_p99_ms"}

func goodput(g given) string {
	var limits []string
	for _, value := range g.values {
		if name, ms, ok := strings.Cut(value, ":"); ok && goodputMetrics[name] != "" {
			limits = append(limits, goodputMetrics[name]+"<="+ms)
		}
	}
	return write("slo", cmp.Or(strings.Join(limits, ","), "ttft_p99_ms<=500"))
}

func prefix(g given) string {
	return write("prefix-tokens", g.value("N")) + ", and add as much to --input-tokens, which includes the prefix"
}
