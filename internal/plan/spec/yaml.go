package spec

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"perfdb/internal/text/yamllimit"
)

const maxFile = 4 << 20

var errTooLarge = errors.New("over the limit of 4 MiB, aliases expanded")

// A node is a YAML value with its aliases resolved and its line.
type node struct {
	shape shape
	key   string // in its map
	line  int
	text  string // a scalar as written, so that 0123e4 stays a commit
	value any    // a scalar with its YAML type
	items []node
	size  int // in bytes, aliases expanded
}

type shape int

const (
	null shape = iota
	scalar
	sequence
	mapping
)

// get returns a map's value, which is null where there is none.
func (n node) get(key string) node {
	for _, item := range n.items {
		if item.key == key {
			return item
		}
	}
	return node{key: key, line: n.line}
}

// word is a scalar that names one of a few choices.
func (n node) word() string { return strings.ToLower(strings.TrimSpace(n.text)) }

func (n node) isSet() bool {
	return n.shape == scalar || len(n.items) > 0
}

// plain returns the value as encoding/json takes it.
func (n node) plain() any {
	switch n.shape {
	case sequence:
		list := []any{}
		for _, item := range n.items {
			list = append(list, item.plain())
		}
		return list
	case mapping:
		object := map[string]any{}
		for _, item := range n.items {
			object[item.key] = item.plain()
		}
		return object
	default:
		return n.value
	}
}

func parseYAML(text []byte) (node, error) {
	tokens, err := yamllimit.Tokenize(string(text))
	if err != nil {
		return node{}, err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		// The library's own message quotes the lines around, secrets and all.
		return node{}, fmt.Errorf("line %d: not valid YAML: %s", syntax.GetToken().Position.Line, syntax.GetMessage())
	} else if err != nil {
		return node{}, err
	}
	var root node
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		next, err := anchors{}.resolve(document.Body)
		switch {
		case err != nil:
			return node{}, err
		case root.isSet() && next.isSet():
			return node{}, fmt.Errorf("line %d: a second YAML document; a spec is one", next.line)
		case next.isSet():
			root = next
		}
	}
	return root, nil
}

type anchors map[string]node

func (a anchors) resolve(source ast.Node) (node, error) {
	n := node{line: source.GetToken().Position.Line, size: 1}
	switch source := source.(type) {
	case *ast.AnchorNode:
		n, err := a.resolve(source.Value)
		a[source.Name.GetToken().Value] = n
		return n, err
	case *ast.AliasNode:
		target, ok := a[source.Value.GetToken().Value]
		if !ok {
			return n, fmt.Errorf("line %d: the alias has no anchor above it", n.line)
		}
		return target, nil
	case *ast.TagNode:
		return a.resolve(source.Value)
	case *ast.SequenceNode:
		n.shape = sequence
		for _, value := range source.Values {
			item, err := a.resolve(value)
			if err = errors.Join(err, n.add(item)); err != nil {
				return n, err
			}
		}
	case ast.MapNode:
		return a.resolveMap(n, source)
	case *ast.NullNode:
	case *ast.LiteralNode:
		return a.resolve(source.Value)
	case ast.ScalarNode:
		n.shape, n.text, n.value = scalar, source.GetToken().Value, source.GetValue()
		n.size += len(n.text)
	}
	return n, nil
}

func (a anchors) resolveMap(n node, source ast.MapNode) (node, error) {
	n.shape = mapping
	var merged []node
	for entries := source.MapRange(); entries.Next(); {
		item, err := a.resolve(entries.Value())
		if err != nil {
			return n, err
		}
		item.key, item.line = entries.Key().GetToken().Value, entries.Key().GetToken().Position.Line
		switch {
		case !entries.Key().IsMergeKey():
			err = n.add(item)
		case item.shape == sequence:
			merged = append(merged, item.items...)
		default:
			merged = append(merged, item)
		}
		if err != nil {
			return n, err
		}
	}
	return n, n.merge(merged)
}

// merge adds the entries of the maps that n lacks.
func (n *node) merge(sources []node) error {
	seen := map[string]bool{}
	for _, item := range n.items {
		seen[item.key] = true
	}
	for _, source := range sources {
		if n.size += source.size; n.size > maxFile {
			return errTooLarge
		}
		for _, item := range source.items {
			if !seen[item.key] {
				seen[item.key] = true
				n.items = append(n.items, item)
			}
		}
	}
	return nil
}

func (n *node) add(item node) error {
	n.items = append(n.items, item)
	if n.size += item.size + len(item.key); n.size > maxFile {
		return errTooLarge
	}
	return nil
}
