package judge

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"perfdb/internal/text/suggest"
	"perfdb/schema"
)

// The parts of a workload, as --ignore names them.
var workloadParts = []string{"phase", "api", "dataset", "input_tokens", "output_tokens", "concurrency", "rate", "workload_options"}

var partAliases = map[string][]string{
	"isl": {"input_tokens"}, "osl": {"output_tokens"}, "lengths": {"input_tokens", "output_tokens"},
	"load": {"concurrency", "rate"}, "options": {"workload_options"},
}

// ParseIgnore reads the names of workload parts, in any letter case and also as
// their flags are spelt.
func ParseIgnore(names []string) ([]string, error) {
	var parts []string
	for _, given := range names {
		name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(given)), "-", "_")
		switch {
		case slices.Contains(workloadParts, name):
			parts = append(parts, name)
		case partAliases[name] != nil:
			parts = append(parts, partAliases[name]...)
		default:
			hint := cmp.Or(suggest.Hint(name, workloadParts), "; the parts are "+strings.Join(workloadParts, ", "))
			return nil, fmt.Errorf("%q is no part of a workload%s", given, hint)
		}
	}
	return parts, nil
}

// A pairing decides which workloads of two sides are the same.
type pairing struct {
	ignore     []string
	gpus       [2]int // if set, the load is compared per GPU
	anyDataset bool   // other prompts of the same known lengths pair
}

// A mismatch is a part in which two workloads differ.
type mismatch struct {
	part, a, b string // a value is "" where unknown
	tolerated  bool
	distance   float64 // chooses among several tolerated partners
}

func (m mismatch) String() string {
	return fmt.Sprintf("%s (%s against %s)", m.part, m.a, m.b)
}

const lengthTolerance = 0.05

func (p pairing) mismatches(a, b *schema.Workload) []mismatch {
	var found []mismatch
	add := func(part, a, b string, tolerated bool, distance float64) {
		if a != b {
			found = append(found, mismatch{part, a, b, tolerated || a == "" || b == "" || slices.Contains(p.ignore, part), distance})
		}
	}
	addLength := func(part string, a, b *int) {
		gap := 1.0
		if a != nil && b != nil {
			gap = math.Abs(float64(*a-*b)) / float64(max(*a, *b, 1))
		}
		add(part, lengthText(a), lengthText(b), gap <= lengthTolerance, gap)
	}
	add("phase", a.Phase, b.Phase, false, 1)
	add("api", a.API, b.API, false, 1)
	otherPrompts := p.anyDataset && lengthsKnown(a) && lengthsKnown(b)
	add("dataset", a.Dataset, b.Dataset, otherPrompts, 1)
	addLength("input_tokens", a.InputTokens, b.InputTokens)
	addLength("output_tokens", a.OutputTokens, b.OutputTokens)
	concurrencyA, rateA := loadText(a, p.gpus[0])
	concurrencyB, rateB := loadText(b, p.gpus[1])
	add("concurrency", concurrencyA, concurrencyB, false, 1)
	add("rate", rateA, rateB, false, 1)
	if !maps.Equal(a.Options, b.Options) {
		// The hash of a dataset differs wherever the dataset does.
		withHash := a.Dataset == b.Dataset && !slices.Contains(p.ignore, "dataset")
		add("workload_options", optionsText(a.Options, withHash), optionsText(b.Options, withHash), false, 1)
	}
	return found
}

func lengthsKnown(w *schema.Workload) bool { return w.InputTokens != nil && w.OutputTokens != nil }

func lengthText(tokens *int) string {
	if tokens == nil {
		return ""
	}
	return strconv.Itoa(*tokens)
}

// loadText tells a load that is unknown from a concurrency or rate without a cap.
func loadText(w *schema.Workload, gpus int) (concurrency, rate string) {
	if w.Concurrency == nil && w.Rate == nil {
		return "", ""
	}
	text := func(isSet bool, value float64) string {
		switch {
		case !isSet:
			return "unlimited"
		case gpus > 0:
			return strconv.FormatFloat(value/float64(gpus), 'g', 9, 64) + " per GPU"
		}
		return strconv.FormatFloat(value, 'g', 9, 64)
	}
	return text(w.Concurrency != nil, float64(orZero(w.Concurrency))), text(w.Rate != nil, orZero(w.Rate))
}

func optionsText(options map[string]string, withDataset bool) string {
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if withDataset || !strings.HasPrefix(key, "dataset") {
			entries = append(entries, key+"="+options[key])
		}
	}
	return cmp.Or(strings.Join(entries, " "), "none")
}

func describeMismatches(mismatches []mismatch) (text, parts string) {
	var texts, names []string
	for _, m := range mismatches {
		texts, names = append(texts, m.String()), append(names, m.part)
	}
	return strings.Join(texts, ", "), strings.Join(names, ",")
}

// pairingCaveats says how workloads that were paired differ, naming the sides a and b.
func pairingCaveats(mismatches []mismatch, a, b string) []string {
	var texts []string
	var differing []mismatch
	unknown := map[string][]string{}
	for _, m := range mismatches {
		switch {
		case m.a == "":
			unknown[a] = append(unknown[a], m.part)
		case m.b == "":
			unknown[b] = append(unknown[b], m.part)
		default:
			differing = append(differing, m)
		}
	}
	if text, _ := describeMismatches(differing); text != "" {
		texts = append(texts, "the workloads differ in "+text)
	}
	for _, side := range []string{a, b} {
		if parts := unknown[side]; len(parts) > 0 {
			texts = append(texts, side+" does not record its "+english.WordSeries(parts, "or"))
		}
	}
	return texts
}
