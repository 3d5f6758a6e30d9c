package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"perfdb/internal/sim"
)

type simOptions struct {
	config   sim.Config
	host     string
	port     uint16
	fixed    sim.Fixed
	fault    string
	dialects []string

	quantization string
	noLogprobs   bool
	gpuAddress   string
}

const (
	// Each engine, GPU and drafted token is a set of series on a page of metrics.
	mostSimEngines      = 1024
	mostSimGPUs         = 72
	mostSimAcceptLength = 64

	// Past this many nats a token, little is left of the model to shift.
	mostSimShift = 2
)

func newSimCommand(env *environment) *cobra.Command {
	options := simOptions{config: sim.Config{}.WithDefaults()}
	command := &cobra.Command{
		Use:   "sim [MODEL]",
		Short: "Serve a simulated vLLM, to try perfdb without a GPU",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 1 {
				options.config.Model = args[0]
			}
			if err := options.validate(command.Flags()); err != nil {
				return err
			}
			return options.run(command.Context(), env)
		},
	}
	options.bind(command.Flags())
	return command
}

func (o *simOptions) bind(flags *pflag.FlagSet) {
	c := &o.config
	flags.SortFlags = false
	flags.StringVar(&o.host, "host", "127.0.0.1", "the `address` to listen on")
	flags.Uint16Var(&o.port, "port", 8000, "the `port` to listen on; 0 picks a free one")
	flags.StringVar(&c.ServedName, "served-model-name", "", "the model's `name` in requests (default: MODEL, or sim-model)")
	flags.StringVar(&c.APIKey, "api-key", "", "require this API `key` for the routes under /v1")
	flags.IntVar(&c.MaxModelLen, "max-model-len", c.MaxModelLen, "the most `tokens` that a prompt and its max_tokens may add up to")
	flags.IntVar(&c.MaxNumSeqs, "max-num-seqs", c.MaxNumSeqs, "the `number` of requests that one engine runs at once")
	flags.IntVar(&c.MaxBatchedTokens, "max-num-batched-tokens", 0,
		"let no more requests join a step that has this many prompt `tokens` (default: no limit)")
	flags.IntVar(&c.KVTokens, "kv-tokens", c.KVTokens, "the size of one engine's KV cache in `tokens`, which it holds in blocks of 16")
	flags.IntVar(&c.Engines, "data-parallel-size", c.Engines, "the `number` of engines, each with its own queue and cache; a request goes to the least busy")
	flags.BoolVar(&c.NoPrefixCaching, "no-enable-prefix-caching", false, "turn the prefix cache off")
	flags.BoolVar(&c.PromptTokensDetails, "enable-prompt-tokens-details", false, "report cached_tokens in each reply's usage")
	flags.IntVar(&c.TokensPerChunk, "stream-interval", c.TokensPerChunk, "send this many `tokens` in each chunk; the first token goes alone")
	flags.IntVar(&c.EOSAfter, "eos-after", c.EOSAfter, "end an answer after this many `tokens`, unless the request has ignore_eos or min_tokens")
	flags.DurationVar(&c.Timing.Base, "step-time", c.Timing.Base, "the `time` that every step of an engine takes")
	flags.DurationVar(&c.Timing.PerSeq, "time-per-seq", c.Timing.PerSeq, "the `time` that each running request adds to a step")
	flags.DurationVar(&c.Timing.PerPrefillToken, "time-per-prefill-token", c.Timing.PerPrefillToken,
		"the `time` that each uncached prompt token adds to a step")
	flags.DurationVar(&o.fixed.TTFT, "ttft", 0, "take this fixed `time` to the first token, in place of the batching model")
	flags.DurationVar(&o.fixed.PerToken, "tpot", 0, "take this fixed `time` for each further token, in place of the batching model")
	flags.StringVar(&o.fault, "fault", "", "fail requests in this `way`: "+strings.Join(sim.FaultNames(), ", "))
	flags.IntVar(&c.Fault.Every, "fault-every", 1, "with --fault, fail every `N`th request")
	flags.IntVar(&c.Fault.After, "fault-after", 0, "with --fault, let the first `K` requests pass")
	flags.StringSliceVar(&o.dialects, "dialect", nil, "differ from vLLM in these `ways`: "+sim.DialectNames())
	flags.Float64Var(&c.AcceptLength, "accept-length", 0, "decode speculatively, with a mean of this many `tokens` a step")
	o.bindAnswers(flags)
	o.bindGPUs(flags)
}

func (o *simOptions) bindAnswers(flags *pflag.FlagSet) {
	c := &o.config
	flags.Float64Var(&c.Answers.Shift, "shift", 0, "shift the answers by this KL divergence, in `nats` a token")
	flags.Float64Var(c.Answers.Noise, "answer-noise", *c.Answers.Noise, "add a random error to each request's answer, of this KL divergence in `nats` a token")
	flags.StringVar(&o.quantization, "quantization", "none", "shift the answers as this `method` might, such as fp8 or awq")
	flags.StringVar(&c.KVCacheDtype, "kv-cache-dtype", c.KVCacheDtype, "shift the answers as this `type` might, such as fp8")
	flags.StringVar((*string)(&c.Answers.Break), "break", "", "break the answers in this `way`: "+strings.Join(sim.BreakNames(), ", "))
	flags.BoolVar(&o.noLogprobs, "no-logprobs", false, "refuse requests for log probabilities")
}

func (o *simOptions) bindGPUs(flags *pflag.FlagSet) {
	g := &o.config.GPUs
	flags.StringVar(&o.gpuAddress, "gpu-metrics", "", "serve "+sim.GPUMetricsPath+" also as /metrics at this `address`, such as 127.0.0.1:9400")
	flags.StringVar((*string)(&g.Exporter), "gpu-exporter", string(g.Exporter),
		"imitate this `exporter`: "+strings.Join(sim.ExporterNames(), ", ")+"; dcgm-default lacks the fields for throttling")
	flags.DurationVar(&g.Refresh, "gpu-refresh", 0, "refresh the exporter's values only after this `time`, such as 30s")
	flags.IntVar(&g.PerEngine, "tensor-parallel-size", g.PerEngine, "the `number` of GPUs of one engine; they add power, not speed")
	flags.IntVar(&g.Unused, "unused-gpus", 0, "the `number` of further GPUs on the node, which stay idle")
	flags.Float64Var(&g.IdleWatts, "idle-watts", g.IdleWatts, "the `power` of one GPU without a request")
	flags.Float64Var(&g.BusyWatts, "busy-watts", g.BusyWatts, "the `power` of one GPU at full load")
	flags.Float64Var(&g.Throttle, "throttle", 0, "throttle the GPUs to half their clock for this `share` of the busy time, from 0 to 1")
}

func (o *simOptions) validate(flags *pflag.FlagSet) error {
	if err := checkSimNumbers(flags); err != nil {
		return err
	}
	anyOf := func(names ...string) bool { return slices.ContainsFunc(names, flags.Changed) }
	switch fixed := anyOf("ttft", "tpot"); {
	case fixed && anyOf("step-time", "time-per-seq", "time-per-prefill-token"):
		return usageErrorf("--ttft and --tpot replace the batching model; " +
			"leave out --step-time, --time-per-seq and --time-per-prefill-token")
	case fixed || o.config.Timing == sim.Timing{}: // in a Config, no cost at all would mean the defaults
		o.config.Fixed = &o.fixed
	}
	switch {
	case o.config.Engines > mostSimEngines:
		return usageErrorf("--data-parallel-size is over the limit of %d", mostSimEngines)
	case flags.Changed("accept-length") && (o.config.AcceptLength < 1 || o.config.AcceptLength > mostSimAcceptLength):
		return usageErrorf("--accept-length must be from 1 to %d", mostSimAcceptLength)
	case o.fault == "" && anyOf("fault-every", "fault-after"),
		o.fault != "" && !slices.Contains(sim.FaultNames(), o.fault):
		return usageErrorf("--fault must be one of %s", strings.Join(sim.FaultNames(), ", "))
	}
	o.config.Fault.Kind = sim.FaultKind(o.fault)
	if err := cmp.Or(o.validateAnswers(flags), checkSimGPUs(o.config.GPUs)); err != nil {
		return err
	}
	return withCode(exitUsage, o.config.Dialect.Add(o.dialects...))
}

func (o *simOptions) validateAnswers(flags *pflag.FlagSet) error {
	answers := &o.config.Answers
	if !flags.Changed("quantization") {
		o.quantization = sim.QuantizationOf(o.config.Model)
	}
	shift, err := sim.ShiftOf(o.quantization, o.config.KVCacheDtype)
	switch {
	case err != nil:
		return withCode(exitUsage, err)
	case answers.Break != "" && !slices.Contains(sim.BreakNames(), string(answers.Break)):
		return usageErrorf("--break must be one of %s", strings.Join(sim.BreakNames(), ", "))
	case max(answers.Shift, *answers.Noise) > mostSimShift:
		return usageErrorf("--shift and --answer-noise go up to %d; for worse answers, use --break", mostSimShift)
	}
	if !flags.Changed("shift") {
		answers.Shift = shift
	}
	o.config.Dialect.NoLogprobs = o.noLogprobs
	return nil
}

func checkSimGPUs(gpus sim.GPUs) error {
	switch {
	case !slices.Contains(sim.ExporterNames(), string(gpus.Exporter)):
		return usageErrorf("--gpu-exporter must be one of %s", strings.Join(sim.ExporterNames(), ", "))
	case max(gpus.PerEngine, gpus.Unused) > mostSimGPUs:
		return usageErrorf("--tensor-parallel-size and --unused-gpus go up to %d", mostSimGPUs)
	case gpus.IdleWatts == 0 || gpus.IdleWatts > gpus.BusyWatts:
		return usageErrorf("--idle-watts is %g; it must be above 0 and at most --busy-watts, %g", gpus.IdleWatts, gpus.BusyWatts)
	case gpus.Throttle > 1:
		return usageErrorf("--throttle is %g; give a share from 0 to 1", gpus.Throttle)
	}
	return nil
}

func checkSimNumbers(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		kind, value := flag.Value.Type(), flag.Value.String()
		switch {
		case kind == "float64" && (value == "NaN" || value == "+Inf"):
			err = usageErrorf("--%s is %s; give a number", flag.Name, value)
		case (kind == "int" || kind == "duration" || kind == "float64") && strings.HasPrefix(value, "-"):
			err = usageErrorf("--%s is %s; it cannot be negative", flag.Name, value)
		case kind == "int" && value == "0" && flag.DefValue != "0":
			err = usageErrorf("--%s is 0; give 1 or more", flag.Name)
		}
	})
	return err
}

func (o *simOptions) run(ctx context.Context, env *environment) error {
	server, err := sim.Listen(net.JoinHostPort(o.host, strconv.Itoa(int(o.port))), o.config)
	if err != nil {
		return fmt.Errorf("%w; choose another --host or --port (0 picks a free port)", err)
	}
	defer server.Close()
	if o.gpuAddress != "" {
		page, err := server.ExportGPUs(o.gpuAddress)
		if err != nil {
			return fmt.Errorf("%w; give --gpu-metrics a free address, such as 127.0.0.1:9400", err)
		}
		env.log.Notef("exporting simulated GPU metrics at %s", page)
	}
	fmt.Fprintln(env.out, server.URL)
	env.log.Notef("serving %s with simulated timings; Ctrl-C stops it", o.config.WithDefaults().ServedName)
	<-ctx.Done()
	return nil
}
