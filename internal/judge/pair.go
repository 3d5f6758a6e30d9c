package judge

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/suggest"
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
	return fmt.Sprintf("%s (%s against %s)", m.part, cmp.Or(m.a, "unknown"), cmp.Or(m.b, "unknown"))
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

// cost is infinite for workloads that do not pair.
func (p pairing) cost(a, b *schema.Workload) float64 {
	total := 0.0
	for _, m := range p.mismatches(a, b) {
		if !m.tolerated {
			return math.Inf(1)
		}
		total += m.distance
	}
	return total
}

// match returns, for each of as, the position of its partner in bs, or -1.
// Partners are each other's single closest: a guess between two is no pair.
func (p pairing) match(as, bs []point) []int {
	partners := slices.Repeat([]int{-1}, len(as))
	free := map[string]int{}
	for j := range bs {
		free[bs[j].WorkloadID] = j
	}
	var restA []int
	for i := range as {
		if j, ok := free[as[i].WorkloadID]; ok && p.gpus[0] == p.gpus[1] {
			partners[i] = j
			delete(free, as[i].WorkloadID)
		} else {
			restA = append(restA, i)
		}
	}
	forA, forB := make([]closest, len(as)), make([]closest, len(bs))
	for _, i := range restA {
		for _, j := range free {
			if cost := p.cost(&as[i].Workload, &bs[j].Workload); !math.IsInf(cost, 1) {
				forA[i].offer(j, cost)
				forB[j].offer(i, cost)
			}
		}
	}
	for _, i := range restA {
		if j := forA[i].at; forA[i].ties == 1 && forB[j].ties == 1 && forB[j].at == i {
			partners[i] = j
		}
	}
	return partners
}

type closest struct {
	at, ties int
	cost     float64
}

func (c *closest) offer(at int, cost float64) {
	if c.ties == 0 || cost < c.cost {
		*c = closest{at: at, ties: 1, cost: cost}
	} else if cost == c.cost {
		c.ties++
	}
}

// obstacles returns what keeps the most alike of two sides' points apart. It is
// empty where they could pair, but in more than one way.
func (p pairing) obstacles(as, bs []point) []mismatch {
	var fewest []mismatch
	for i := range as {
		for j := range bs {
			hard := slices.DeleteFunc(p.mismatches(&as[i].Workload, &bs[j].Workload), func(m mismatch) bool { return m.tolerated })
			if len(hard) == 0 {
				return nil
			}
			if fewest == nil || len(hard) < len(fewest) {
				fewest = hard
			}
		}
	}
	return fewest
}

func describeMismatches(mismatches []mismatch) (text, parts string) {
	var texts, names []string
	for _, m := range mismatches {
		texts, names = append(texts, m.String()), append(names, m.part)
	}
	return strings.Join(texts, ", "), strings.Join(names, ",")
}
