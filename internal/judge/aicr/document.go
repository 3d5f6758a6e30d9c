package aicr

import (
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// A document edits YAML line by line, since encoding a tree again would move
// comments and blanks. The tree only says on which line a key is. After an
// edit that fails, the others do nothing.
type document struct {
	lines      []string // each with its line ending
	eol        string
	unfinished bool // the file had no final line ending
	root       ast.Node
	err        error
}

func newDocument(data []byte) *document {
	text := string(data)
	d := &document{eol: "\n", unfinished: !strings.HasSuffix(text, "\n")}
	if strings.Contains(text, "\r\n") {
		d.eol = "\r\n"
	}
	if d.unfinished {
		text += d.eol
	}
	d.lines = slices.Collect(strings.Lines(text))
	d.root, d.err = parseTree(data)
	return d
}

func (d *document) bytes() []byte {
	text := strings.Join(d.lines, "")
	if d.unfinished {
		text = strings.TrimSuffix(text, d.eol)
	}
	return []byte(text)
}

func (d *document) splice(from, to int, lines ...string) {
	for i, line := range lines {
		if !strings.HasSuffix(line, "\n") {
			lines[i] += d.eol
		}
	}
	if d.err == nil {
		d.lines = slices.Replace(d.lines, from, to, lines...)
		d.root, d.err = parseTree(d.bytes())
	}
}

func entries(node ast.Node) []*ast.MappingValueNode {
	if mapping, ok := node.(*ast.MappingNode); ok {
		return mapping.Values
	}
	return nil
}

func child(node ast.Node, key string) *ast.MappingValueNode {
	for _, entry := range entries(node) {
		if entry.Key.GetToken().Value == key {
			return entry
		}
	}
	return nil
}

// find returns the entry at a path of keys. Where there is none, the edit has failed.
func (d *document) find(path []string) (*ast.MappingValueNode, bool) {
	var entry *ast.MappingValueNode
	for node := d.root; d.err == nil && len(path) > 0; path = path[1:] {
		if entry = child(node, path[0]); entry == nil || lineOf(entry) >= len(d.lines) {
			d.err = errLayout
		} else {
			node = entry.Value
		}
	}
	return entry, d.err == nil
}

func lineOf(entry *ast.MappingValueNode) int { return entry.Key.GetToken().Position.Line - 1 }

func (d *document) indent(line int) int {
	return len(d.lines[line]) - len(strings.TrimLeft(d.lines[line], " "))
}

func (d *document) startsWith(line int, prefix string) bool {
	return strings.HasPrefix(strings.TrimSpace(d.lines[line]), prefix)
}

func (d *document) hasContent(line int) bool {
	return strings.TrimSpace(d.lines[line]) != "" && !d.startsWith(line, "#")
}

// end returns the line after an entry's last: its content, or a comment indented below its key.
func (d *document) end(entry *ast.MappingValueNode) int {
	key := lineOf(entry)
	end := key + 1
	for line := end; line < len(d.lines); line++ {
		switch depth := d.indent(line) - d.indent(key); {
		case strings.TrimSpace(d.lines[line]) == "":
		case depth > 0, depth == 0 && d.startsWith(line, "- "):
			end = line + 1
		case d.hasContent(line):
			return end
		}
	}
	return end
}

// innerIndent is that of an entry's first child or, without one, a step of the file's own.
func (d *document) innerIndent(entry *ast.MappingValueNode) int {
	for line, end := lineOf(entry)+1, d.end(entry); line < end; line++ {
		if d.hasContent(line) {
			return d.indent(line)
		}
	}
	step := 2
	if spec := child(d.root, "spec"); len(entries(spec.Value)) > 0 {
		step = d.indent(lineOf(entries(spec.Value)[0])) - d.indent(lineOf(spec))
	}
	return d.indent(lineOf(entry)) + step
}

var emptyValue = regexp.MustCompile(`^([^:#]*:)[ \t]+(?:\[\s*\]|\{\s*\}|null|~)(\s)`)

// open drops an empty value such as [], so that lines can follow its key.
func (d *document) open(path []string) (*ast.MappingValueNode, bool) {
	if entry, ok := d.find(path); ok && emptyValue.MatchString(d.lines[lineOf(entry)]) {
		line := lineOf(entry)
		d.splice(line, line+1, emptyValue.ReplaceAllString(d.lines[line], "$1$2"))
	}
	return d.find(path)
}

// ensure adds a path's last key where it is missing: above the key before and
// that key's comment, or else at the end.
func (d *document) ensure(path []string, before string) {
	key := path[len(path)-1]
	parent, ok := d.open(path[:len(path)-1])
	if !ok || child(parent.Value, key) != nil {
		return
	}
	at := d.end(parent)
	if next := child(parent.Value, before); next != nil {
		for at = lineOf(next); at > 0 && d.startsWith(at-1, "#") && d.indent(at-1) == d.indent(at); {
			at--
		}
	}
	d.splice(at, at, spaces(d.innerIndent(parent))+key+":")
}

func (d *document) appendItem(list []string, lines func(indent int) []string) {
	if entry, ok := d.open(list); ok {
		d.splice(d.end(entry), d.end(entry), lines(d.innerIndent(entry))...)
	}
}

var flowList = regexp.MustCompile(`^([^:#]*:\s*\[[^\]#]*[^\]\s,])(\s*,?\s*\])`)

// extendFlowList adds an item to a list written as [a, b], and reports whether it is one.
func (d *document) extendFlowList(list []string, item string) bool {
	entry, ok := d.find(list)
	if !ok || !flowList.MatchString(d.lines[lineOf(entry)]) {
		return false
	}
	line := lineOf(entry)
	d.splice(line, line+1, flowList.ReplaceAllString(d.lines[line], "${1}, "+item+"${2}"))
	return true
}

// itemField returns the line of a key in one of a list's items.
func (d *document) itemField(list []string, item int, key string) (int, bool) {
	entry, ok := d.find(list)
	if !ok {
		return 0, false
	}
	if sequence, ok := entry.Value.(*ast.SequenceNode); ok && item < len(sequence.Values) {
		if field := child(sequence.Values[item], key); field != nil && lineOf(field) < len(d.lines) {
			return lineOf(field), true
		}
	}
	return 0, false
}

// replaceComment removes the generated comment from the map around a key, and writes it above the key.
func (d *document) replaceComment(path []string, lines func(indent int) []string) {
	if parent, ok := d.find(path[:len(path)-1]); ok {
		from, to := lineOf(parent), d.end(parent)
		d.splice(from, to, slices.DeleteFunc(slices.Clone(d.lines[from:to]), isGenerated)...)
	}
	if entry, ok := d.find(path); ok {
		d.splice(lineOf(entry), lineOf(entry), lines(d.indent(lineOf(entry)))...)
	}
}

func isGenerated(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), commentPrefix) }

func (d *document) hasOtherComments(path []string) bool {
	entry, ok := d.find(path)
	return ok && slices.ContainsFunc(d.lines[lineOf(entry):d.end(entry)], func(line string) bool {
		return strings.HasPrefix(strings.TrimSpace(line), "#") && !isGenerated(line)
	})
}
