package launch

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/lexer"
)

const (
	maxYAML = 4 << 20
	// The parser's work grows with the square of a map's length or a list's
	// depth. A pod has about a thousand tokens.
	maxYAMLTokens = 20_000
)

var errYAMLSize = errors.New("it is over the limit of 4 MiB, aliases expanded")

// The library's decoder stops at an empty document, and Helm writes many.
var documentBreak = regexp.MustCompile(`(?m)^---(?:[ \t]+#.*|[ \t\r]*)$`)

// DecodeYAML returns the documents of a file that describes a launch. Its errors
// give a line but never quote it, since it may hold a secret.
func DecodeYAML(text []byte) ([]any, error) {
	if len(text) > maxYAML {
		return nil, errYAMLSize
	}
	if len(lexer.Tokenize(string(text))) > maxYAMLTokens {
		return nil, errors.New("it is over the limit of 20,000 YAML tokens")
	}
	var documents []any
	linesAbove := 0
	for _, part := range documentBreak.Split(string(text), -1) {
		var document any
		if err := yaml.Unmarshal([]byte(part), &document); err != nil {
			if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
				return nil, fmt.Errorf("line %d is not valid YAML", linesAbove+syntax.GetToken().Position.Line)
			}
			return nil, errors.New("it is not valid YAML")
		}
		documents = append(documents, document)
		linesAbove += strings.Count(part, "\n")
	}
	if spend(documents, maxYAML) < 0 {
		return nil, errYAMLSize
	}
	return documents, nil
}

// spend subtracts a value's size from budget, and stops once that is negative.
func spend(value any, budget int) int {
	if budget < 0 {
		return budget
	}
	switch value := value.(type) {
	case string:
		budget -= len(value)
	case []any:
		for _, item := range value {
			budget = spend(item, budget)
		}
	case map[string]any:
		for key, item := range value {
			budget = spend(item, budget-len(key))
		}
	}
	return budget - 1
}
