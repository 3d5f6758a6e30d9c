package spec

import (
	"slices"
	"strings"

	"perfdb/internal/slo"
	"perfdb/internal/text/spelling"
	"perfdb/runner"
	"perfdb/schema"
)

// The keys that code refers to more than once.
const (
	keyURL           = "url"
	keyAPI           = "api"
	keyAPIKey        = "api-key"
	keyHeader        = "header"
	keyMetricsURL    = "metrics-url"
	keyGPUMetrics    = "gpu-metrics"
	keyGPUSelect     = "gpu-select"
	keyPhase         = "phase"
	keyInput         = "input-tokens"
	keyOutput        = "output-tokens"
	keyConcurrency   = "concurrency"
	keyPerGPU        = "concurrency-per-gpu"
	keyRate          = "rate"
	keyRequests      = "requests"
	keyDuration      = "duration"
	keyDataset       = "dataset"
	keyTrace         = "trace"
	keyPrefix        = "prefix-tokens"
	keyTurns         = "turns"
	keyContext       = "context-tokens"
	keyConversations = "conversations"
	keyStage         = "stage"
	keyRepeat        = "repeat"
	keyFindMax       = "find-max"
	keyTag           = "tag"
	keyLaunchCmd     = "launch-cmd"
	keySetupFrom     = "setup-from"
	keySweep         = "sweep"
	keyPush          = "push"
)

// Keys are those of `perfdb run`, in the order of its help. Spec.Job gives them their targets.
var Keys = slices.Concat(endpointKeys(&Job{}), workloadKeys(&grid{}), runKeys(&Job{}), SetupKeys(&Setup{}),
	experimentKeys(&Job{}))

func endpointKeys(job *Job) []Key {
	return inGroup(GroupEndpoint,
		listKey(keyURL, &job.URLs, unredacted,
			"the server's `URL`; with a list, requests go to each in turn (default "+defaultURL+")"),
		textKey("model", &job.Model, anyText,
			"the `name` of the model to ask for (default: the one that is served)"),
		textKey(keyAPI, &job.API, parseAPI,
			"the `API` to call: completions or chat (default completions)"),
		textKey(keyAPIKey, &job.APIKey, anyText,
			"the server's API `key`, which is never stored (default $OPENAI_API_KEY)"),
		pairsKey(keyHeader, &job.Headers, parseHeader,
			"add a header to every request, as `'Name: value'`; may be repeated"),
		newKey(Object, "extra-body", &job.ExtraBody, parseObject,
			"merge this `JSON` object over the body of every request; a null removes a field"),
		textKey(keyMetricsURL, &job.MetricsURL, unredacted,
			"the `URL` of the server's metrics (default: its /metrics)"),
		listKey(keyGPUMetrics, &job.Telemetry.URLs, unredacted,
			"read GPU power from the DCGM or AMD exporter at this `URL`; give one for each node, or off (default: nvidia-smi beside a local server)"),
		listKey(keyGPUSelect, &job.Telemetry.Selected, anyText,
			"count the power of only this `list` of GPUs, by index, HOST:INDEX, UUID, POD or NAMESPACE/POD (default: those found in use)"),
		textKey("stall-timeout", &job.StallTimeout, parseDuration,
			"give up when the whole server is silent for this `time` (default 10m)"),
	)
}

func workloadKeys(g *grid) []Key {
	point := &g.base
	return inGroup(GroupWorkload,
		listKey(keyPhase, &g.phases, parsePhase,
			"the `list` of phases to measure: serve (whole requests), prefill (prompts alone) or decode (generation alone) (default serve)"),
		listKey(keyInput, &g.inputs, parseLength,
			"a `list` of prompt lengths in tokens, each as 128, 8K, 512..2048 or normal:1024:200; also --isl (default 1024)"),
		listKey(keyOutput, &g.outputs, parseLength,
			"a `list` of reply lengths in tokens, written as for --input-tokens; also --osl (default 128)"),
		listKey(keyConcurrency, &g.concurrencies, parseConcurrency,
			"keep this many requests open, with a point for each of a `list`; with --rate, the most that may be open (default 16)"),
		listKey(keyPerGPU, &g.perGPU, parseConcurrency,
			"a `list` as for --concurrency, which is multiplied by the number of GPUs in use"),
		listKey(keyRate, &g.rates, parseRate,
			"send this many requests a second, whether or not replies come, with a point for each of a `list`"),
		textKey("arrival", &point.Arrival, oneOf(runner.ArrivalPoisson, runner.ArrivalConstant, runner.ArrivalGamma),
			"space the requests of --rate in this `way`: poisson, constant or gamma (default poisson)"),
		numberKey("burstiness", &point.Burstiness, parsePositive,
			"the `shape` of gamma arrivals: 1 is the same as poisson, and less is burstier (default 1)"),
		numberKey(keyRequests, &point.Requests, countFrom(1),
			"the `number` of requests to send at each point (default: 4 × concurrency or 10 s of a rate, at least 32; 3 in the prefill phase)"),
		textKey(keyDuration, &point.Duration, parseDuration,
			"send requests for this `time` at each point; in the decode phase, measure for this long (default there: 30s)"),
		numberKey("warmup", &point.Warmup, pointer(countFrom(0)),
			"the `number` of unmeasured requests to send before each point (default: 3 short ones before the first)"),
		textKey(keyDataset, &point.Dataset, anyText,
			"where the prompts come from: random, text, or a JSONL or ShareGPT `file` (default random)"),
		switchKey("share-prefixes", &point.SharePrefixes,
			"let a dataset file's prompts hit the prefix cache where they begin alike; otherwise each gets a unique first line"),
		numberKey(keyPrefix, &point.PrefixTokens, countFrom(0),
			"start the prompts with a shared prefix of this `length`; with --turns, it is the system prompt"),
		numberKey("prefix-groups", &point.PrefixGroups, countFrom(1),
			"the `number` of different shared prefixes (default 1)"),
		switchKey("distinct-prompts", &point.DistinctPrompts,
			"in the decode phase, give each stream its own prompt"),
		turnsKey(point,
			"play conversations of this many `turns`: 8, 4..12, or all of a dataset file's; --isl is then what each turn adds, "+
				"and --concurrency and --rate count conversations"),
		numberKey(keyConversations, &point.Conversations, countFrom(1),
			"the `number` of conversations at each point, each played from its first turn to its last"),
		textKey("think-time", &point.ThinkTime, parseThinkTime,
			"the `time` between a reply and the next turn, as 2s, 1s..5s or lognormal:2s:1s (default 0)"),
		textKey(keyContext, &point.ContextTokens, parseLength,
			"add a text of this `length` to each conversation's first turn, to stand for a document"),
		textKey("session-header", &point.SessionHeader, anyText,
			"send each conversation's id in the header of this `name`, as X-Session-ID"),
		textKey(keyTrace, &point.Trace, parseTrace,
			"replay a `file` of real traffic: Mooncake, Bailian, Azure, BurstGPT, Weka, or your own CSV or JSONL"),
		listKey("speed", &g.speeds, parseSpeed,
			"replay the trace this many times as fast, with a point for each of a `list` (default 1)"),
		textKey("max-gap", &point.MaxGap, parseDuration,
			"shorten the trace's idle gaps and think times to at most this `time`"),
		textKey("time-unit", &point.TimeUnit, parseTimeUnit,
			"the `unit` of the trace's times, where it does not say: s, ms, us, ns, min, h or d"),
		numberKey("block-tokens", &point.BlockTokens, countFrom(1),
			"the number of `tokens` that a block id of the trace stands for, where it does not say"),
		textKey("decimal", &point.Decimal, oneOf(spelling.DecimalPoint, spelling.DecimalComma),
			"the trace's decimal `mark`, where its numbers do not show it: point or comma"),
		textKey("date-order", &point.DateOrder, oneOf(spelling.DayFirst, spelling.MonthFirst),
			"the `order` of day and month in the trace, where its dates do not show it: dmy or mdy"),
	)
}

func runKeys(job *Job) []Key {
	return inGroup(GroupRun,
		Key{Name: keyStage, Kind: Pairs, Usage: "add a workload with flags of its own, as `'rate=5 duration=30s'`; may be repeated"},
		textKey("pause", &job.Pause, parseSpan,
			"leave the server idle for this `time` between points"),
		repeatKey(job),
		numberKey("seed", &job.Seed, parseSeed,
			"draw lengths and arrivals from this seed, a whole `number`"),
		sloKey(&job.SLO),
		switchKey(keyFindMax, &job.FindMax,
			"search for the highest concurrency that holds --slo; with --rate or --trace, the highest rate or speed"),
		switchKey("fidelity", &job.Fidelity,
			"record the server's answers to fixed texts, so that compare can say whether they changed"),
		numberKey("kv-tokens", &job.KVTokens, countFrom(1),
			"the KV cache's size in `tokens`; give it for hybrid attention, or for data parallelism on vLLM 0.10 or Dynamo (default: from /metrics)"),
		switchKey("ignore-capacity", &job.IgnoreCapacity,
			"measure even the decode points that do not fit in the KV cache"),
	)
}

func repeatKey(job *Job) Key {
	const usage = "measure every point this `number` of times; with --start, each time on a new launch, and auto makes as many as " +
		"a sweep's verdicts need (default 1)"
	return Key{Name: keyRepeat, Kind: Number, Usage: usage, set: func(text string) (err error) {
		job.Sequential = strings.EqualFold(text, "auto")
		if job.Sequential {
			job.Repeat = leastSequential
			return nil
		}
		job.Repeat, err = countFrom(1)(text)
		return err
	}}
}

func sloKey(limits *[]schema.Rule) Key {
	const usage = "the latency `limits` to hold, which give goodput and guide --find-max, as 'ttft_p99_ms<=500,tpot_p50_ms<=50'"
	return Key{Name: "slo", Kind: List, Usage: usage, set: func(text string) error {
		rules, err := slo.Parse(text)
		*limits = append(*limits, rules...)
		return err
	}}
}

// SetupKeys are the keys with which run and import both describe a setup.
func SetupKeys(s *Setup) []Key {
	return inGroup(GroupSetup,
		textKey("name", &s.Name, anyText,
			"the run's `name`; runs that share one form a history"),
		pairsKey(keyTag, &s.Tags, parseTags,
			"add a label of your own, as `key=value`; may be repeated"),
		textKey(keyLaunchCmd, &s.LaunchCmd, anyText,
			"the `command` that started the server; it is recorded without its secrets, and never executed"),
		textKey(keySetupFrom, &s.From, anyText,
			"read the setup from this `file`: a manifest, a Compose file, or the output of docker inspect or kubectl get; - is standard input"),
		textKey("gpu", &s.GPU, anyText,
			"the GPU's `name`"),
		numberKey("gpus", &s.GPUs, parseGPUs,
			"the `number` of GPUs in use, over all URLs and replicas"),
		textKey("quantization", &s.Quantization, anyText,
			"the weights' `precision`, such as fp8, nvfp4, int4 or bf16"),
		textKey("engine-commit", &s.EngineCommit, anyText,
			"the `commit` that the server was built from"),
		textKey("launch-id", &s.LaunchID, anyText,
			"a `label` that changes whenever the server restarts; give it where perfdb cannot find the server's start time"),
	)
}

func experimentKeys(job *Job) []Key {
	return inGroup(GroupExperiment,
		textKey("ready-timeout", &job.ReadyTimeout, parseDuration,
			"the `time` that a server of --start may take to become healthy (default 20m)"),
		Key{Name: keySweep, Kind: Pairs, Usage: "launch a setup for each value of {n} in --start, as `n=128,256`; repeat it to try every combination"},
		numberKey("budget", &job.Budget, countFrom(1),
			"with --repeat auto, make at most this `number` of launches in all (default: 10 for each setup)"),
		textKey("metric", &job.Metric, pointer(schema.MetricNamed),
			"with --repeat auto, the `metric` that must get a verdict (default: throughput)"),
		textKey("check", &job.Check, parseAgainst,
			"gate the run on these `limits`: a baseline file, an aicr overlay, or a REF's history"),
		textKey(keyPush, &job.Push, parsePush,
			"upload the run when it ends, to the remembered remote or this `URL`"),
	)
}

// ImportKeys are the keys with which import describes a load that another tool
// offered. Each takes one of the values that run takes a list of.
func ImportKeys(w *schema.Workload) []Key {
	count := pointer(atLeast(1))
	return inGroup(GroupWorkload,
		numberKey(keyInput, &w.InputTokens, count, "the prompts' `length` in tokens, as 128 or 8K; also --isl"),
		numberKey(keyOutput, &w.OutputTokens, count, "the replies' `length` in tokens; also --osl"),
		numberKey(keyConcurrency, &w.Concurrency, count, "the `number` of requests that were kept open"),
		numberKey(keyRate, &w.Rate, parseOfferedRate, "the `rate` at which requests were sent, in requests a second"),
		textKey(keyPhase, &w.Phase, orEmpty(parsePhase), "the `phase` that was measured: serve, prefill or decode (default serve)"),
		textKey(keyAPI, &w.API, orEmpty(parseAPI), "the `API` that was called: completions or chat"),
		textKey(keyDataset, &w.Dataset, anyText, "the `name` of the prompts' source"),
	)
}
