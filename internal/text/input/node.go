package input

import (
	"github.com/goccy/go-yaml/ast"
)

// A Node is a YAML value with its aliases and merge keys resolved. The zero Node is null.
type Node struct {
	Kind  Kind
	Key   string // in its map
	Line  int    // of its key, if it has one
	Text  string // a scalar as written, so that 0123e4 stays a commit
	Items []Node // of a sequence or a mapping, in the file's order

	value any // a scalar with its YAML type
	size  int // in bytes, aliases expanded
}

// A Kind is the shape of a Node.
type Kind int

// The kinds of Node.
const (
	Null Kind = iota
	Scalar
	Sequence
	Mapping
)

// Find returns a mapping's value, and whether it has the key.
func (n Node) Find(key string) (Node, bool) {
	for _, item := range n.Items {
		if item.Key == key {
			return item, true
		}
	}
	return Node{Key: key, Line: n.Line}, false
}

// Get returns a mapping's value, or a null on the mapping's line.
func (n Node) Get(key string) Node {
	item, _ := n.Find(key)
	return item
}

// IsSet reports whether n is a scalar or has items.
func (n Node) IsSet() bool {
	return n.Kind == Scalar || len(n.Items) > 0
}

// Plain returns the value as encoding/json takes it.
func (n Node) Plain() any {
	switch n.Kind {
	case Sequence:
		list := []any{}
		for _, item := range n.Items {
			list = append(list, item.Plain())
		}
		return list
	case Mapping:
		object := map[string]any{}
		for _, item := range n.Items {
			object[item.Key] = item.Plain()
		}
		return object
	default:
		return n.value
	}
}

// anchors are the named values of a document so far. An alias shares its
// anchor's items, so a document that would expand without end is only counted.
type anchors map[string]Node

func (a anchors) resolve(source ast.Node) (Node, error) {
	n := Node{Line: source.GetToken().Position.Line, size: 1}
	switch source := source.(type) {
	case *ast.AnchorNode:
		value, err := a.resolve(source.Value)
		a[source.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		target, ok := a[source.Value.GetToken().Value]
		if !ok {
			return n, &SyntaxError{Line: n.Line, Reason: "the alias has no anchor above it"}
		}
		return target, nil
	case *ast.TagNode:
		return a.resolve(source.Value)
	case *ast.LiteralNode:
		return a.resolve(source.Value)
	case *ast.MappingKeyNode:
		return a.resolve(source.Value)
	case *ast.SequenceNode:
		return a.resolveSequence(n, source)
	case ast.MapNode:
		return a.resolveMapping(n, source)
	case *ast.NullNode:
	case ast.ScalarNode:
		n.Kind = Scalar
		n.Text = source.GetToken().Value
		n.value = source.GetValue()
		n.size += len(n.Text)
	}
	return n, nil
}

func (a anchors) resolveSequence(n Node, source *ast.SequenceNode) (Node, error) {
	n.Kind = Sequence
	for _, value := range source.Values {
		item, err := a.resolve(value)
		if err != nil {
			return n, err
		}
		n.Items = append(n.Items, item)
		n.size += item.size
		if n.size > MaxYAML {
			return n, ErrYAMLTooLarge
		}
	}
	return n, nil
}

func (a anchors) resolveMapping(n Node, source ast.MapNode) (Node, error) {
	n.Kind = Mapping
	var merged []Node
	for entries := source.MapRange(); entries.Next(); {
		key, err := a.resolve(entries.Key())
		if err != nil {
			return n, err
		}
		item, err := a.resolve(entries.Value())
		if err != nil {
			return n, err
		}
		n.size += key.size + item.size
		if n.size > MaxYAML {
			return n, ErrYAMLTooLarge
		}
		item.Key = key.Text
		item.Line = entries.Key().GetToken().Position.Line
		switch {
		case !entries.Key().IsMergeKey():
			n.Items = append(n.Items, item)
		case item.Kind == Sequence:
			merged = append(merged, item.Items...)
		default:
			merged = append(merged, item)
		}
	}
	n.merge(merged)
	return n, nil
}

// merge adds the entries of the mappings that n lacks.
func (n *Node) merge(sources []Node) {
	seen := map[string]bool{}
	for _, item := range n.Items {
		seen[item.Key] = true
	}
	for _, source := range sources {
		for _, item := range source.Items {
			if !seen[item.Key] {
				seen[item.Key] = true
				n.Items = append(n.Items, item)
			}
		}
	}
}
