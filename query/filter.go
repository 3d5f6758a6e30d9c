package query

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"perfdb/internal/text/spelling"
	"perfdb/internal/warehouse"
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
	if len(values) == 0 {
		return where("false")
	}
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

// filter returns the condition that every term holds.
func (db *DB) filter(ctx context.Context, terms []warehouse.Term) (condition, error) {
	var all []condition
	for _, term := range terms {
		if strings.EqualFold(term.Key, "search") && term.Operator == "=" {
			all = append(all, search(term.Value))
			continue
		}
		key, err := schema.ParseKey(term.Key)
		if err != nil {
			return condition{}, err
		}
		var matches condition
		if term.Operator == "=" {
			matches, err = db.match(ctx, key, term.Value)
		} else {
			matches, err = db.bound(ctx, key, term.Operator, term.Value)
		}
		if err != nil {
			return condition{}, fmt.Errorf("%s: %w", key, err)
		}
		all = append(all, matches)
	}
	return join("AND", all...), nil
}

// search matches a part of the name in any case, or the start of the id. A text with * is the whole name.
func search(text string) condition {
	text = strings.ToLower(text)
	switch {
	case strings.Contains(text, "*"):
		return like("lower(name)", text)
	case idPrefix.MatchString(text):
		return join("OR", like("lower(name)", "*"+text+"*"), like("run_id", text+"*"))
	}
	return like("lower(name)", "*"+text+"*")
}

func expressionOf(key schema.Key) string {
	expression := `"` + key.Column.Name + `"`
	if key.Column.Kind == schema.Map {
		return "try(" + expression + "[" + quote(key.Entry) + "])" // Trino fails on a missing key
	}
	return expression
}

// distinct returns the values of an expression, for what is easier to decide here than in two dialects of SQL.
func (db *DB) distinct(ctx context.Context, expression string) ([]string, error) {
	return db.texts(ctx, statement("distinct", statementData{Expression: expression}))
}

func (db *DB) match(ctx context.Context, key schema.Key, value string) (condition, error) {
	expression := expressionOf(key)
	switch kind := key.Column.Kind; {
	case value == "" && kind == schema.Map: // a sweep's value may be empty
		return where("coalesce(" + expression + ", '') = ''"), nil
	case value == "":
		return where(expression + " IS NULL"), nil
	case value == "*":
		return where(expression + " IS NOT NULL"), nil
	case key.Column.Name == "gpu":
		return db.matchGPU(ctx, value)
	case kind == schema.Int:
		count, err := schema.ParseTokens(value)
		return where(expression+" = ?", count), err
	case kind == schema.Float:
		number, err := strconv.ParseFloat(value, 64)
		if err != nil {
			return condition{}, fmt.Errorf("%q is not a number", value)
		}
		return where(expression+" = ?", number), nil
	case kind == schema.Time && !strings.Contains(value, "*"):
		period, err := spelling.ParsePeriod(value, time.Now())
		return during(expression, "=", period), err
	case kind == schema.Time:
		return like("CAST("+expression+" AS VARCHAR)", strings.TrimSuffix(strings.Replace(value, "T", " ", 1), "Z")+"*"), nil
	case kind == schema.List:
		return condition{}, fmt.Errorf("a list matches only * or nothing; perfdb sql can look inside it")
	}
	return matchText(key.Column.Name, expression, value), nil
}

func matchText(column, expression, value string) condition {
	if first, rest, several := strings.Cut(value, "|"); several && column == "run_id" {
		return join("OR", matchText(column, expression, first), matchText(column, expression, rest))
	}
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
	case "model": // with or without its publisher
		return join("OR", whole, like(lower, "*/"+value))
	case "flags": // 0.9 is 0.90
		if number, err := strconv.ParseFloat(value, 64); err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
			return join("OR", whole, where("TRY_CAST("+expression+" AS DOUBLE) = ?", number))
		}
	}
	return whole
}
