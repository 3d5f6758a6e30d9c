package spec

import (
	"fmt"
	"strings"

	"perfdb/runner"
)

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
	return runner.Length{}, fmt.Errorf(
		"%q is not a length such as 128, 8K, 512..2048, normal:1024:200 or lognormal:1024:600:16..8K", text)
}

func parseBell(shape, mean, deviation string, bounds []string) (length runner.Length, err error) {
	length.Shape = shape
	length.Tokens, err = countFrom(1)(mean)
	if err != nil {
		return length, err
	}
	length.StdDev, err = parseDeviation(deviation)
	if err != nil {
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

func parseDeviation(text string) (float64, error) {
	if count, err := atLeast(1)(text); err == nil {
		return float64(count), nil
	}
	return parsePositive(text)
}

func parseRange(text string) (least, most int, err error) {
	from, to, _ := strings.Cut(text, "..")
	least, err = countFrom(1)(from)
	if err == nil {
		most, err = countFrom(least)(to)
	}
	if err != nil {
		return 0, 0, fmt.Errorf("the range %s: %w", text, err)
	}
	return least, most, nil
}
