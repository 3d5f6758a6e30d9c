package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// This file makes the conditions of <, <=, > and >=.

// bound holds a key to one side of a value.
func (db *DB) bound(ctx context.Context, key schema.Key, operator, value string) (condition, error) {
	expression := expressionOf(key)
	switch kind := key.Column.Kind; {
	case value == "":
		return condition{}, fmt.Errorf("%s needs a value after it", operator)
	case kind == schema.Int || kind == schema.Float:
		number, ok := parseNumber(value)
		if !ok {
			return condition{}, fmt.Errorf("%q is not a number", value)
		}
		// Trino's driver takes no fraction as a parameter.
		return where(expression + " " + operator + " " + strconv.FormatFloat(number, 'E', -1, 64)), nil
	case kind == schema.Time:
		period, err := spelling.ParsePeriod(value, time.Now())
		return during(expression, operator, period), err
	case kind != schema.Map && !slices.Contains(versionColumns, key.Column.Name):
		return condition{}, errors.New("it has no order; < and > take dates, numbers and versions")
	}
	stored, err := db.distinct(ctx, expression)
	if err != nil {
		return condition{}, err
	}
	order, err := orderOf(key, value, stored)
	if err != nil {
		return condition{}, err
	}
	return oneOf(expression, slices.DeleteFunc(stored, func(text string) bool {
		sign, ok := order(text)
		return !ok || !holds(operator, sign)
	})), nil
}

var versionColumns = []string{"engine_version", "source_version", "driver"}

func holds(operator string, sign int) bool {
	return strings.Contains(operator, [...]string{"<", "=", ">"}[sign+1])
}

// during compares a time with a whole period, so that <=2026-03 includes March and >2026-03 starts in April.
func during(expression, operator string, period spelling.Period) condition {
	literal := func(t time.Time) string { return "TIMESTAMP " + quote(t.Format("2006-01-02 15:04:05.000000")) }
	start, end := literal(period.Start), literal(period.End)
	switch operator {
	case "<":
		return where(expression + " < " + start)
	case "<=":
		return where(expression + " < " + end)
	case ">":
		return where(expression + " >= " + end)
	case ">=":
		return where(expression + " >= " + start)
	}
	return where(expression + " >= " + start + " AND " + expression + " < " + end)
}

// An order says on which side of a bound a text lies, if it is of the bound's kind.
type order func(text string) (sign int, ok bool)

// orderOf takes texts for numbers, dates or versions. 0.10 is a number, unless its key or its neighbours are versions.
func orderOf(key schema.Key, bound string, stored []string) (order, error) {
	isVersion := key.Column.Kind != schema.Map || strings.Contains(strings.ToLower(key.Entry), "version")
	limit, isNumber := parseNumber(bound)
	amongVersions := strings.Contains(bound, ".") && slices.ContainsFunc(stored, isOnlyVersion)
	if isNumber && !isVersion && !amongVersions {
		return func(text string) (int, bool) {
			number, ok := parseNumber(text)
			return cmp.Compare(number, limit), ok
		}, nil
	}
	period, err := spelling.ParsePeriod(bound, time.Now())
	if err == nil && !isVersion && !isOnlyVersion(bound) && !isNumber {
		return func(text string) (int, bool) { return sideOf(period, text) }, nil
	}
	wanted, ok := parseVersion(bound)
	if !ok && isVersion {
		return nil, fmt.Errorf("%q is not a version, such as 0.10.2", bound)
	}
	if !ok {
		return nil, fmt.Errorf("%q is not a number, a date or a version", bound)
	}
	return func(text string) (int, bool) {
		found, ok := parseVersion(text)
		return found.compare(wanted), ok
	}, nil
}

func sideOf(period spelling.Period, text string) (sign int, ok bool) {
	own, err := spelling.ParsePeriod(text, time.Now())
	if !own.Start.Before(period.End) {
		return 1, err == nil
	}
	return min(own.Start.Compare(period.Start), 0), err == nil
}

// parseNumber also takes a count such as 32K.
func parseNumber(text string) (float64, bool) {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number, !math.IsNaN(number) && !math.IsInf(number, 0)
	}
	count, err := schema.ParseTokens(text)
	return float64(count), err == nil
}
