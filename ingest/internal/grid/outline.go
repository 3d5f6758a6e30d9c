package grid

import (
	"slices"
	"strings"

	"perfdb/ingest/internal/meaning"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
)

// An outline follows the titles of a document.
type outline struct {
	titles    [7]string   // by level; the last is a line in bold, or a <summary>
	subjects  [7][]string // the GPUs and models that each is about
	caption   string
	textLines int
	inCode    bool
}

const (
	maxCaption = 200
	// More lines of text than this are an article, and not a title.
	maxTitleText = 3
)

var (
	anchor    = lazy.MustCompile(`</?a\b[^>]*>`)
	titleLine = lazy.MustCompile(`^(#{1,6}) +(.*?)[ #]*$`)
	boldLine  = lazy.MustCompile(`^\*\*([^*]+)\*\*:?$|<summary>(.*)</summary>`)
)

// read takes a line of text that is outside any table.
func (o *outline) read(line string, afterGap bool) {
	o.textLines++
	underline := strings.Trim(line, "=") == "" || strings.Trim(line, "-") == ""
	switch {
	case strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~"):
		o.inCode = !o.inCode
	case len(line) > maxCaption:
		o.caption = ""
	case o.inCode:
		o.caption = captionIn(strings.TrimLeft(line, "# "))
	case titleLine.MatchString(line):
		match := titleLine.FindStringSubmatch(line)
		o.enter(len(match[1])-1, match[2])
	case boldLine.MatchString(line):
		match := boldLine.FindStringSubmatch(line)
		o.enter(len(o.titles)-1, match[1]+match[2])
	case underline && (afterGap || o.caption == "" || strings.HasPrefix(o.caption, "- ")):
		o.caption = "" // it parts two sections
	case underline:
		o.enter(1, o.caption) // it was underlined
	default:
		o.caption = captionIn(line)
	}
}

// captionIn returns a line that may introduce a table: a short one, or one that ends in a colon.
func captionIn(line string) string {
	const longest = 80
	if len(line) > longest && !strings.HasSuffix(line, ":") {
		return ""
	}
	return line
}

func (o *outline) enter(level int, title string) {
	clear(o.titles[level:])
	clear(o.subjects[level+1:])
	if !followUp.MatchString(title) {
		o.subjects[level] = meaning.SubjectsIn(title)
	}
	o.titles[level] = spelling.WithoutFootnotes(anchor.ReplaceAllString(title, ""))
	o.caption = ""
}

func (o *outline) newTable(line int, headings []string) Grid {
	t := Grid{Place: Place{Line: line}, Medium: Prose, Headings: headings, PointIsUsual: true}
	t.Titles = slices.DeleteFunc(slices.Clone(o.titles[:]), IsEmpty)
	t.Subjects = append(slices.Concat(o.subjects[:]...), meaning.SubjectsIn(o.caption)...)
	t.Caption, t.Digest = o.caption, o.textLines > maxTitleText
	o.caption = ""
	return t
}

// Such a title goes on about the one before it, even at the same level.
var followUp = lazy.MustCompile(`(?i)^\W*(\pL+ )?(results?|findings|setup|configuration|environment|hardware)\W*$`)
