package aicr

import (
	"cmp"
	"slices"
	"strings"

	"perfdb/internal/text/input"
	"perfdb/internal/text/lazy"
)

// A document edits YAML line by line, since encoding a tree again would move
// comments and blanks. The tree only says on which line a key is. After an
// edit that fails, the others do nothing.
type document struct {
	lines      []string // each with its line ending
	eol        string
	unfinished bool // the file had no final line ending
	root       input.Document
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

// find returns the entry at a path of keys. Where there is none, the edit has failed.
func (d *document) find(path []string) (input.Node, bool) {
	entry := d.root.Node
	for _, key := range path {
		next, ok := entry.Find(key)
		// What an alias stands for is written above it.
		if !ok || next.Line < entry.Line || lineOf(next) >= len(d.lines) {
			d.err = cmp.Or(d.err, errLayout)
		}
		entry = next
	}
	return entry, d.err == nil
}

func lineOf(entry input.Node) int { return entry.Line - 1 }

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
func (d *document) end(entry input.Node) int {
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
func (d *document) innerIndent(entry input.Node) int {
	for line, end := lineOf(entry)+1, d.end(entry); line < end; line++ {
		if d.hasContent(line) {
			return d.indent(line)
		}
	}
	step := 2
	if spec := d.root.Get("spec"); len(spec.Items) > 0 {
		step = d.indent(lineOf(spec.Items[0])) - d.indent(lineOf(spec))
	}
	return d.indent(lineOf(entry)) + step
}

var emptyValue = lazy.MustCompile(`^([^:#]*:)[ \t]+(?:\[\s*\]|\{\s*\}|null|~)(\s)`)

// open drops an empty value such as [], so that lines can follow its key.
func (d *document) open(path []string) (input.Node, bool) {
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
	if _, present := parent.Find(key); !ok || present {
		return
	}
	at := d.end(parent)
	if next, ok := parent.Find(before); ok {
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

var flowList = lazy.MustCompile(`^([^:#]*:\s*\[[^\]#]*[^\]\s,])(\s*,?\s*\])`)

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
	if !ok || item >= len(entry.Items) {
		return 0, false
	}
	field, ok := entry.Items[item].Find(key)
	if !ok || lineOf(field) >= len(d.lines) {
		return 0, false
	}
	return lineOf(field), true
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
