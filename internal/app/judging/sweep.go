package judging

import (
	"encoding/json"
	"slices"
	"strings"

	"perfdb/internal/app"
	"perfdb/internal/text/input"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// sweepSides returns a side for each setup of a sweep, in the sweep's order, which
// a launch that was tried again has left. Of several sweeps under one name it takes the newest,
// since only the launches of one sweep took turns.
func sweepSides(sweep schema.Selection) ([]schema.Selection, error) {
	var sides []schema.Selection
	newest := membershipOf(sweep.Newest()).SweepID
	runs := slices.Clone(sweep.Runs())
	runs = slices.DeleteFunc(runs, func(rows []schema.Result) bool { return membershipOf(rows).SweepID != newest })
	slices.SortStableFunc(runs, func(a, b []schema.Result) int { return membershipOf(a).Place - membershipOf(b).Place })
	for _, rows := range runs {
		name := rows[0].Name
		if !strings.HasPrefix(name, sweep.Ref+"/") {
			continue
		}
		at := slices.IndexFunc(sides, func(side schema.Selection) bool { return side.Ref == name })
		if at < 0 {
			at = len(sides)
			sides = append(sides, schema.Selection{Ref: name})
		}
		sides[at].Rows = append(sides[at].Rows, rows...)
	}
	if len(sides) < 2 {
		return nil, app.UsageErrorf("%s is no sweep of several setups, so name what to compare it with, "+
			"as in: perfdb compare %[1]s OTHER", sweep.Ref)
	}
	// A setup that never served is no reference.
	if first := slices.IndexFunc(sides, served); first > 0 {
		sides = slices.Concat(sides[first:first+1], sides[:first], sides[first+1:])
	}
	return sides, nil
}

func served(side schema.Selection) bool {
	return slices.ContainsFunc(side.Rows, func(row schema.Result) bool { return row.Status == schema.StatusOK })
}

// A membership is what a run's spec says of its sweep. It is zero for a run that another tool measured.
type membership struct {
	SweepID string `json:"sweep_id"`
	Variant string `json:"variant"` // as "n=256,kv=fp8"
	Place   int    `json:"place"`
	Study   any    `json:"study"`
}

func membershipOf(rows []schema.Result) membership {
	if len(rows) == 0 {
		return membership{}
	}
	return specOf(&rows[0]).Recorded
}

// A storedSpec is read here since package spec links the runner, which no page may reach.
type storedSpec struct {
	Sweep    []string   `json:"sweep"` // as "n=128,256"
	Recorded membership `json:"recorded"`
}

func specOf(row *schema.Result) storedSpec {
	var spec storedSpec
	if json.Unmarshal([]byte(row.Spec), &spec) != nil {
		return storedSpec{}
	}
	return spec
}

// variants returns the product of the sweep's lists, or nil where the spec does not tell.
func (s storedSpec) variants() []string {
	const mostVariants = 1000 // run measures no more
	var variants []string
	for i, variable := range s.Sweep {
		name, list, _ := strings.Cut(variable, "=")
		values := input.SplitList(list)
		if strings.Contains(list+s.Recorded.Variant, secret.Redacted) || len(variants)*len(values) > mostVariants {
			return nil
		}
		var product []string
		for _, value := range values {
			pair := strings.TrimSpace(name) + "=" + value
			if i == 0 {
				product = append(product, pair)
			}
			for _, variant := range variants {
				product = append(product, variant+","+pair)
			}
		}
		variants = product
	}
	return variants
}
