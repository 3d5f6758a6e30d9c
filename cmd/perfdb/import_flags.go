package main

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"perfdb/ingest"
	"perfdb/internal/plan/spec"
	"perfdb/internal/text/spelling"
)

// importFlags say how to read files, and what the files leave out.
type importFlags struct {
	typed spec.Flags // those that run has too
	setup spec.Setup // ready once parse has passed
	given ingest.Options
}

func (f *importFlags) bind(command *cobra.Command) {
	flags, given := command.Flags(), &f.given
	f.typed = spec.Flags{}
	bindKeys(flags, spec.SetupKeys(&f.setup), f.typed)
	flags.Lookup("name").Usage += " (default: the file's)"
	flags.StringVar(&given.Model, "model", "", "the checkpoint's `name`")
	flags.StringVar(&given.Engine, "engine", "", "the server's `name`: vllm, sglang, …")
	flags.StringVar(&given.EngineVersion, "engine-version", "", "the server's `version`")
	flags.Func("started-at", "the `time` of a run whose file has no date (default: the file's time)", f.setStart)
	flags.StringArrayVar(&given.Paths, "path", nil,
		"take values from the end of each file's path, by a `pattern` such as '{name}/{engine_commit}-rep*/*.json'; "+
			"may be repeated")
	bindKeys(flags, spec.ImportKeys(&given.Workload), f.typed)

	flags.Func("map",
		"say which column a table's heading means, as `'Heading=column'`; add :s where its values are seconds; may be repeated", f.addMapping)
	flags.StringVar(&given.Decimal, "decimal", "", "the decimal `mark` in tables, where their numbers do not show it: point or comma")
	flags.StringVar(&given.DateOrder, "date-order", "", "the `order` of day and month in tables, where their dates do not show it: dmy or mdy")
	flags.StringVar(&given.Encoding, "encoding", "", "the `encoding` of text without a byte-order mark (default utf-8)")
}

func (f *importFlags) setStart(text string) error {
	period, err := spelling.ParsePeriod(text, time.Now())
	f.given.StartedAt = period.Start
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

func (f *importFlags) parse() error {
	keys := slices.Concat(spec.SetupKeys(&f.setup), spec.ImportKeys(&f.given.Workload))
	return withCode(exitUsage, f.typed.Apply(keys))
}

// options reads --setup-from and checks the parsed flags. Its errors carry their exit code.
func (f *importFlags) options(stdin io.Reader) (ingest.Options, error) {
	container, err := spec.ReadSetupFrom(f.setup.From, stdin)
	if err != nil {
		return ingest.Options{}, err
	}
	o := f.given
	o.Name = f.setup.Name
	o.Tags = f.setup.Tags
	o.LaunchCmd = f.setup.LaunchCmd
	o.SetupFrom = container
	o.LaunchID = f.setup.LaunchID
	o.GPU = f.setup.GPU
	o.GPUs = f.setup.GPUs
	o.Quantization = f.setup.Quantization
	o.EngineCommit = f.setup.EngineCommit
	o.Engine = strings.ToLower(o.Engine)
	o.Decimal = strings.ToLower(o.Decimal)
	o.DateOrder = strings.ToLower(o.DateOrder)
	return o, withCode(exitUsage, o.Validate())
}
