package launch

import (
	"encoding/json"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/text/compact"
	"perfdb/internal/text/lazy"
)

var (
	decimal = lazy.MustCompile(`^-?(\d+\.\d*|\.\d+|\d+(\.\d*)?[eE]-?\d{1,2})$`)
	size    = lazy.MustCompile(`^(?:(\d+(?:\.\d+)?)([kmgt])|(\d+)([KMGT]))$`)
	units   = map[string]int64{
		"k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40,
	}
)

// canonicalValue gives every spelling of a value the same text.
func canonicalValue(engine, name, value string) string {
	if slices.Contains(textFlags, name) {
		return value
	}
	if isBool(value) {
		return strings.ToLower(value)
	}
	if name == "max-model-len" && value == "-1" {
		return "auto"
	}
	if decimal.MatchString(value) {
		return plainNumber(value)
	}
	// Elsewhere 5m may as well be five minutes.
	if count, ok := parseSize(value); ok && (engine == VLLM || strings.HasPrefix(name, "max-")) {
		return count
	}
	if strings.HasPrefix(value, "{") || strings.HasPrefix(value, "[") {
		if tree, ok := parseJSON(value); ok {
			return compact.Text(tree)
		}
	}
	return value
}

func isBool(value string) bool {
	return strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
}

func plainNumber(text string) string {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return text
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// parseSize reads 32k as 32000 and 32K as 32768.
func parseSize(text string) (string, bool) {
	match := size.FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	number, _ := new(big.Rat).SetString(match[1] + match[3]) // the pattern admits only numbers
	number.Mul(number, big.NewRat(units[match[2]+match[4]], 1))
	return new(big.Int).Quo(number.Num(), number.Denom()).String(), true
}

func dottedValue(text string) any {
	if tree, ok := parseJSON(text); ok {
		return tree
	}
	if isBool(text) {
		return strings.EqualFold(text, "true")
	}
	if count, ok := parseSize(text); ok {
		return json.Number(count)
	}
	return text
}

func parseJSON(text string) (any, bool) {
	var tree any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&tree) != nil {
		return nil, false
	}
	return plainNumbers(tree), true
}

func plainNumbers(tree any) any {
	switch tree := tree.(type) {
	case json.Number:
		if decimal.MatchString(tree.String()) {
			return json.Number(plainNumber(tree.String()))
		}
	case []any:
		for i, item := range tree {
			tree[i] = plainNumbers(item)
		}
	case map[string]any:
		for key, item := range tree {
			tree[key] = plainNumbers(item)
		}
	}
	return tree
}
