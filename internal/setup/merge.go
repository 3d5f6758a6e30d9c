package setup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"perfdb/internal/text/gpu"
	"perfdb/schema"
)

// Values in Setup.Origins on which a rule depends.
const (
	OriginUser        = "user"
	OriginProcess     = "process"
	OriginOnlyProcess = "only server process"

	originLaunch     = "launch command" // one that the user gave
	originSetupFrom  = "--setup-from"
	originServedName = "served name"
	originModelName  = "model name"
	originImageTag   = "image tag"
	originDefault    = "engine default"
	originSizes      = "tp × dp × pp"
	originReplicas   = "sum over the URLs"
)

// The Setup columns that are computed from the others.
var derived = []string{"config_id", "setup_id", "base_model", "origins"}

// The rest are learnt.
var learnt = slices.DeleteFunc(slices.Clone(schema.Results.Columns), func(c schema.Column[schema.Result]) bool {
	return c.Group != "Setup" || slices.Contains(derived, c.Name)
})

// From returns setup with origin on each of its known columns.
func From(origin string, setup schema.Setup) schema.Setup {
	row := schema.Result{Setup: setup}
	setup.Origins = map[string]string{}
	for _, column := range learnt {
		if column.Get(&row) != nil {
			setup.Origins[column.Name] = origin
		}
	}
	return setup
}

// Merge takes each column, with its origin, from the first source that knows it.
func Merge(first schema.Setup, others ...schema.Setup) schema.Setup {
	merged := schema.Result{Setup: first}
	merged.Origins = overlay(first.Origins, nil)
	for _, source := range others {
		row := schema.Result{Setup: source}
		for _, column := range learnt {
			value := column.Get(&row)
			if value == nil || column.Get(&merged) != nil {
				continue
			}
			_ = column.Set(&merged, value) // a column takes what it gave
			if origin := source.Origins[column.Name]; origin != "" {
				merged.Origins[column.Name] = origin
			}
		}
	}
	return merged.Setup
}

// forget returns setup without the columns that drop names.
func forget(setup schema.Setup, drop func(column, origin string) bool) schema.Setup {
	row := schema.Result{Setup: setup}
	row.Origins = maps.Clone(setup.Origins)
	for _, column := range learnt {
		if drop(column.Name, setup.Origins[column.Name]) {
			_ = column.Set(&row, nil) // any column takes NULL
			delete(row.Origins, column.Name)
		}
	}
	return row.Setup
}

// conflicts describes each plain column in which other contradicts kept.
func conflicts(kept, other schema.Setup) []string {
	var found []string
	keptRow, otherRow := schema.Result{Setup: kept}, schema.Result{Setup: other}
	for _, column := range learnt {
		a, b := column.Get(&keptRow), column.Get(&otherRow)
		if a == nil || b == nil || column.Kind == schema.Map || Agree(column.Name, fmt.Sprint(a), fmt.Sprint(b)) {
			continue
		}
		found = append(found, fmt.Sprintf("%s is recorded as %v%s, not as %v%s",
			column.Name, a, inBrackets(kept.Origins[column.Name]), b, inBrackets(other.Origins[column.Name])))
	}
	return found
}

func inBrackets(origin string) string {
	if origin == "" {
		return ""
	}
	return " (" + origin + ")"
}

// Agree reports whether two values of a column say the same, or one only says more.
func Agree(column, a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	switch column {
	case "launch_cmd", "served_model": // flags are compared one by one
		return true
	case "engine_commit":
		return schema.SameCommit(a, b)
	case "model": // a name, or the folder that holds it
		return schema.BaseModel(a) == schema.BaseModel(b) && schema.PrecisionInName(a) == schema.PrecisionInName(b)
	case "gpu": // A100 says less than A100 80GB, and nothing against it
		a, b = gpu.Name(a)+" ", gpu.Name(b)+" "
		return gpu.Same(a, b) || strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
	case "kv_cache_dtype": // fp8 for fp8_e4m3
		return strings.Contains(a, b) || strings.Contains(b, a)
	}
	return a == b
}
