package schema

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"perfdb/internal/text/lazy"
)

// A Rule bounds a metric, as in an SLO or a gate. A value at the bound passes.
type Rule struct {
	Metric Metric
	AtMost bool // false means at least
	Bound  float64
}

var rulePattern = lazy.MustCompile(`^\s*(\w+)\s*(<=|>=|≤|≥)\s*([0-9.eE+-]+)\s*([a-zA-Z/]*)\s*$`)

// ParseRules reads a comma-separated list such as
// "ttft_p99_ms<=500,output_tok_s>=9000". A latency may end in "ms" or "s".
func ParseRules(text string) ([]Rule, error) {
	var rules []Rule
	for part := range strings.SplitSeq(text, ",") {
		rule, err := parseRule(part)
		if err != nil {
			return nil, fmt.Errorf("rule %q: %w", text, err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func parseRule(text string) (Rule, error) {
	parts := rulePattern.FindStringSubmatch(text)
	if parts == nil {
		return Rule{}, fmt.Errorf("cannot read %q; write a metric, <= or >=, and a number without separators, as ttft_p99_ms<=1500", text)
	}
	metric, err := MetricNamed(parts[1])
	if err != nil {
		return Rule{}, err
	}
	bound, err := strconv.ParseFloat(parts[3], 64)
	if err != nil || bound < 0 || math.IsInf(bound, 0) {
		return Rule{}, fmt.Errorf("%s is not a number of 0 or more", parts[3])
	}
	switch unit := parts[4]; {
	case unit == "s" && metric.Unit == "ms":
		bound *= 1000
	case unit != "" && unit != metric.Unit:
		return Rule{}, fmt.Errorf("%s is in %s, not %q", metric.Name, metric.Unit, unit)
	}
	return Rule{Metric: metric, AtMost: parts[2] == "<=" || parts[2] == "≤", Bound: bound}, nil
}

// Holds reports whether value is within the bound.
func (r Rule) Holds(value float64) bool {
	if r.AtMost {
		return value <= r.Bound
	}
	return value >= r.Bound
}

// String returns the rule as ParseRules reads it.
func (r Rule) String() string {
	operator := ">="
	if r.AtMost {
		operator = "<="
	}
	return r.Metric.Name + operator + strconv.FormatFloat(r.Bound, 'f', -1, 64)
}
