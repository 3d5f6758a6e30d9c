package meaning

import (
	"cmp"
	"slices"
	"strings"

	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
)

// LearnStatistics takes a bare "P99" after "Avg latency" for that latency's.
func LearnStatistics(fields []Field) {
	for i := 1; i < len(fields); i++ {
		left := fields[i-1]
		metric, _ := left.Key.Column.Metric()
		unread := fields[i].Column() == "" && !fields[i].Mapped
		if !unread || latencyFamilies[metric.Family] == "" || left.Doubt != Certain {
			continue
		}
		f, ok := LatencyField(append(spelling.Words(fields[i].Heading), metric.Family))
		if ok && f.Doubt == Certain {
			f.Heading, f.Unit, f.Variant, f.Later = fields[i].Heading, cmp.Or(f.Unit, left.Unit), left.Variant, true
			fields[i] = f
		}
	}
}

// SettleVariants keeps the variants of a metric that has several, such as "before" and
// "after", and those that give a load. The only variant of a speed that says which tokens
// it counts is taken for that speed, if nothing else is.
func SettleVariants(fields []Field) {
	const (
		digits      = "0123456789"
		maxVariants = 64 // each is a row of its own
	)
	variants := map[string][]string{}
	for _, f := range fields {
		if all := variants[f.Column()]; len(all) <= maxVariants && !slices.Contains(all, f.Variant) {
			variants[f.Column()] = append(variants[f.Column()], f.Variant)
		}
	}
	for i, f := range fields {
		all := variants[f.Column()]
		switch {
		case f.Variant != "" && len(all) > maxVariants:
			fields[i] = f.Unread()
		case f.Variant == "" || VariantLabel(f.Variant).Text() != "" || len(all) > 1 && !slices.Contains(all, ""):
		case UnitIn(f.Column()).Kind == spelling.KindTokens && f.Doubt != Vague &&
			!strings.ContainsAny(f.Variant, digits):
			fields[i].Variant, fields[i].Doubt = "", remote
		default:
			fields[i] = f.Unread()
		}
	}
	if slices.ContainsFunc(fields, func(f Field) bool { return f.IsMetric() && f.Variant == "" }) {
		return
	}
	for i, f := range fields {
		if f.IsCount() && slices.ContainsFunc(fields, Field.IsMetric) {
			fields[i] = f.Unread() // nothing says which variant it counts
		}
	}
}

// Claim gives each column to the least doubtful of the headings that want it.
func Claim(candidates []Field) []Field {
	fields := slices.Clone(candidates)
	order := make([]int, len(fields))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return fields[a].rank() - fields[b].rank() })
	taken := map[string]bool{}
	for _, i := range order {
		f := &fields[i]
		if f.Column() == "output_tok_s" && f.Doubt == Loose && taken[f.Slot()] {
			f.Key = KeyOf("user_tok_s") // the speed of decoding, beside the throughput
		}
		if f.Column() != "" && taken[f.Slot()] {
			*f = f.Unread()
		}
		taken[f.Slot()] = true
		f.Secret = f.Column() == "" && secret.IsName(f.Heading)
	}
	return fields
}
