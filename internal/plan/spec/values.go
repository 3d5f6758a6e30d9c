package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"perfdb/internal/text/shell"
	"perfdb/runner"
	"perfdb/schema"
)

// splitList cuts text at the commas that are outside brackets.
func splitList(text string) []string {
	var items []string
	depth, start := 0, 0
	for i, char := range text {
		switch {
		case char == '{' || char == '[':
			depth++
		case char == '}' || char == ']':
			depth--
		case char == ',' && depth <= 0:
			items = append(items, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	return append(items, strings.TrimSpace(text[start:]))
}

// parseStage reads a --stage such as "rate=5,10 duration=30s". A value with a
// space in it is in double quotes.
func parseStage(text string) (settings, error) {
	stage := settings{}
	where := "--stage " + quote(text)
	for rest := strings.TrimSpace(text); rest != ""; rest = strings.TrimSpace(rest) {
		name, after, ok := strings.Cut(rest, "=")
		if !ok {
			return nil, fmt.Errorf("%s: write key=value pairs with spaces between, as 'rate=5 duration=30s'", where)
		}
		key, err := keyNamed(name, true)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", where, err)
		}
		var value string
		if quoted, err := strconv.QuotedPrefix(after); err == nil {
			value, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
			rest = after[len(quoted):]
		} else if value, rest, _ = strings.Cut(after, " "); strings.Contains(value, "=") && key.Name != keyDataset {
			return nil, fmt.Errorf("%s: put spaces between the pairs; a comma continues a list", where)
		}
		stage[key.Name] = key.setting([]string{value}, where+": "+name)
	}
	return stage, nil
}

// quote makes text one word of a shell command.
func quote(text string) string {
	if text != "" && plainWord.MatchString(strings.ReplaceAll(text, ",", "")) {
		return text
	}
	return shell.Quote(text)
}

func countFrom(least int) func(string) (int, error) {
	return func(text string) (int, error) {
		if len(text) > 1 && text[0] == '0' && text[1] != '.' || strings.Contains(text, ",") {
			return 0, fmt.Errorf("%q is not a count; write thousands without a separator, as 4096", text)
		}
		count, err := schema.ParseTokens(text)
		if err == nil && count < least {
			err = fmt.Errorf("must be at least %d, not %d", least, count)
		}
		return count, err
	}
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

// ParseSwitch reads true or false in any of YAML's spellings.
func ParseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

func parseText(text string) (string, error) { return text, nil }

func oneOf(choices ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if lower := strings.ToLower(text); slices.Contains(choices, lower) {
			return lower, nil
		}
		return "", fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
	}
}

func parseObject(text string) (map[string]any, error) {
	var object map[string]any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&object) != nil {
		return nil, errors.New(`not a JSON object such as '{"temperature": 0}'`)
	}
	return object, nil
}

// cutHeader reads "Name: value" or "Name=value".
func cutHeader(text string) (name, value string, ok bool) {
	at := strings.IndexAny(text, ":=")
	if at <= 0 {
		return "", "", false
	}
	return strings.TrimSpace(text[:at]), strings.TrimSpace(text[at+1:]), true
}

// parseLength reads N, MIN..MAX, or SHAPE:MEAN:STDDEV with an optional :MIN..MAX.
func parseLength(text string) (runner.Length, error) {
	parts := strings.Split(strings.ToLower(strings.ReplaceAll(text, " ", "")), ":")
	if len(parts) == 2 && parts[0] == runner.ShapeUniform {
		parts = parts[1:]
	}
	switch {
	case len(parts) == 1 && !strings.Contains(parts[0], ".."):
		tokens, err := countFrom(1)(parts[0])
		return runner.Length{Tokens: tokens}, err
	case len(parts) == 1:
		least, most, err := parseRange(parts[0])
		return runner.Length{Shape: runner.ShapeUniform, Tokens: (least + most) / 2, Min: least, Max: most}, err
	case (len(parts) == 3 || len(parts) == 4) && (parts[0] == runner.ShapeNormal || parts[0] == runner.ShapeLognormal):
		return parseBell(parts[0], parts[1], parts[2], parts[3:])
	}
	return runner.Length{}, fmt.Errorf("%q is not a length such as 128, 8K, 512..2048, normal:1024:200 or lognormal:1024:600:16..8K", text)
}

func parseBell(shape, mean, deviation string, bounds []string) (length runner.Length, err error) {
	length.Shape = shape
	if length.Tokens, err = countFrom(1)(mean); err != nil {
		return length, err
	}
	if count, err := schema.ParseTokens(deviation); err == nil && count > 0 {
		length.StdDev = float64(count)
	} else if length.StdDev, err = parsePositive(deviation); err != nil {
		return length, fmt.Errorf("the standard deviation: %w", err)
	}
	if len(bounds) == 0 {
		return length, nil
	}
	length.Min, length.Max, err = parseRange(bounds[0])
	if err == nil && (length.Tokens < length.Min || length.Tokens > length.Max) {
		err = fmt.Errorf("the mean %d is outside %s", length.Tokens, bounds[0])
	}
	return length, err
}

func parseRange(text string) (least, most int, err error) {
	from, to, _ := strings.Cut(text, "..")
	if least, err = countFrom(1)(from); err == nil {
		most, err = countFrom(least)(to)
	}
	if err != nil {
		return 0, 0, fmt.Errorf("the range %s: %w", text, err)
	}
	return least, most, nil
}
