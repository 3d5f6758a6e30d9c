package query

import (
	"cmp"
	"context"
	"fmt"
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
	matches := statement("is_counted", statementData{})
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
	for _, row := range judge.CapacitiesOf([]schema.Selection{{Rows: rows}}, options) {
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

func numberOrNull[T int | float64](value *T) string {
	if value == nil {
		return "NULL"
	}
	return "'" + strconv.FormatFloat(float64(*value), 'f', -1, 64) + "'"
}
