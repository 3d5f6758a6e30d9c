package ingest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

var (
	statusWords = spellings(map[string]string{
		schema.StatusOK:           "ok valid pass passed success successful succeeded done complete completed",
		schema.StatusFailed:       "failed fail failure error errored invalid oom outofmemory timeout timedout crash crashed",
		schema.StatusOverCapacity: "overcapacity",
	})
	// Columns with a fixed set of values, by their spellings.
	vocabularies = map[string]map[string]string{
		"phase": spellings(map[string]string{
			schema.PhaseServe: "serve serving online", schema.PhasePrefill: "prefill", schema.PhaseDecode: "decode sustaineddecode decoding",
		}),
		"run_status": spellings(map[string]string{schema.RunComplete: "complete completed", schema.RunInterrupted: "interrupted"}),
	}
	unlimited = []string{"inf", "+inf", "infinity", "infinite", "∞", "unlimited", "max", "not set"}
	// Where K is 1,024, as on the command line.
	binaryCounts = []string{"input_tokens", "output_tokens", "mean_input_tokens", "mean_output_tokens", "concurrency"}

	countedGPUs   = regexp.MustCompile(`^(\d+) ?[x×] ?(\pL.*)$`)
	trailingCount = regexp.MustCompile(`^(\pL.*) [x×] ?(\d{1,3})$`)
	lengthPair    = regexp.MustCompile(`\s*(/|→|->|:|x|×)\s*`)
	pairSeparator = regexp.MustCompile(`\s*[,;]\s*`)
)

// readCell puts one cell's value in its column. Its error completes a sentence about the cell.
func (t *tableReader) readCell(row *schema.Result, f field, text string) error {
	column := f.key.Column
	switch {
	case f.key.Entry != "":
		pairs, _ := column.Get(row).(map[string]string)
		return column.Set(row, with(pairs, f.key.Entry, text))
	case f.lengths:
		return t.readLengths(row, text)
	case column.Kind == schema.Time:
		parsed, err := parseDate(text, t.dateOrder)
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

func (t *tableReader) readText(row *schema.Result, column schema.Column[schema.Result], text string) error {
	if vocabulary := vocabularies[column.Name]; vocabulary != nil {
		if text = vocabulary[squeeze(text)]; text == "" {
			return fmt.Errorf("is not %s", listOf(slices.Compact(slices.Sorted(maps.Values(vocabulary))), "or"))
		}
	}
	switch {
	case column.Name == "status":
		if status := statusWords[squeeze(text)]; status != "" {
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
	row.GPU, row.GPUCount = match[2], cmp.Or(row.GPUCount, &count)
	return err == nil
}

// readPairs reads a JSON object, flags as they are typed, or "a=1, b=2" as DuckDB prints a map.
func readPairs(pairs map[string]string, text string) (map[string]string, error) {
	if gjson.Valid(text) && strings.HasPrefix(text, "{") {
		for name, value := range gjson.Parse(strings.Clone(text)).Map() {
			pairs = with(pairs, name, value.String())
		}
		return pairs, nil
	}
	if strings.HasPrefix(text, "-") {
		command, err := launch.Parse("vllm serve " + text)
		for name, value := range command.Flags {
			pairs = with(pairs, name, value)
		}
		return pairs, err
	}
	for _, pair := range pairSeparator.Split(strings.Trim(text, "{}"), -1) {
		name, value, ok := strings.Cut(pair, "=")
		if !ok && strings.ContainsAny(pair, `":`) {
			return nil, errors.New(`is not a JSON object or a list such as "a=1, b=2"`)
		}
		if pair != "" {
			pairs = with(pairs, strings.TrimSpace(name), cmp.Or(strings.TrimSpace(value), "true"))
		}
	}
	return pairs, nil
}

func (t *tableReader) readLengths(row *schema.Result, text string) error {
	lengths := lengthPair.Split(text, -1)
	if len(lengths) != 2 {
		return errors.New("is not two lengths such as 128/2048")
	}
	return cmp.Or(t.readNumber(row, field{key: keyOf("input_tokens")}, lengths[0]),
		t.readNumber(row, field{key: keyOf("output_tokens")}, lengths[1]))
}

func (t *tableReader) readNumber(row *schema.Result, f field, text string) error {
	column := f.key.Column
	x, err := t.numberIn(f, text)
	switch {
	case err == nil:
	case (column.Name == "rate" || column.Name == "concurrency") && slices.Contains(unlimited, strings.ToLower(text)):
		return nil
	case column.Name == "gpu_count" && readCountedGPUs(row, text):
		return nil
	case statusWords[squeeze(text)] == schema.StatusFailed || statusWords[squeeze(text)] == schema.StatusOverCapacity:
		row.Status = statusWords[squeeze(text)]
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
		return keyOf("mean_"+column.Name).Column.Set(row, x)
	case x != math.Trunc(x) || x > maxCount:
		return errors.New("is not a whole number")
	}
	return column.Set(row, int64(x))
}

// numberIn reads a cell in the unit of its column.
func (t *tableReader) numberIn(f field, text string) (float64, error) {
	if t.exported {
		if x, err := strconv.ParseFloat(text, 64); err == nil && finite(x) != nil && t.numbers.decimal != decimalComma {
			return x, nil
		}
	}
	q, ok := parseQuantity(text)
	if !ok {
		return 0, errNotNumber
	}
	switch {
	case q.outOf && f.column() != "completed" && f.column() != "failed":
		return 0, errors.New("is two numbers; give each a column of its own")
	case q.per != "" && !strings.Contains(f.column(), q.per):
		return 0, fmt.Errorf("is per %s, which %s is not; give --map '%s=COLUMN'", q.per, f.column(), f.heading)
	}
	x, err := t.numbers.value(q, f.key.Column.Kind == schema.Int)
	if err != nil {
		return 0, err
	}
	stored := unitIn(f.column())
	given := cmp.Or(q.unit, f.unit)
	if given.kind == "" {
		if err := t.assumeUnit(f, x); err != nil {
			return 0, err
		}
		given = stored
	}
	if given.kind != stored.kind {
		return 0, fmt.Errorf("is %s, but %s holds %s", given.kind, f.column(), stored.kind)
	}
	thousand := 1000.0
	if slices.Contains(binaryCounts, f.column()) {
		thousand = 1024
	}
	factor := given.factor / stored.factor * map[string]float64{"": 1, "K": thousand, "M": thousand * thousand}[q.multiplier]
	value := scaled(&x, factor)
	if value == nil {
		return 0, errNotNumber
	}
	if q.multiplier != "" && f.key.Column.Kind == schema.Int {
		return math.Round(*value), nil
	}
	return *value, nil
}

// Below these many milliseconds, a latency without a unit is as likely in seconds.
var plausibleMS = map[string]float64{
	schema.FamilyTTFT: 20, schema.FamilyTPOT: 1, schema.FamilyITL: 1, schema.FamilyE2E: 100,
}

// assumeUnit takes a bare latency as milliseconds and a bare share as a fraction, if that is plausible.
func (t *tableReader) assumeUnit(f field, x float64) error {
	metric, _ := f.key.Column.Metric()
	least, isLatency := plausibleMS[metric.Family]
	switch {
	case unitIn(f.column()).kind == kindShare && x > 1 && f.column() != "client_cpu":
		return fmt.Errorf("is over 1; if it is a percentage, give --map '%s=%s:%%'", f.heading, f.column())
	case !isLatency || f.stated || x == 0:
		return nil
	case x < least:
		return fmt.Errorf("could be seconds or milliseconds; give --map '%[1]s=%[2]s:s' or --map '%[1]s=%[2]s:ms'", f.heading, f.column())
	}
	t.notef("%q gives no unit, and was read as milliseconds; --map '%s=%s:s' reads it as seconds", f.heading, f.heading, f.column())
	return nil
}

// extraValue keeps a plain number as one, and any other cell as text.
func (t *tableReader) extraValue(text string) any {
	q, ok := parseQuantity(text)
	if ok && strings.Trim(text, "0123456789.,") == "" && len(text) < 16 && !leadingZero.MatchString(text) {
		style := t.numbers // an assumption about a cell that is only kept needs no note
		if x, err := style.value(q, false); err == nil {
			return x
		}
	}
	return secret.Redact(text)
}

var leadingZero = regexp.MustCompile(`^0\d`)
