// Package manual follows a page of the docs as a reader would, and holds the
// output that it shows to what is printed. Its tests check the docs' links.
package manual

import (
	"fmt"
	"regexp"
	"strings"
)

// A block is the text between two fences.
type block struct {
	line  int      // of the opening fence, from 1
	info  []string // the words after it
	lines []string
}

var fence = regexp.MustCompile("^(\\s*)(```+|~~~+)([^`]*)$")

// split returns a page's blocks, and its lines with those of the blocks left empty.
func split(text string) (blocks []block, prose []string, err error) {
	var opening []string
	prose = strings.Split(text, "\n")
	for i, line := range prose {
		match := fence.FindStringSubmatch(line)
		switch {
		case opening == nil && match == nil:
			continue
		case opening == nil:
			opening = match
			blocks = append(blocks, block{line: i + 1, info: strings.Fields(match[3])})
		case strings.TrimSpace(line) == opening[2]:
			opening = nil
		default:
			last := &blocks[len(blocks)-1]
			last.lines = append(last.lines, strings.TrimPrefix(line, opening[1]))
		}
		prose[i] = ""
	}
	if opening != nil {
		return nil, nil, fmt.Errorf("line %d: the block has no end", blocks[len(blocks)-1].line)
	}
	return blocks, prose, nil
}
