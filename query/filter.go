package query

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"perfdb/schema"
)

// A condition is SQL on one row of results, with its parameters.
type condition struct {
	where string
	args  []any
}

func where(text string, args ...any) condition { return condition{text, args} }

var everything = where("true")

func join(operator string, parts ...condition) condition {
	var joined condition
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = "(" + part.where + ")"
		joined.args = append(joined.args, part.args...)
	}
	joined.where = strings.Join(texts, " "+operator+" ")
	return joined
}

func oneOf(column string, values []string) condition {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	return where(column + " IN (" + strings.Join(quoted, ", ") + ")")
}

var likeSyntax = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`, "*", "%")

// like matches a pattern in which only * is special.
func like(expression, pattern string) condition {
	return where(expression+` LIKE ? ESCAPE '\'`, likeSyntax.Replace(pattern))
}

// A comma ends a term only before the next key, so a value may hold commas.
var nextTerm = regexp.MustCompile(`,\s*[\w.-]+\s*=`)

// parseFilter reads "key=value,key=value".
func parseFilter(text string) (condition, error) {
	var terms []condition
	for rest := text; rest != ""; {
		term := rest
		if next := nextTerm.FindStringIndex(rest); next != nil {
			term, rest = rest[:next[0]], rest[next[0]+1:]
		} else {
			rest = ""
		}
		name, value, _ := strings.Cut(term, "=")
		key, err := schema.ParseKey(name)
		if err != nil {
			return condition{}, err
		}
		matches, err := match(key, strings.TrimSpace(value))
		if err != nil {
			return condition{}, fmt.Errorf("%s: %w", key, err)
		}
		terms = append(terms, matches)
	}
	return join("AND", terms...), nil
}

func match(key schema.Key, value string) (condition, error) {
	expression := `"` + key.Column.Name + `"`
	if key.Column.Kind == schema.Map {
		expression = "try(" + expression + "[" + quote(key.Entry) + "])" // Trino fails on a missing key
	}
	switch kind := key.Column.Kind; {
	case value == "":
		return where(expression + " IS NULL"), nil
	case value == "*":
		return where(expression + " IS NOT NULL"), nil
	case kind == schema.Int:
		count, err := schema.ParseTokens(value)
		return where(expression+" = ?", count), err
	case kind == schema.Float:
		number, err := strconv.ParseFloat(value, 64)
		if err != nil {
			return condition{}, fmt.Errorf("%q is not a number", value)
		}
		return where(expression+" = ?", number), nil
	case kind == schema.Time:
		return like("CAST("+expression+" AS VARCHAR)", strings.TrimSuffix(strings.Replace(value, "T", " ", 1), "Z")+"*"), nil
	case kind == schema.List:
		return condition{}, fmt.Errorf("a list matches only * or nothing; perfdb sql can look inside it")
	}
	return matchText(key.Column.Name, expression, value), nil
}

func matchText(column, expression, value string) condition {
	if column == "name" {
		return like(expression, value)
	}
	lower, value := "lower("+expression+")", strings.ToLower(value)
	whole := like(lower, value)
	switch column {
	case "run_id", "config_id", "setup_id", "launch_id", "workload_id":
		if idPrefix.MatchString(value) {
			return like(lower, value+"*")
		}
	case "engine_commit": // either side may be the abbreviation
		return join("OR", like(lower, value+"*"), where("starts_with(?, "+lower+")", value))
	case "gpu": // H200 is NVIDIA H200, and no GH200
		return join("OR", whole, like(lower, "* "+value))
	case "model": // with or without its publisher
		return join("OR", whole, like(lower, "*/"+value))
	case "flags": // 0.9 is 0.90
		if number, err := strconv.ParseFloat(value, 64); err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
			return join("OR", whole, where("TRY_CAST("+expression+" AS DOUBLE) = ?", number))
		}
	}
	return whole
}
