package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"perfdb/internal/text/lazy"
)

// MaxYAML is the most bytes in a YAML file, with its aliases expanded. The
// parser holds about a hundred times as much.
const MaxYAML = 4 << 20

const (
	maxDepth = 100
	maxKeys  = 1000
	maxEmpty = 1000
)

// ErrYAMLTooLarge is the error for YAML past MaxYAML.
var ErrYAMLTooLarge = fmt.Errorf("%w, aliases expanded", TooLargeError(MaxYAML))

// A SyntaxError says where YAML is wrong, and quotes no value, which may be a secret.
type SyntaxError struct {
	Line   int
	Reason string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d: not valid YAML: %s", e.Line, e.Reason)
}

// A Document is the top value of one YAML document.
type Document struct {
	Node
	source ast.Node
}

// Decode fills a struct with yaml tags, a map or an any.
func (d Document) Decode(target any) error {
	return scrub(yaml.NodeToValue(d.source, target, yaml.AllowDuplicateMapKey()))
}

// YAML returns the documents of UTF-8 text, without the empty ones.
func YAML(text []byte) ([]Document, error) {
	return load(text)
}

// GeneratedYAML is YAML for what a program wrote, which its user cannot mend: a key may repeat.
func GeneratedYAML(text []byte) ([]Document, error) {
	return load(text, parser.AllowDuplicateMapKey())
}

func load(text []byte, options ...parser.Option) ([]Document, error) {
	if len(text) > MaxYAML {
		return nil, ErrYAMLTooLarge
	}
	tokens := withoutEmptyDocuments(lexer.Tokenize(TidyYAML(string(text))))
	if err := cmp.Or(checkDepth(tokens), checkWidth(tokens), checkEmptyValues(tokens)); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0, options...)
	if err != nil {
		return nil, scrub(err)
	}
	var documents []Document
	size := 0
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		root, err := anchors{}.resolve(document.Body)
		if err != nil {
			return nil, err
		}
		size += root.size
		if size > MaxYAML {
			return nil, ErrYAMLTooLarge
		}
		documents = append(documents, Document{Node: root, source: document.Body})
	}
	return documents, nil
}

var (
	lineEnds   = strings.NewReplacer("\r\n", "\n", "\r", "\n") // the lexer counts some CRLFs as two lines
	pasteMarks = lazy.MustCompile("\\A(\\s*)(?:```|//).*|(?m:^)```\\s*\\z")
	hardSpace  = lazy.MustCompile(`(?m)^([ -]*[\w.-]+:)\x{a0}`)
)

// TidyYAML undoes what pasting from a page or a chat adds: a code fence, a comment
// above JSON, and no-break spaces after keys. Each line keeps its number.
func TidyYAML(text string) string {
	text = lineEnds.Replace(strings.TrimPrefix(text, "\uFEFF"))
	return hardSpace.ReplaceAllString(pasteMarks.ReplaceAllString(text, "$1"), "$1 ")
}

// withoutEmptyDocuments is needed because the parser stops at one, and Helm writes many.
func withoutEmptyDocuments(tokens token.Tokens) token.Tokens {
	tokens = slices.DeleteFunc(tokens, func(t *token.Token) bool { return t.Type == token.CommentType })
	return slices.CompactFunc(tokens, func(a, b *token.Token) bool {
		return a.Type == token.DocumentHeaderType && b.Type == token.DocumentHeaderType
	})
}

// The library's messages that go on to quote a value.
var quotedValue = lazy.MustCompile(
	`(?s)^(invalid header option|could not find alias|cannot convert|cannot unmarshal).*`)

// scrub leaves out the library's quotation of the lines around an error.
func scrub(err error) error {
	if err == nil {
		return nil
	}
	located, ok := errors.AsType[yaml.Error](err)
	if !ok || located.GetToken() == nil {
		return errors.New("not valid YAML")
	}
	reason := quotedValue.ReplaceAllString(located.GetMessage(), "$1")
	return &SyntaxError{Line: located.GetToken().Position.Line, Reason: reason}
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
		if next.Type == token.SequenceEntryType {
			dashes++
		} else {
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
		last := &open[len(open)-1]
		if isKey {
			last.keys++
		}
		if last.keys > maxKeys {
			return fmt.Errorf("line %d: over the limit of %d keys in one map", next.Position.Line, maxKeys)
		}
	}
	return nil
}

// checkEmptyValues spares it too: for each value that is left out, it moves every later token.
func checkEmptyValues(tokens token.Tokens) error {
	var brackets []token.Type
	empty := 0
	for i := 1; i < len(tokens)-1; i++ {
		before, this, after := tokens[i-1], tokens[i], tokens[i+1]
		startsBelow := after.Position.Line > this.Position.Line
		endsEntry := after.Type == token.CollectEntryType || after.Type == token.MappingEndType
		switch before.Type {
		case token.MappingStartType, token.SequenceStartType:
			brackets = append(brackets, before.Type)
		case token.MappingEndType, token.SequenceEndType:
			brackets = brackets[:max(len(brackets)-1, 0)]
		}
		var isEmpty bool
		switch this.Type {
		case token.MappingValueType:
			depth := after.Position.Column - before.Position.Column
			isEmpty = endsEntry || startsBelow && (depth < 0 || depth == 0 && after.Type != token.SequenceEntryType)
		case token.SequenceEntryType:
			isEmpty = startsBelow && after.Position.Column <= this.Position.Column
		case token.TagType:
			isEmpty = endsEntry
		case token.MappingEndType: // {}
		default: // {a, b}
			inMap := len(brackets) > 0 && brackets[len(brackets)-1] == token.MappingStartType
			startsEntry := before.Type == token.CollectEntryType || before.Type == token.MappingStartType
			isEmpty = inMap && startsEntry && endsEntry
		}
		if isEmpty {
			empty++
		}
		if empty > maxEmpty {
			return fmt.Errorf("line %d: over the limit of %d empty values", this.Position.Line, maxEmpty)
		}
	}
	return nil
}
