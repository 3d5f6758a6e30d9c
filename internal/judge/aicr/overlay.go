// Package aicr reads and writes the inference-perf thresholds in the recipe
// overlays of NVIDIA's aicr validator. It takes bytes and returns bytes.
package aicr

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"perfdb/internal/text/yamllimit"
)

// MaxSize is the largest overlay, in bytes with its aliases expanded.
const MaxSize = 4 << 20

var errTooLarge = errors.New("the overlay is over the limit of 4 MiB, aliases expanded")

// The names that aicr gives its check and that check's constraints.
const (
	checkName       = "inference-perf"
	throughputName  = "inference-throughput"
	ttftName        = "inference-ttft-p99"
	modelName       = "inference-model"
	concurrencyName = "inference-concurrency-per-gpu"
)

const (
	overlayKind = "RecipeMetadata"
	bom         = "\uFEFF"
)

// An Overlay is what one file says of the inference-perf check. What it
// inherits from its base is not in it. The zero Overlay demands nothing.
type Overlay struct {
	criteria    criteria
	performance performance
}

type criteria struct {
	Accelerator string `yaml:"accelerator"`
	Intent      string `yaml:"intent"`
	Platform    string `yaml:"platform"`
}

type performance struct {
	Checks      []string     `yaml:"checks"`
	Constraints []constraint `yaml:"constraints"`
}

type constraint struct {
	Name  string `yaml:"name"`
	Value string `yaml:"value"`
}

var kindLine = regexp.MustCompile(`\bkind["']?\s*:\s*["']?` + overlayKind + `\b`)

// IsOverlay reports whether a text claims to be an overlay.
func IsOverlay(text []byte) bool { return kindLine.Match(text) }

// Parse reads an overlay from UTF-8 text.
func Parse(text []byte) (*Overlay, error) {
	root, err := parseTree(text)
	if err != nil {
		return nil, err
	}
	var file struct {
		Kind string `yaml:"kind"`
		Spec struct {
			Criteria   criteria `yaml:"criteria"`
			Validation struct {
				Performance performance `yaml:"performance"`
			} `yaml:"validation"`
		} `yaml:"spec"`
	}
	if err := yaml.NodeToValue(root, &file); err != nil {
		return nil, plainError(err)
	}
	if file.Kind != overlayKind {
		return nil, errors.New("this is no aicr overlay, which has the line `kind: RecipeMetadata`")
	}
	return &Overlay{criteria: file.Spec.Criteria, performance: file.Spec.Validation.Performance}, nil
}

func parseTree(text []byte) (ast.Node, error) {
	if len(text) > MaxSize {
		return nil, errTooLarge
	}
	// The parser would count a line that ends in CRLF twice.
	text = bytes.ReplaceAll(bytes.TrimPrefix(text, []byte(bom)), []byte("\r\n"), []byte("\n"))
	tokens, err := yamllimit.Tokenize(string(text))
	if err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, plainError(err)
	}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool {
		return d.Body == nil || d.Body.Type() == ast.DirectiveType
	})
	if len(documents) != 1 {
		return nil, fmt.Errorf("an overlay is one YAML document, and this file has %d", len(documents))
	}
	size := sizer{anchors: map[string]int{}}
	if ast.Walk(&size, documents[0].Body); size.total > MaxSize {
		return nil, errTooLarge
	}
	return documents[0].Body, nil
}

// plainError leaves out the library's quotation of the lines around.
func plainError(err error) error {
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		return fmt.Errorf("line %d: %s", located.GetToken().Position.Line, located.GetMessage())
	}
	return err
}

// A sizer adds up a tree as if its aliases were expanded.
type sizer struct {
	anchors map[string]int
	total   int
}

func (s *sizer) Visit(node ast.Node) ast.Visitor {
	if s.total > MaxSize || node == nil {
		return nil
	}
	switch node := node.(type) {
	case *ast.AnchorNode:
		before := s.total
		ast.Walk(s, node.Value)
		s.anchors[node.Name.GetToken().Value] = s.total - before
		return nil
	case *ast.AliasNode:
		s.total += s.anchors[node.Value.GetToken().Value]
		return nil
	}
	s.total += len(node.GetToken().Value)
	return s
}

// index finds a constraint as aicr does: by exact name, and the first wins.
func (p performance) index(name string) int {
	return slices.IndexFunc(p.Constraints, func(c constraint) bool { return c.Name == name })
}

func (p performance) value(name string) (string, bool) {
	if i := p.index(name); i >= 0 {
		return p.Constraints[i].Value, true
	}
	return "", false
}
