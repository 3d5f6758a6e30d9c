package table

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/tidwall/gjson"

	"perfdb/ingest/internal/meaning"
	"perfdb/ingest/internal/record"
	"perfdb/internal/setup/launch"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

var (
	statusWords = spelling.Index(map[string]string{
		schema.StatusOK: "ok valid pass passed success successful succeeded done complete completed",
		schema.StatusFailed: `failed fail failure error errored invalid oom outofmemory
			timeout timedout crash crashed`,
		schema.StatusOverCapacity: "overcapacity",
		schema.StatusInterrupted:  "interrupted",
	})
	// Columns with a fixed set of values, by their spellings.
	vocabularies = map[string]map[string]string{
		"phase": spelling.Index(map[string]string{
			schema.PhaseServe: "serve serving online", schema.PhasePrefill: "prefill promptprocessing prompteval pp",
			schema.PhaseDecode: "decode sustaineddecode decoding generation tokengeneration textgeneration tg",
		}),
		"run_status": spelling.Index(map[string]string{
			schema.RunComplete: "complete completed", schema.RunInterrupted: "interrupted",
		}),
	}
	unlimited = []string{"inf", "+inf", "infinity", "infinite", "∞", "unlimited", "max", "not set"}
	// Where K is 1,024, as on the command line.
	binaryCounts = []string{"input_tokens", "output_tokens", "mean_input_tokens", "mean_output_tokens", "concurrency"}

	countedGPUs   = lazy.MustCompile(`^(\d+) ?[x×] ?(\pL.*)$`)
	trailingCount = lazy.MustCompile(`^(\pL.*) [x×] ?(\d{1,3})$`)
	lengthPair    = lazy.MustCompile(`\s*(/|→|->|:|x|×)\s*`)
	pairSeparator = lazy.MustCompile(`\s*[,;]\s*`)
)

// FillSetup reads a user's own label as a cell, if it names a column of the setup that row lacks.
func (r *Reader) FillSetup(row *schema.Result, name, value string) {
	f := r.glossary.ListedField(name)
	if column := f.Key.Column; column.Group == "Setup" && column.Kind != schema.Map && column.Get(row) == nil {
		_ = r.lone().readCell(row, f, value) // a value that does not fit the column is still a tag
	}
}

// lone returns a reader for cells that stand in no table.
func (r *Reader) lone() *rowReader {
	return &rowReader{options: r.options, numbers: spelling.NumberStyle{Decimal: spelling.DecimalPoint}}
}

// readCell puts one cell's value in its column. Its error completes a sentence about the cell.
func (t *rowReader) readCell(row *schema.Result, f meaning.Field, text string) error {
	column := f.Key.Column
	switch {
	case f.Key.Entry != "":
		pairs, _ := column.Get(row).(map[string]string)
		return column.Set(row, record.With(pairs, f.Key.Entry, text))
	case f.Lengths:
		return t.readLengths(row, text)
	case column.Kind == schema.Time:
		parsed, err := spelling.ParseDate(text, t.dateOrder)
		return cmp.Or(err, column.Set(row, parsed))
	case column.Kind == schema.Map:
		pairs, _ := column.Get(row).(map[string]string)
		pairs, err := readPairs(pairs, text)
		return cmp.Or(err, column.Set(row, pairs))
	case column.Kind == schema.List:
		var list []string
		if json.Unmarshal([]byte(text), &list) != nil {
			list = []string{text}
		}
		return column.Set(row, list)
	case column.Kind == schema.Text:
		return t.readText(row, column, text)
	}
	return t.readNumber(row, f, text)
}

func (t *rowReader) readText(row *schema.Result, column schema.Column[schema.Result], text string) error {
	if vocabulary := vocabularies[column.Name]; vocabulary != nil {
		text = vocabulary[spelling.Squeeze(text)]
		if text == "" {
			choices := slices.Compact(slices.Sorted(maps.Values(vocabulary)))
			return fmt.Errorf("is not %s", english.WordSeries(choices, "or"))
		}
	}
	switch {
	case column.Name == "status":
		if status := statusWords[spelling.Squeeze(text)]; status != "" {
			row.Status = cmp.Or(row.Status, status) // "OOM" in a metric's cell stands
		} else {
			row.Warnings = append(row.Warnings, fmt.Sprintf("its status in the table is %q", text))
		}
		return nil
	case t.exported:
	case column.Name == "quantization" || column.Name == "api":
		text = strings.ToLower(text)
	case column.Name == "gpu" && readCountedGPUs(row, text):
		return nil
	}
	return column.Set(row, strings.Clone(text))
}

// readCountedGPUs reads a cell such as "8x H100" or "H100 x8".
func readCountedGPUs(row *schema.Result, text string) bool {
	match := countedGPUs.FindStringSubmatch(trailingCount.ReplaceAllString(text, "${2}x$1"))
	if match == nil {
		return false
	}
	count, err := strconv.Atoi(match[1])
	row.GPU = match[2]
	row.GPUCount = cmp.Or(row.GPUCount, &count)
	return err == nil
}

// readPairs reads a JSON object, flags as they are typed, or "a=1, b=2" as DuckDB prints a map.
func readPairs(pairs map[string]string, text string) (map[string]string, error) {
	if gjson.Valid(text) && strings.HasPrefix(text, "{") {
		for name, value := range gjson.Parse(strings.Clone(text)).Map() {
			pairs = record.With(pairs, name, value.String())
		}
		return pairs, nil
	}
	if strings.HasPrefix(text, "-") {
		flags, err := launch.ImportedFlags(text)
		for name, value := range flags {
			pairs = record.With(pairs, name, value)
		}
		return pairs, err
	}
	for _, pair := range pairSeparator.Split(strings.Trim(text, "{}"), -1) {
		name, value, ok := strings.Cut(pair, "=")
		if !ok && strings.ContainsAny(pair, `":`) {
			return nil, errors.New(`is not a JSON object or a list such as "a=1, b=2"`)
		}
		if pair != "" {
			pairs = record.With(pairs, strings.TrimSpace(name), cmp.Or(strings.TrimSpace(value), "true"))
		}
	}
	return pairs, nil
}

func (t *rowReader) readLengths(row *schema.Result, text string) error {
	lengths := lengthPair.Split(text, -1)
	if len(lengths) != 2 {
		return errors.New("is not two lengths such as 128/2048")
	}
	return cmp.Or(t.readNumber(row, meaning.Field{Key: meaning.KeyOf("input_tokens")}, lengths[0]),
		t.readNumber(row, meaning.Field{Key: meaning.KeyOf("output_tokens")}, lengths[1]))
}

func (t *rowReader) readNumber(row *schema.Result, f meaning.Field, text string) error {
	column := f.Key.Column
	x, err := t.numberIn(f, text)
	switch {
	case err == nil:
	case readSpeltLoad(row, column, text):
		return nil
	case (column.Name == "rate" || column.Name == "concurrency") && slices.Contains(unlimited, strings.ToLower(text)):
		return nil
	case column.Name == "gpu_count" && readCountedGPUs(row, text):
		return nil
	case statusWords[spelling.Squeeze(text)] == schema.StatusFailed ||
		statusWords[spelling.Squeeze(text)] == schema.StatusOverCapacity:
		row.Status = statusWords[spelling.Squeeze(text)]
		return nil
	default:
		return err
	}
	switch {
	case x < 0:
		return errors.New("is negative")
	case column.Kind == schema.Float:
		return column.Set(row, x)
	case x != math.Trunc(x) && strings.HasSuffix(column.Name, "put_tokens"):
		return meaning.KeyOf("mean_"+column.Name).Column.Set(row, x)
	case x != math.Trunc(x) || x > record.MaxCount:
		return errors.New("is not a whole number")
	}
	return column.Set(row, int64(x))
}

// readSpeltLoad reads a cell that names its own column, as "c=16" does.
func readSpeltLoad(row *schema.Result, column schema.Column[schema.Result], text string) bool {
	label := meaning.ReadLabel(text)
	value := column.Get(&schema.Result{Workload: label.Load})
	if label.Name != "" || label.Text() != fmt.Sprint(column.Name, " ", value) {
		return false
	}
	return column.Set(row, value) == nil
}

// numberIn reads a cell in the unit of its column.
func (t *rowReader) numberIn(f meaning.Field, text string) (float64, error) {
	if t.exported {
		x, err := strconv.ParseFloat(text, 64)
		if err == nil && record.Finite(x) != nil && t.numbers.Decimal != spelling.DecimalComma {
			return x, nil
		}
	}
	q, ok := spelling.ParseQuantity(text)
	if !ok {
		return 0, spelling.ErrNotNumber
	}
	switch {
	case q.OutOf && f.Column() != "completed" && f.Column() != "failed":
		return 0, errors.New("is two numbers; give each a column of its own")
	case q.Per != "" && !strings.Contains(f.Column(), q.Per):
		return 0, record.OptionErrorf("is per %s, which %s is not; give --map '%s=COLUMN'",
			q.Per, f.Column(), f.Heading)
	}
	x, err := t.numbers.Value(q, f.Key.Column.Kind == schema.Int)
	if err != nil {
		return 0, err
	}
	stored := meaning.UnitIn(f.Column())
	given := cmp.Or(q.Unit, f.Unit)
	if given.Kind == "" {
		if err := t.assumeUnit(f, x); err != nil {
			return 0, err
		}
		given = stored
	}
	if given.Kind != stored.Kind {
		return 0, fmt.Errorf("is %s, but %s holds %s", given.Kind, f.Column(), stored.Kind)
	}
	thousand := 1000.0
	if slices.Contains(binaryCounts, f.Column()) {
		thousand = 1024
	}
	multipliers := map[string]float64{"": 1, "K": thousand, "M": thousand * thousand}
	value := record.Scaled(&x, given.Factor/stored.Factor*multipliers[q.Multiplier])
	if value == nil {
		return 0, spelling.ErrNotNumber
	}
	if q.Multiplier != "" && f.Key.Column.Kind == schema.Int {
		return math.Round(*value), nil
	}
	return *value, nil
}

// Below these many milliseconds, a latency without a unit is as likely in seconds.
var plausibleMS = map[string]float64{
	schema.FamilyTTFT: 20, schema.FamilyTPOT: 1, schema.FamilyITL: 1, schema.FamilyE2E: 100,
}

// assumeUnit takes a bare latency as milliseconds and a bare share as a fraction, if that is plausible.
func (t *rowReader) assumeUnit(f meaning.Field, x float64) error {
	metric, _ := f.Key.Column.Metric()
	least, isLatency := plausibleMS[metric.Family]
	switch {
	case meaning.UnitIn(f.Column()).Kind == spelling.KindShare && x > 1 && f.Column() != "client_cpu":
		return record.OptionErrorf("is over 1; if it is a percentage, give --map '%s=%s:%%'", f.Heading, f.Column())
	case !isLatency || f.Stated || x == 0:
		return nil
	case x < least:
		return record.OptionErrorf("could be seconds or milliseconds; "+
			"give --map '%[1]s=%[2]s:s' or --map '%[1]s=%[2]s:ms'", f.Heading, f.Column())
	}
	t.notef("%q gives no unit, and was read as milliseconds; "+
		"--map '%s=%s:s' reads it as seconds", f.Heading, f.Heading, f.Column())
	return nil
}

// extraValue keeps a plain number as one, and any other cell as text.
func (t *rowReader) extraValue(text string) any {
	q, ok := spelling.ParseQuantity(text)
	if ok && strings.Trim(text, "0123456789.,") == "" && len(text) < 16 && !leadingZero.MatchString(text) {
		style := t.numbers // an assumption about a cell that is only kept needs no note
		if x, err := style.Value(q, false); err == nil {
			return x
		}
	}
	return secret.Redact(text)
}

var leadingZero = lazy.MustCompile(`^0\d`)
