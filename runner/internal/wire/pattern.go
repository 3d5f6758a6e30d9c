package wire

import "bytes"

// A pattern is a stream's last event with holes where the next is likely to
// differ: the text and the counts. Comparing the rest is several times faster
// than scanning it. The zero value matches nothing.
type pattern struct {
	text  []byte
	holes []hole
	event event
}

// A hole is where one value stands in the text.
type hole struct {
	from, to int
	kind     holeKind
}

type holeKind byte

const (
	textHole holeKind = iota
	saidHole          // text that is for the user, unlike reasoning or a tool call
	completionHole
	ignoredHole
)

// Longer events are one of a kind, such as one that echoes the prompt.
const longestPattern = 1024

// read gives what scanEvent would.
func (p *pattern) read(data []byte) (e event, ok bool) {
	if e, ok = p.match(data); ok {
		return e, true
	}
	e, p.holes, ok = scanEvent(data, p.holes[:0])
	p.text = p.text[:0]
	if ok && len(e.finish) == 0 && len(data) <= longestPattern {
		p.text, p.event = append(p.text, data...), e
	}
	return e, ok
}

func (p *pattern) match(data []byte) (event, bool) {
	if len(p.text) == 0 {
		return event{}, false
	}
	e, s, matched := p.event, scanner{data: data}, 0
	e.text = false
	e.textBytes = 0
	e.said, e.sayings = nil, 0
	for _, h := range p.holes {
		same := p.text[matched:h.from]
		if !bytes.HasPrefix(data[s.at:], same) {
			return e, false
		}
		s.at, matched = s.at+len(same), h.to
		e.readValue(&s, h.kind)
	}
	return e, !s.broken && bytes.Equal(data[s.at:], p.text[matched:])
}

func (e *event) readValue(s *scanner, kind holeKind) {
	switch kind {
	case textHole, saidHole:
		s.peek() // past any space
		from := s.at
		if s.filled() {
			e.text = true
			e.textBytes += s.at - from - len(`""`)
		}
		if kind == saidHole && !s.broken {
			e.noteSaid(s.data[from:s.at])
		}
	case completionHole:
		e.usage.Completion = s.count()
	case ignoredHole:
		s.skip()
	}
}

func (e *event) noteSaid(value []byte) {
	e.said = nil
	e.sayings++
	if e.sayings == 1 && len(value) > len(`""`) && value[0] == '"' && bytes.IndexByte(value, '\\') < 0 {
		e.said = value[1 : len(value)-1]
	}
}

// scanHole reads a value and notes where it was.
func (e *event) scanHole(s *scanner, kind holeKind) {
	from := s.at
	e.readValue(s, kind)
	s.holes = append(s.holes, hole{from, s.at, kind})
}
