package judging

import (
	"encoding/json"
	"slices"
	"strings"

	"perfdb/internal/app"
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

// A membership is zero for a run that another tool measured.
type membership struct {
	SweepID string `json:"sweep_id"`
	Place   int    `json:"place"`
}

func membershipOf(rows []schema.Result) membership {
	var spec struct {
		Recorded membership `json:"recorded"`
	}
	if len(rows) == 0 || json.Unmarshal([]byte(rows[0].Spec), &spec) != nil {
		return membership{}
	}
	return spec.Recorded
}
