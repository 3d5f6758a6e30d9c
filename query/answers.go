package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"perfdb/internal/judge"
	"perfdb/internal/slo"
	"perfdb/schema"
)

// The macro that reads sweeps within an SLO, and the parameter that gives it one.
const (
	pointsWithinSLO = "points_within_slo"
	sloParam        = "slo"
)

// A heldLoad is a row of `perfdb capacity`, for a statement. Its numbers are SQL.
type heldLoad struct {
	Name, SetupID, Model, GPU, Phase, SLO string

	GPUs, Input, Output, Concurrency, Rate, TokS, UserTokS string

	HasRate bool
}

// heldLoads reads every sweep within an SLO. Where the text is empty, it reads those that have their own.
func (db *DB) heldLoads(ctx context.Context, text string) ([]heldLoad, error) {
	var options judge.CapacityOptions
	matches := statement("is_counted", statementData{}) + " AND " + statement("is_sound", statementData{})
	if text == "" {
		matches += " AND " + statement("has_slo", statementData{})
	} else {
		var err error
		options.SLO, err = slo.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("the parameter slo: %w", err)
		}
	}
	rows, err := db.rows(ctx, where(matches))
	if err != nil {
		return nil, err
	}
	var loads []heldLoad
	for _, row := range capacitiesByModel(rows, options) {
		if row.IsBarred() { // it would seem the fastest and the cheapest
			row.OutputTokS = nil
		}
		held := cmp.Or(row.Held, &schema.Workload{})
		loads = append(loads, heldLoad{
			Name: row.Name, SetupID: row.SetupID, Model: cmp.Or(row.Setup.BaseModel, row.Setup.ServedModel),
			GPU: row.Setup.GPU, Phase: row.Phase, SLO: row.SLOText, GPUs: numberOrNull(row.GPUCount),
			Input: numberOrNull(row.InputTokens), Output: numberOrNull(row.OutputTokens),
			Concurrency: numberOrNull(held.Concurrency), Rate: numberOrNull(held.Rate), HasRate: held.Rate != nil,
			TokS: numberOrNull(row.OutputTokS), UserTokS: numberOrNull(row.UserTokS),
		})
	}
	return loads, nil
}

// capacitiesByModel holds no setup against another model's, whose replies may be longer by nature.
func capacitiesByModel(rows []schema.Result, options judge.CapacityOptions) (capacities []judge.Capacity) {
	byModel := map[string][]schema.Result{}
	for _, row := range rows {
		model := cmp.Or(row.BaseModel, row.ServedModel)
		byModel[model] = append(byModel[model], row)
	}
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		capacities = append(capacities, judge.CapacitiesOf([]schema.Selection{{Rows: byModel[model]}}, options)...)
	}
	return capacities
}

func numberOrNull[T int | float64](value *T) string {
	if value == nil {
		return "NULL"
	}
	return "'" + strconv.FormatFloat(float64(*value), 'f', -1, 64) + "'"
}
