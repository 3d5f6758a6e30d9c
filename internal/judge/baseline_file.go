package judge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"perfdb/internal/slo"
	"perfdb/schema"
)

// baselineFormat rises when a reader of today's files would misread the new ones.
const baselineFormat = 1

// ParseBaseline reads a baseline file, and refuses one that would check nothing.
func ParseBaseline(data []byte) (*Baseline, error) {
	lineAt := func(offset int64) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
	var b Baseline
	if err := json.Unmarshal(data, &b); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", lineAt(syntax.Offset), err)
		} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("line %d: %s cannot be a %s", lineAt(wrong.Offset), wrong.Field, wrong.Value)
		}
		return nil, fmt.Errorf("%w; write it again with `perfdb baseline REF --out FILE`", err)
	}
	if b.Format == 0 {
		return nil, fmt.Errorf(`the baseline does not state its format; add "format": %d`, baselineFormat)
	}
	if b.Format != baselineFormat {
		return nil, fmt.Errorf("the baseline has format %d, and this perfdb reads format %d; "+
			"upgrade perfdb, or write it again with `perfdb baseline REF --out FILE`", b.Format, baselineFormat)
	}
	if len(b.Limits) == 0 {
		return nil, errors.New("the baseline has no limits, so it would check nothing")
	}
	if err := b.Fidelity.validate(); err != nil {
		return nil, err
	}
	b.Remarks = Remarks{} // they were for whoever wrote the file
	for i := range b.Limits {
		limit := &b.Limits[i]
		metric, err := schema.MetricNamed(limit.Metric)
		if err != nil {
			return nil, fmt.Errorf("limit %d: %w", i+1, err)
		}
		if (limit.Min == nil) == (limit.Max == nil) {
			return nil, fmt.Errorf("limit %d, on %s, needs either a min or a max", i+1, metric.Name)
		}
		if limit.Min != nil && *limit.Min <= 0 {
			return nil, fmt.Errorf("limit %d, on %s, has a min that any run meets; raise it, or remove the limit", i+1, metric.Name)
		}
		if (limit.Min != nil) != metric.HigherIsBetter {
			b.Warnf(Serious, "limit %d, on %s, is on the side that a regression moves away from, so it cannot catch one",
				i+1, metric.Name)
		}
		limit.Metric = metric.Name
		limit.Phase = strings.ToLower(strings.TrimSpace(limit.Phase))
		if err := limit.respellSLO(metric); err != nil {
			return nil, fmt.Errorf("limit %d, on %s: %w", i+1, metric.Name, err)
		}
		limit.Identify() // people edit these files, and not their ids
	}
	if err := checkKeys(data); err != nil {
		return nil, err
	}
	return &b, nil
}

// respellSLO puts the SLO of a limit, which a person may have edited, in its one spelling.
func (l *Limit) respellSLO(metric schema.Metric) error {
	if l.SLO() == "" && metric.WithinSLO() {
		return errors.New(`it needs an "slo" among its workload_options; write the file with ` + "`perfdb baseline REF --slo …`")
	}
	if l.SLO() == "" {
		return nil
	}
	rules, err := slo.Parse(l.SLO())
	l.Options["slo"] = slo.Text(rules)
	return err
}
