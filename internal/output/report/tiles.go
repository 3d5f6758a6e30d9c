package report

import (
	"slices"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

// peakTiles describe the point with the most output.
func peakTiles(profiles []judge.Profile) []tile {
	var best *judge.Profile
	most := 0.0
	for _, profile := range profiles {
		value := profile.Center(outputThroughput)
		if value != nil && *value > most && profile.Phase != schema.PhasePrefill {
			best, most = &profile, *value
		}
	}
	if best == nil {
		return nil
	}
	var tiles []tile
	for _, metric := range []schema.Metric{outputThroughput, outputPerGPU, userSpeed, medianTTFT, tailTTFT} {
		value := best.Center(metric)
		if value == nil || metric == outputPerGPU && *value == most {
			continue
		}
		tiles = append(tiles, tile{
			Label: capitalized(metric.Label), Value: view.Number(*value), Unit: metric.Unit,
			Detail: lines("at "+best.Label(), meanOf(*best)),
		})
	}
	tiles = slices.Concat(tiles, cacheTiles(best.Newest()), energyTiles(*best))
	if len(profiles) > 1 {
		tiles[0].Label = "Highest output throughput"
	}
	return tiles
}

// meanOf says what a point's values are the mean of. It is empty for one measurement.
func meanOf(point judge.Profile) string {
	if launches := point.Launches(); launches > 1 {
		return "geometric mean of " + view.Count(launches, "launch")
	}
	if repeats := point.Repeats(); repeats > 1 {
		return "geometric mean of " + view.Count(repeats, "repeat")
	}
	return ""
}
