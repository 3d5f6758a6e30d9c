// Package yamllimit refuses the YAML on which the parser would take quadratic time or memory.
package yamllimit

import (
	"cmp"
	"fmt"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

const (
	maxDepth = 100
	maxKeys  = 1000
)

// Tokenize returns tokens that are safe to parse.
func Tokenize(text string) (token.Tokens, error) {
	tokens := lexer.Tokenize(text)
	return tokens, cmp.Or(checkDepth(tokens), checkWidth(tokens))
}

// checkDepth spares the parser, whose memory grows with the square of the depth.
func checkDepth(tokens token.Tokens) error {
	brackets, dashes := 0, 0
	for _, next := range tokens {
		switch next.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		}
		if dashes++; next.Type != token.SequenceEntryType {
			dashes = 0
		}
		if brackets+dashes > maxDepth {
			return fmt.Errorf("line %d: nested deeper than the limit of %d", next.Position.Line, maxDepth)
		}
	}
	return nil
}

// checkWidth does the same for its time, which grows with the square of a map's keys.
func checkWidth(tokens token.Tokens) error {
	type block struct{ column, keys int }
	var open []block
	for _, next := range tokens {
		isKey := next.NextType() == token.MappingValueType
		if !isKey && next.Type != token.SequenceEntryType {
			continue
		}
		for len(open) > 0 && open[len(open)-1].column > next.Position.Column {
			open = open[:len(open)-1]
		}
		if len(open) == 0 || open[len(open)-1].column < next.Position.Column {
			open = append(open, block{column: next.Position.Column})
		}
		if last := &open[len(open)-1]; isKey {
			if last.keys++; last.keys > maxKeys {
				return fmt.Errorf("line %d: over the limit of %d keys in one map", next.Position.Line, maxKeys)
			}
		}
	}
	return nil
}
