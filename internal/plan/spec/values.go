package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"perfdb/internal/text/input"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/shell"
	"perfdb/runner"
	"perfdb/schema"
)

// quote makes text one word of a shell command.
func quote(text string) string {
	if text != "" && plainWord.MatchString(strings.ReplaceAll(text, ",", "")) {
		return text
	}
	return shell.Quote(text)
}

// pointer suits a parser to a target in which nil means "not given".
func pointer[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(text string) (*T, error) {
		value, err := parse(text)
		return &value, err
	}
}

// orEmpty lets an empty value, as from an unset variable, say nothing.
func orEmpty(parse func(string) (string, error)) func(string) (string, error) {
	return func(text string) (string, error) {
		if text == "" {
			return "", nil
		}
		return parse(text)
	}
}

func atLeast(least int) func(string) (int, error) {
	return func(text string) (int, error) {
		count, err := schema.ParseTokens(text)
		if err == nil && count < least {
			err = fmt.Errorf("must be at least %d, not %d", least, count)
		}
		return count, err
	}
}

// countFrom is for the keys of run, where 4,096 would pass for a list of 4 and 096.
func countFrom(least int) func(string) (int, error) {
	return func(text string) (int, error) {
		if len(text) > 1 && text[0] == '0' && text[1] != '.' || strings.Contains(text, ",") {
			return 0, fmt.Errorf("%q is not a count; write thousands without a separator, as 4096", text)
		}
		return atLeast(least)(text)
	}
}

func parseConcurrency(text string) (int, error) {
	streams, err := countFrom(1)(text)
	if streams > runner.MaxConcurrency {
		err = fmt.Errorf("%d is over the limit of %d", streams, runner.MaxConcurrency)
	}
	return streams, err
}

func parsePositive(text string) (float64, error) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !(number > 0) || math.IsInf(number, 0) {
		return 0, fmt.Errorf("%q is not a number above 0, such as 2.5", text)
	}
	return number, nil
}

func parseRate(text string) (float64, error) {
	return parsePositive(strings.TrimSuffix(text, "/s"))
}

// parseOfferedRate also takes inf, which is how other tools write that there was no rate.
func parseOfferedRate(text string) (*float64, error) {
	if rate, err := strconv.ParseFloat(text, 64); err == nil && math.IsInf(rate, 1) {
		return nil, nil
	}
	return pointer(parseRate)(text)
}

func parseSeed(text string) (uint64, error) {
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number of 0 or more", text)
	}
	return seed, nil
}

// parseSpan reads a time of 0 or more. A bare number is seconds.
func parseSpan(text string) (time.Duration, error) {
	compact := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if _, err := strconv.ParseFloat(compact, 64); err == nil {
		compact += "s"
	}
	span, err := time.ParseDuration(compact)
	if err != nil || span < 0 {
		return 0, fmt.Errorf("%q is not a time such as 600ms, 30s or 5m", text)
	}
	return span, nil
}

func parseDuration(text string) (time.Duration, error) {
	span, err := parseSpan(text)
	if err == nil && span == 0 {
		err = errors.New("must be longer than 0")
	}
	return span, err
}

func anyText(text string) (string, error) { return text, nil }

// unredacted refuses what a stored spec has in the place of a secret.
func unredacted(text string) (string, error) {
	if strings.Contains(text, secret.Redacted) {
		return "", errors.New("its secret was not stored; give it again with the flag of that name")
	}
	return text, nil
}

func oneOf(choices ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if lower := strings.ToLower(text); slices.Contains(choices, lower) {
			return lower, nil
		}
		return "", fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
	}
}

var parsePhase = oneOf(schema.PhaseServe, schema.PhasePrefill, schema.PhaseDecode)

func parseAPI(text string) (string, error) {
	if strings.EqualFold(text, "completion") {
		return schema.APICompletions, nil
	}
	return oneOf(schema.APICompletions, schema.APIChat)(text)
}

func parseAgainst(text string) (string, error) {
	if text == "" { // as from an unset variable
		return "", errors.New("it is empty; give a baseline file, an overlay or a REF")
	}
	return text, nil
}

// parsePush reads a URL, or a switch for the remembered remote.
func parsePush(text string) (Push, error) {
	if on, err := input.ParseSwitch(text); err == nil {
		return Push{Wanted: on}, nil
	}
	return Push{Wanted: text != "", URL: text}, nil
}

func parseObject(text string) (map[string]any, error) {
	if _, err := unredacted(text); err != nil {
		return nil, err
	}
	var object map[string]any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&object) != nil {
		return nil, errors.New(`not a JSON object such as '{"temperature": 0}'`)
	}
	return object, nil
}

func parseHeader(text string) (map[string]string, error) {
	name, value, ok := cutHeader(text)
	if !ok { // the text stays out of the message, since it may be a key
		return nil, errors.New("write a header as 'Name: value'")
	}
	return map[string]string{http.CanonicalHeaderKey(name): value}, nil
}

// cutHeader reads "Name: value" or "Name=value".
func cutHeader(text string) (name, value string, ok bool) {
	at := strings.IndexAny(text, ":=")
	if at <= 0 {
		return "", "", false
	}
	return strings.TrimSpace(text[:at]), strings.TrimSpace(text[at+1:]), true
}
