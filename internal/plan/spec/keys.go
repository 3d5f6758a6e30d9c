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
			"the server's `URL`; several take requests in turn (default "+defaultURL+")"),
		textKey("model", &job.Model, anyText,
			"the `name` to ask for (default: the one served)"),
		textKey(keyAPI, &job.API, parseAPI,
			"the `route`: completions or chat (default completions)"),
		textKey(keyAPIKey, &job.APIKey, anyText,
			"the server's `key` (default $OPENAI_API_KEY); never stored"),
		pairsKey(keyHeader, &job.Headers, parseHeader,
			"a request header, as `'Name: value'`; repeatable"),
		newKey(Object, "extra-body", &job.ExtraBody, parseObject,
			"a `JSON` object merged over each request's body"),
		textKey(keyMetricsURL, &job.MetricsURL, unredacted,
			"the `URL` of the server's metrics (default: its /metrics)"),
		listKey(keyGPUMetrics, &job.Telemetry.URLs, unredacted,
			"the `URL` of a DCGM or AMD exporter, one for each node, or off (default: nvidia-smi beside a local server)"),
		listKey(keyGPUSelect, &job.Telemetry.Selected, anyText,
			"a `list` of the GPUs whose power counts, by index, UUID or pod (default: those found in use)"),
		textKey("stall-timeout", &job.StallTimeout, parseDuration,
			"give up when the whole server is silent for this `time` (default 10m)"),
	)
}

func workloadKeys(g *grid) []Key {
	point := &g.base
	return inGroup(GroupWorkload,
		listKey(keyPhase, &g.phases, parsePhase,
			"a `list` of serve, prefill and decode (default serve)"),
		listKey(keyInput, &g.inputs, parseLength,
			"a `list` of prompt lengths: 128, 8K, 512..2048, normal:1024:200 (default 1024); also --isl"),
		listKey(keyOutput, &g.outputs, parseLength,
			"a `list` of reply lengths, written the same way (default 128); also --osl"),
		listKey(keyConcurrency, &g.concurrencies, parseConcurrency,
			"a `list` of numbers of open requests (default 16); with --rate, a cap"),
		listKey(keyPerGPU, &g.perGPU, parseConcurrency,
			"the same `list`, multiplied by the GPUs in use"),
		listKey(keyRate, &g.rates, parseRate,
			"a `list` of requests a second, sent whether or not replies come"),
		textKey("arrival", &point.Arrival, oneOf(runner.ArrivalPoisson, runner.ArrivalConstant, runner.ArrivalGamma),
			"the `shape` of --rate: poisson, constant or gamma (default poisson)"),
		numberKey("burstiness", &point.Burstiness, parsePositive,
			"the `shape` of gamma arrivals: 1 is Poisson, less is burstier"),
		numberKey(keyRequests, &point.Requests, countFrom(1),
			"`number` of requests a point (default: 4 × concurrency, at least 32)"),
		textKey(keyDuration, &point.Duration, parseDuration,
			"stop sending after this `time`; in the decode phase, the window (30s)"),
		numberKey("warmup", &point.Warmup, pointer(countFrom(0)),
			"`number` of unmeasured requests before a point (default: a few short ones)"),
		textKey(keyDataset, &point.Dataset, anyText,
			"prompts: random, text, or a JSONL or ShareGPT `file` (default random)"),
		switchKey("share-prefixes", &point.SharePrefixes,
			"let a dataset file's prompts hit the prefix cache with the beginnings that they share"),
		numberKey(keyPrefix, &point.PrefixTokens, countFrom(0),
			"`length` of the start that the prompts of a group share; with --turns, of the system prompt"),
		numberKey("prefix-groups", &point.PrefixGroups, countFrom(1),
			"`number` of different shared prefixes (default 1)"),
		switchKey("distinct-prompts", &point.DistinctPrompts,
			"in the decode phase, give each stream its own prompt"),
		turnsKey(point,
			"play conversations of this `length`: 8, 4..12, or all for a file's; --isl is then what a turn adds, "+
				"and --concurrency and --rate count conversations"),
		numberKey(keyConversations, &point.Conversations, countFrom(1),
			"`number` of conversations a point, each played from its first turn to its last"),
		textKey("think-time", &point.ThinkTime, parseThinkTime,
			"the `time` between a reply and the next turn: 2s, 1s..5s, lognormal:2s:1s (default 0)"),
		textKey(keyContext, &point.ContextTokens, parseLength,
			"the `length` that only a conversation's first turn adds, such as a document"),
		textKey("session-header", &point.SessionHeader, anyText,
			"send each conversation's id in the header of this `name`, as X-Session-ID"),
		textKey(keyTrace, &point.Trace, parseTrace,
			"replay a `file` of real traffic: Mooncake, Bailian, Azure, BurstGPT, Weka, or your own CSV or JSONL"),
		listKey("speed", &g.speeds, parseSpeed,
			"a `list` of factors on the trace's pace (default 1)"),
		textKey("max-gap", &point.MaxGap, parseDuration,
			"cut the trace's idle gaps and think times to this `time`"),
		textKey("time-unit", &point.TimeUnit, parseTimeUnit,
			"the `unit` of the trace's times, where it does not say: s, ms, us, ns, min, h or d"),
		numberKey("block-tokens", &point.BlockTokens, countFrom(1),
			"the `tokens` that a block id of the trace stands for, where it does not say"),
		textKey("decimal", &point.Decimal, oneOf(spelling.DecimalPoint, spelling.DecimalComma),
			"the trace's decimal `mark`, where it does not show: point or comma"),
		textKey("date-order", &point.DateOrder, oneOf(spelling.DayFirst, spelling.MonthFirst),
			"the `order` of the trace's dates, where it does not show: dmy or mdy"),
	)
}

func runKeys(job *Job) []Key {
	return inGroup(GroupRun,
		Key{Name: keyStage, Kind: Pairs, Usage: "one workload of several, as `'rate=5 duration=30s'`; repeatable"},
		textKey("pause", &job.Pause, parseSpan,
			"idle `time` between points"),
		repeatKey(job),
		numberKey("seed", &job.Seed, parseSeed,
			"the `number` that fixes lengths and arrivals"),
		sloKey(&job.SLO),
		switchKey(keyFindMax, &job.FindMax,
			"search for the most concurrency, rate or speed that holds --slo"),
		switchKey("fidelity", &job.Fidelity,
			"record the server's answers to fixed texts, so that compare can say whether they changed"),
		numberKey("kv-tokens", &job.KVTokens, countFrom(1),
			"the KV cache's size in `tokens` (default: from /metrics)"),
		switchKey("ignore-capacity", &job.IgnoreCapacity,
			"run decode cells that exceed the KV cache"),
	)
}

func repeatKey(job *Job) Key {
	const usage = "`number` of passes over the points; with --start, of launches, or auto for as many as " +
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
	const usage = "`limits` that give goodput, as 'ttft_p99_ms<=500,tpot_p50_ms<=50'"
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
			"a label of your own, as `key=value`; may be repeated"),
		textKey(keyLaunchCmd, &s.LaunchCmd, anyText,
			"the `command` that started the server; recorded without its secrets, never executed"),
		textKey(keySetupFrom, &s.From, anyText,
			"a `file` with a manifest, a Compose file, or the output of docker inspect or kubectl get; - is standard input"),
		textKey("gpu", &s.GPU, anyText,
			"the GPU's `name`"),
		numberKey("gpus", &s.GPUs, parseGPUs,
			"the `number` of GPUs in use"),
		textKey("quantization", &s.Quantization, anyText,
			"the weights' `precision`: fp8, nvfp4, int4, bf16, …"),
		textKey("engine-commit", &s.EngineCommit, anyText,
			"the `commit` that the server was built from"),
		textKey("launch-id", &s.LaunchID, anyText,
			"a `label` for this life of the server, where its start time cannot be found"),
	)
}

func experimentKeys(job *Job) []Key {
	return inGroup(GroupExperiment,
		textKey("ready-timeout", &job.ReadyTimeout, parseDuration,
			"the `time` that a started server has to become healthy (default 20m)"),
		Key{Name: keySweep, Kind: Pairs, Usage: "values for {n} in --start, as `n=128,256`; repeat it for a product"},
		numberKey("budget", &job.Budget, countFrom(1),
			"with --repeat auto, the `number` of launches in all that it may use (default: 10 for each setup)"),
		textKey("metric", &job.Metric, pointer(schema.MetricNamed),
			"with --repeat auto, the `metric` that must get a verdict (default: throughput)"),
		textKey("check", &job.Check, parseAgainst,
			"gate the run `AGAINST` a baseline file, an aicr overlay or a REF"),
		textKey(keyPush, &job.Push, parsePush,
			"upload the run when it ends, to the remembered remote or this `URL`"),
	)
}

// ImportKeys are the keys with which import describes a load that another tool
// offered. Each takes one of the values that run takes a list of.
func ImportKeys(w *schema.Workload) []Key {
	count := pointer(atLeast(1))
	return inGroup(GroupWorkload,
		numberKey(keyInput, &w.InputTokens, count, "the prompts' `length`, as 128 or 8K; also --isl"),
		numberKey(keyOutput, &w.OutputTokens, count, "the replies' `length`; also --osl"),
		numberKey(keyConcurrency, &w.Concurrency, count, "the cap on open requests, a `number`"),
		numberKey(keyRate, &w.Rate, parseOfferedRate, "the offered `requests` a second"),
		textKey(keyPhase, &w.Phase, orEmpty(parsePhase), "the `phase`: serve (default), prefill or decode"),
		textKey(keyAPI, &w.API, orEmpty(parseAPI), "the `API`: completions or chat"),
		textKey(keyDataset, &w.Dataset, anyText, "the `name` of the prompts' source"),
	)
}
