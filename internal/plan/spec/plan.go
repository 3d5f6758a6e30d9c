package spec

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"perfdb/internal/text/secret"
	"perfdb/runner"
	"perfdb/schema"
)

const (
	defaultURL          = "http://localhost:8000"
	defaultReadyTimeout = 20 * time.Minute
)

// A Job is a plan with the waits around it.
type Job struct {
	runner.Plan
	Pause        time.Duration // between points
	ReadyTimeout time.Duration // for a started server
}

// A reader parses settings and remembers the first error.
type reader struct {
	settings
	err error
}

func all[T any](r *reader, name string, parse func(string) (T, error)) []T {
	var values []T
	for _, text := range r.settings[name].texts {
		value, err := parse(strings.TrimSpace(text))
		r.fail(name, err)
		values = append(values, value)
	}
	return values
}

func one[T any](r *reader, name string, parse func(string) (T, error)) (value T) {
	if values := all(r, name, parse); len(values) > 0 {
		return values[0]
	}
	return value
}

func (r *reader) fail(name string, err error) {
	if r.err == nil && err != nil {
		r.err = r.settings[name].errorf("%w", err)
	}
}

// PerGPU reports whether the load depends on the number of GPUs.
func (s Spec) PerGPU() bool {
	return slices.ContainsFunc(s.inherited(), func(w settings) bool { return w.has(keyPerGPU) })
}

// Job checks every value and lists the points for a setup with that many GPUs.
func (s Spec) Job(gpus int) (Job, error) {
	r := &reader{settings: s.top}
	job := Job{
		Plan: runner.Plan{
			URLs:           all(r, keyURL, unredacted),
			Model:          one(r, "model", parseText),
			API:            one(r, "api", parseAPI),
			APIKey:         one(r, keyAPIKey, parseText),
			Headers:        r.headers(),
			ExtraBody:      one(r, keyExtraBody, parseObject),
			MetricsURL:     one(r, "metrics-url", unredacted),
			StallTimeout:   one(r, "stall-timeout", parseDuration),
			Repeat:         max(1, one(r, "repeat", countFrom(1))),
			Seed:           one(r, "seed", parseSeed),
			SLO:            slices.Concat(all(r, "slo", schema.ParseRules)...),
			FindMax:        one(r, "find-max", ParseSwitch),
			KVTokens:       one(r, "kv-tokens", countFrom(1)),
			IgnoreCapacity: one(r, "ignore-capacity", ParseSwitch),
		},
		Pause:        one(r, "pause", parseSpan),
		ReadyTimeout: cmp.Or(one(r, "ready-timeout", parseDuration), defaultReadyTimeout),
	}
	one(r, keyExtraBody, unredacted)
	if job.FindMax && len(job.SLO) == 0 {
		r.fail("find-max", errors.New("needs limits to hold; add --slo, as --slo 'ttft_p99_ms<=500'"))
	}
	if r.err != nil {
		return Job{}, r.err
	}
	if len(job.URLs) == 0 {
		job.URLs = []string{defaultURL}
	}
	var err error
	if job.Points, err = s.points(gpus); err != nil {
		return Job{}, err
	}
	return job, job.Validate()
}

func parseAPI(text string) (string, error) {
	if strings.EqualFold(text, "completion") {
		return schema.APICompletions, nil
	}
	return oneOf(schema.APICompletions, schema.APIChat)(text)
}

// unredacted refuses what a stored spec has in the place of a secret.
func unredacted(text string) (string, error) {
	if strings.Contains(text, secret.Redacted) {
		return "", errors.New("its secret was not stored; give it again with the flag of that name")
	}
	return text, nil
}

func (r *reader) headers() map[string]string {
	if !r.has(keyHeader) {
		return nil
	}
	headers := map[string]string{}
	for _, text := range r.settings[keyHeader].texts {
		name, value, ok := cutHeader(text)
		if !ok { // the text stays out of the message, since it may be a key
			r.fail(keyHeader, errors.New("write a header as 'Name: value'"))
		}
		headers[http.CanonicalHeaderKey(name)] = value
	}
	for _, value := range headers {
		_, err := unredacted(value)
		r.fail(keyHeader, err)
	}
	return headers
}
