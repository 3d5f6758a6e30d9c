package verify

import (
	"fmt"
	"math"
	"slices"

	"perfdb/schema"
)

type position struct{ point, repeat int }

// summaries holds a run's results against its request rows.
func (c *inspection) summaries(rows []schema.Result) {
	summaries := map[position]*schema.Summary{}
	for _, row := range rows {
		summaries[position{row.Point, row.Repeat}] = &schema.Summary{}
	}
	strays := 0
	err := c.place.ScanRequests(c.runID, func(requests ...schema.Request) error {
		for i := range requests {
			if summary := summaries[position{requests[i].Point, requests[i].Repeat}]; summary != nil {
				summary.Add(&requests[i], nil)
			} else {
				strays++
			}
		}
		return nil
	})
	if err != nil {
		c.find(Damaged, schema.Requests.Name, err.Error(), replace)
		return
	}
	repair := "one of the run's files was changed: move both out of the warehouse, then perfdb pull or copy them from a backup; or perfdb rm " + c.runID
	if strays > 0 {
		c.find(Inconsistent, schema.Requests.Name, fmt.Sprintf("%d of its rows belong to no point of the run", strays), repair)
	}
	var differences []string
	for _, row := range rows {
		// Another tool's summary follows that tool's definitions.
		if row.Source == schema.SourcePerfdb && row.DurationS != nil {
			c.Recomputed++
			differences = append(differences, compare(row, summaries[position{row.Point, row.Repeat}])...)
		}
	}
	if len(differences) > 1 {
		differences[0] += fmt.Sprintf(" (%d values differ in all)", len(differences))
	}
	if len(differences) > 0 {
		c.find(Inconsistent, schema.Results.Name, differences[0], repair)
	}
}

func compare(stored schema.Result, summary *schema.Summary) (differences []string) {
	var again schema.Result
	summary.Fill(&again, *stored.DurationS)
	if stored.Phase == schema.PhasePrefill {
		again.DerivePrefillRate()
	}
	for _, column := range schema.Results.Columns {
		have := column.Get(&stored)
		if have == nil || !followsFromRequests(column, stored.Phase) {
			continue
		}
		if want := column.Get(&again); !agree(have, want) {
			differences = append(differences, fmt.Sprintf("%s of point %d, repeat %d is %s, and its request rows give %s",
				column.Name, stored.Point, stored.Repeat, spell(have), spell(want)))
		}
	}
	return differences
}

// A decode point's rates count the tokens inside its window, which request rows do not record.
var wholeRequestColumns = []string{
	"output_tok_s", "steady_output_tok_s", "input_tok_s", "total_tok_s", "request_per_s",
	"mean_input_tokens", "mean_output_tokens", "avg_active", "ideal_hit_rate", "conversations",
}

// Inter-token latencies are left out: a request row keeps only its longest gap.
var requestFamilies = []string{
	schema.FamilyTTFT, schema.FamilyTPOT, schema.FamilyE2E, schema.FamilyFirstTurnTTFT, schema.FamilyLaterTurnTTFT,
}

func followsFromRequests(column schema.Column[schema.Result], phase string) bool {
	metric, _ := column.Metric()
	if column.Name == "completed" || column.Name == "failed" || slices.Contains(requestFamilies, metric.Family) {
		return true
	}
	return phase != schema.PhaseDecode && slices.Contains(wholeRequestColumns, column.Name)
}

// agree allows for sums taken in another order.
func agree(a, b any) bool {
	x, isFloat := a.(float64)
	y, bothAre := b.(float64)
	if !isFloat || !bothAre {
		return a == b
	}
	return math.Abs(x-y) <= 1e-9*max(math.Abs(x), math.Abs(y))
}

func spell(value any) string {
	switch value := value.(type) {
	case nil:
		return "none"
	case float64:
		return fmt.Sprintf("%.10g", value)
	}
	return fmt.Sprint(value)
}
