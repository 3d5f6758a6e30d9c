package ingest

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"perfdb/ingest/internal/table"
	"perfdb/internal/setup"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// Options say how to read an input and what it leaves out. The zero value is
// ready. Errors name a field by its flag of `perfdb import`.
type Options struct {
	// Encoding is a name such as "windows-1252"; the default is UTF-8. A
	// byte-order mark overrides it.
	Encoding string
	// Decimal is "point" or "comma", for tables in which 1,030 could be either.
	Decimal string
	// DateOrder is "dmy" or "mdy", for tables in which 03/04/2026 could be either.
	DateOrder string
	// Map gives table headings their column, as "ttft_p50_ms", "tags.pr" or
	// "extra". A unit for bare numbers may follow, as "ttft_p50_ms:s".
	Map map[string]string

	// The rest fill in what an input lacks, and never change a run's id.
	Name          string
	Tags          map[string]string
	StartedAt     time.Time
	Model         string
	Engine        string
	EngineVersion string
	EngineCommit  string
	Quantization  string
	GPU           string
	GPUs          int
	LaunchCmd     string
	SetupFrom     []byte // a manifest, a Compose file, or the output of `docker inspect`
	LaunchID      string
	Workload      schema.Workload
	// Paths are patterns such as "{name}/{engine_commit}-rep*/*.json". The first
	// that matches the end of a file's path fills in before the fields above do.
	Paths []string

	// NameByFolder puts folders before a default name that tells no runs apart, as in "tp2/raw".
	NameByFolder bool

	// Stored, if set, reports whether the caller has a run already. Where a run
	// has gained points since, they become a run of their own.
	Stored func(runID string) bool

	putsOffPlain bool // see misread.PutOffPlain
}

// Validate reports the first option that cannot be used.
func (o Options) Validate() error {
	_, err := o.check()
	return err
}

// settings are options that passed their checks.
type settings struct {
	Options
	encoding encoding.Encoding
	tables   table.Options
	patterns []pathPattern
}

func (o Options) check() (*settings, error) {
	textEncoding, err := htmlindex.Get(cmp.Or(o.Encoding, "utf-8"))
	if err != nil {
		return nil, fmt.Errorf("--encoding %q is unknown; try utf-8, utf-16le or windows-1252", o.Encoding)
	}
	for _, choice := range []struct {
		flag, value string
		allowed     []string
	}{
		{"--decimal", o.Decimal, []string{spelling.DecimalPoint, spelling.DecimalComma}},
		{"--date-order", o.DateOrder, []string{spelling.DayFirst, spelling.MonthFirst}},
		{"--phase", o.Workload.Phase, []string{schema.PhaseServe, schema.PhasePrefill, schema.PhaseDecode}},
		{"--api", o.Workload.API, []string{schema.APICompletions, schema.APIChat}},
	} {
		if choice.value != "" && !slices.Contains(choice.allowed, choice.value) {
			return nil, fmt.Errorf("%s takes %s, not %q",
				choice.flag, english.WordSeries(choice.allowed, "or"), choice.value)
		}
	}
	tables := table.Options{Decimal: o.Decimal, DateOrder: o.DateOrder, Phase: o.Workload.Phase}
	tables.HasLoad = o.Workload.Concurrency != nil || o.Workload.Rate != nil
	for heading, target := range o.Map {
		if err := tables.Map(heading, target); err != nil {
			return nil, fmt.Errorf("--map '%s=%s': %w", heading, target, err)
		}
	}
	checked := &settings{Options: o, encoding: textEncoding, tables: tables}
	for _, text := range o.Paths {
		pattern, err := parsePattern(text)
		if err != nil {
			return nil, fmt.Errorf("--path '%s': %w", text, err)
		}
		checked.patterns = append(checked.patterns, pattern)
	}
	return checked, o.stated().Validate()
}

// Fills reports whether any option adds to what an input says.
func (o Options) Fills() bool {
	o.Encoding, o.Decimal, o.DateOrder, o.Map = "", "", "", nil
	o.NameByFolder, o.Stored, o.putsOffPlain = false, nil, false
	return !reflect.ValueOf(o).IsZero()
}

func (o Options) stated() setup.Stated {
	return setup.Stated{
		LaunchCmd: o.LaunchCmd, SetupFrom: o.SetupFrom, Model: o.Model, GPU: o.GPU, GPUs: o.GPUs,
		Quantization: o.Quantization, EngineCommit: o.EngineCommit, LaunchID: o.LaunchID,
	}
}
