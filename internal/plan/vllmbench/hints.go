package vllmbench

var (
	stored       = needless("every run is stored with each request, and --json prints its rows")
	noTokenizer  = needless("perfdb needs no tokenizer, since the server counts the tokens")
	percentiles  = needless("the usual percentiles are always stored, and perfdb sql gives any other")
	plotted      = needless("perfdb report draws a run's charts")
	unsupported  = say("perfdb has no such flag")
	outputTokens = renamed("output-tokens", "N")
)

// The flags of vLLM 0.36. Those that perfdb spells alike, such as --model and --seed, need no hint.
var hints = map[string]hint{
	"base-url":                renamed("url", "URL"),
	"host":                    address,
	"port":                    address,
	"backend":                 route,
	"endpoint":                route,
	"endpoint-type":           route,
	"served-model-name":       renamed("model", "NAME"),
	"lora-modules":            say("measure one adapter at a time, with --model NAME"),
	"ready-check-timeout-sec": needless("with --start, perfdb waits for the server for --ready-timeout"),
	"insecure":                say("perfdb always checks certificates; name your own authority in $SSL_CERT_FILE"),

	"num-prompts":     renamed("requests", "N"),
	"num-warmups":     renamed("warmup", "N"),
	"max-concurrency": renamed("concurrency", "N"),
	"request-rate":    rate,
	"goodput":         goodput,

	"input-len":          renamed("input-tokens", "N"),
	"random-input-len":   renamed("input-tokens", "N"),
	"output-len":         outputTokens,
	"random-range-ratio": say("give the lengths as ranges, as --input-tokens 512..1536 --output-tokens 64..192"),
	"random-prefix-len":  prefix,
	"ignore-eos":         needless("perfdb always asks for replies of exactly --output-tokens"),

	"prefix-repetition-prefix-len":   prefix,
	"prefix-repetition-suffix-len":   say("give the prefix and the suffix together as --input-tokens"),
	"prefix-repetition-num-prefixes": renamed("prefix-groups", "N"),

	"dataset-name":                datasetName,
	"dataset-path":                datasetPath,
	"skip-chat-template":          needless("--api completions sends a prompt as it is"),
	"self-timed":                  needless("--trace always keeps the file's times"),
	"no-self-timed":               say("--trace always keeps the file's times, and --speed scales them"),
	"timed-trace-chunk-hash-size": renamed("block-tokens", "N"),
	"timed-trace-sec-multiplier":  say("name the unit instead, as --time-unit ms"),

	"temperature":          inBody,
	"top-p":                inBody,
	"top-k":                inBody,
	"min-p":                inBody,
	"frequency-penalty":    inBody,
	"presence-penalty":     inBody,
	"repetition-penalty":   inBody,
	"logprobs":             inBody,
	"chat-template-kwargs": inBody,

	"label":           renamed("name", "NAME"),
	"metadata":        tags,
	"save-result":     stored,
	"save-detailed":   stored,
	"append-result":   stored,
	"result-filename": stored,
	"result-dir":      needless("runs are stored in the warehouse, whose folder --db chooses"),

	"percentile-metrics":      percentiles,
	"metric-percentiles":      percentiles,
	"plot-timeline":           plotted,
	"plot-dataset-stats":      plotted,
	"timeline-itl-thresholds": plotted,
	"disable-tqdm":            needless("there is a bar only in a terminal"),

	"tokenizer":           noTokenizer,
	"tokenizer-mode":      noTokenizer,
	"skip-tokenizer-init": noTokenizer,
	"trust-remote-code":   noTokenizer,

	"use-beam-search":    unsupported,
	"probe-request-rate": unsupported,
	"profile":            unsupported,
	"request-id-prefix":  unsupported,
	"lora-assignment":    unsupported,
	"no-stream":          unsupported,
	"no-oversample":      unsupported,
	"disable-shuffle":    unsupported,
}

var (
	ownFile  = say("save the prompts as JSONL or ShareGPT, and write --dataset FILE")
	textOnly = say("perfdb measures only the generation of text from text")
)

// The first pattern that matches a flag counts.
var families = []struct {
	pattern string
	hint    hint
}{
	{"*-output-len", outputTokens},
	{"ramp-up-*", say("list the rates, as --rate 1,2,4, or let --find-max search them")},
	{"timed-trace-label-*", needless("--trace recognises a file's fields by their names")},
	{"hf-*", ownFile},
	{"sonnet-*", say("write --dataset text, with --input-tokens and --prefix-tokens")},
	{"spec-bench-*", ownFile},
	{"speed-bench-*", ownFile},
	{"blazedit-*", ownFile},
	{"bfcl-*", ownFile},
	{"random-mm-*", textOnly},
	{"random-batch-size", textOnly},
	{"no-reranker", textOnly},
	{"asr-*", textOnly},
	{"enable-multimodal-chat", textOnly},
	{"custom-ensure-client-side-data", textOnly},
}
