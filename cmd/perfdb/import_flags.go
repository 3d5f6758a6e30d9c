package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/araddon/dateparse"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"perfdb/ingest"
	"perfdb/internal/plan/spec"
	"perfdb/schema"
)

// importFlags say how to read files, and what the files leave out.
type importFlags struct {
	setup setupFlags
	given ingest.Options
}

func (f *importFlags) bind(command *cobra.Command) {
	f.setup.bind(command)
	flags, given := command.Flags(), &f.given
	flags.SortFlags = false
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(spec.Canonical(name))
	})
	flags.Lookup("name").Usage += " (default: the file's)"
	flags.StringVar(&given.Model, "model", "", "the checkpoint's `name`")
	flags.StringVar(&given.Engine, "engine", "", "the server's `name`: vllm, sglang, …")
	flags.StringVar(&given.EngineVersion, "engine-version", "", "the server's `version`")
	flags.Func("started-at", "the `time` of a run whose file has no date (default: the file's time)", f.setStart)

	flags.Func("input-tokens", "the prompts' `length`, as 128 or 8K; also --isl", countInto(&given.Workload.InputTokens))
	flags.Func("output-tokens", "the replies' `length`; also --osl", countInto(&given.Workload.OutputTokens))
	flags.Func("concurrency", "the cap on open requests, a `number`", countInto(&given.Workload.Concurrency))
	flags.Func("rate", "the offered `requests` a second", f.setRate)
	flags.StringVar(&given.Workload.Phase, "phase", "", "the `phase`: serve (default), prefill or decode")
	flags.StringVar(&given.Workload.API, "api", "", "the `API`: completions or chat")
	flags.StringVar(&given.Workload.Dataset, "dataset", "", "the `name` of the prompts' source")

	flags.Func("map", "a table heading's column, as `'Heading=column'`; :s after it reads seconds; may be repeated", f.addMapping)
	flags.StringVar(&given.Decimal, "decimal", "", "the decimal `mark` in tables: point or comma")
	flags.StringVar(&given.DateOrder, "date-order", "", "the `order` of dates in tables: dmy or mdy")
	flags.StringVar(&given.Encoding, "encoding", "", "the `encoding` of text without a byte-order mark (default utf-8)")
}

func countInto(target **int) func(string) error {
	return func(text string) error {
		count, err := schema.ParseTokens(text)
		if err == nil && count == 0 {
			return errors.New("give a number above 0, or leave it out")
		}
		*target = &count
		return err
	}
}

func (f *importFlags) setRate(text string) error {
	rate, err := strconv.ParseFloat(text, 64)
	if err != nil || !(rate > 0) {
		return errors.New("give a number above 0, as 2.4")
	}
	if !math.IsInf(rate, 1) {
		f.given.Workload.Rate = &rate
	}
	return nil
}

func (f *importFlags) setStart(text string) (err error) {
	if _, err = dateparse.ParseStrict(text); err != nil {
		return errors.New("write it as 2026-03-04 or 2026-03-04T15:00:00Z")
	}
	f.given.StartedAt, err = dateparse.ParseIn(text, time.UTC)
	return err
}

func (f *importFlags) addMapping(text string) error {
	at := strings.LastIndex(text, "=") // a heading may hold one, and a column cannot
	if at < 1 {
		return errors.New("write it as 'Heading=column'")
	}
	if f.given.Map == nil {
		f.given.Map = map[string]string{}
	}
	f.given.Map[strings.TrimSpace(text[:at])] = strings.TrimSpace(text[at+1:])
	return nil
}

// options checks the flags. Its errors carry their exit code.
func (f *importFlags) options() (ingest.Options, error) {
	if err := f.setup.validate(); err != nil {
		return ingest.Options{}, err
	}
	o, stated := f.given, f.setup.stated
	o.Name, o.Tags = f.setup.name, f.setup.tags
	o.LaunchCmd, o.SetupFrom, o.LaunchID = stated.LaunchCmd, stated.SetupFrom, stated.LaunchID
	o.GPU, o.GPUs, o.Quantization, o.EngineCommit = stated.GPU, stated.GPUs, stated.Quantization, stated.EngineCommit
	o.Engine, o.Decimal, o.DateOrder = strings.ToLower(o.Engine), strings.ToLower(o.Decimal), strings.ToLower(o.DateOrder)
	return o, withCode(exitUsage, o.Validate())
}
