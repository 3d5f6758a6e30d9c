package wire

import (
	"bytes"
	"math"
	"strconv"
)

// A scanner walks JSON text. Each method that reads a value consumes it whatever
// its type. After a syntax error the scanner is at the end, so every loop stops.
type scanner struct {
	data   []byte
	at     int
	broken bool
	holes  []hole
}

func (s *scanner) fail() {
	s.at, s.broken = len(s.data), true
}

// peek returns the next byte that is not white space, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if c := s.data[s.at]; c > ' ' {
			return c
		}
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

func (s *scanner) expect(c byte) {
	if !s.take(c) {
		s.fail()
	}
}

// firstKey enters an object. Any other value is taken as an empty one.
func (s *scanner) firstKey() (key []byte, more bool) {
	if !s.take('{') {
		s.skip()
		return nil, false
	}
	if s.take('}') {
		return nil, false
	}
	return s.key()
}

func (s *scanner) nextKey() (key []byte, more bool) {
	if s.take(',') {
		return s.key()
	}
	s.expect('}')
	return nil, false
}

func (s *scanner) key() (key []byte, more bool) {
	s.expect('"')
	key = s.restOfString()
	s.expect(':')
	return key, !s.broken
}

// restOfString returns a string's bytes, still escaped, after its opening quote.
func (s *scanner) restOfString() []byte {
	data, start := s.data, s.at
	for i := start; i < len(data); i++ {
		switch data[i] {
		case '"':
			s.at = i + 1
			return data[start:i]
		case '\\':
			i++
		}
	}
	s.fail()
	return nil
}

// text returns a string value, and nil for any other.
func (s *scanner) text() []byte {
	if s.take('"') {
		return s.restOfString()
	}
	s.skip()
	return nil
}

// filled reports whether a value is a string, array or object with something in it.
func (s *scanner) filled() bool {
	switch s.peek() {
	case '"':
		return len(s.text()) > 0
	case '[', '{':
		value := s.skip()
		return !s.broken && len(bytes.TrimSpace(value[1:len(value)-1])) > 0
	}
	s.skip()
	return false
}

// count returns a value that is a plausible number of tokens, and -1 for any other.
func (s *scanner) count() int {
	text := s.skip()
	if small, ok := parseSmall(text); ok {
		return small
	}
	number, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !(number >= 0 && number <= math.MaxInt32) {
		return -1
	}
	return int(number)
}

// parseSmall reads the usual count, up to nine digits, faster than strconv can.
func parseSmall(text []byte) (number int, ok bool) {
	for _, digit := range text {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		number = 10*number + int(digit-'0')
	}
	return number, len(text) > 0 && len(text) <= 9
}

// skip passes over one value and returns its text.
func (s *scanner) skip() []byte {
	first := s.peek()
	start := s.at
	switch first {
	case '"':
		s.at++
		s.restOfString()
	case '[', '{':
		s.skipNested()
	default:
		for s.at < len(s.data) && !endsScalar(s.data[s.at]) {
			s.at++
		}
		if s.at == start {
			s.fail()
		}
	}
	return s.data[start:s.at]
}

func endsScalar(c byte) bool {
	return c == ',' || c == '}' || c == ']' || c <= ' '
}

func (s *scanner) skipNested() {
	for depth := 0; s.at < len(s.data); {
		s.at++
		switch s.data[s.at-1] {
		case '"':
			s.restOfString()
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth == 0 {
				return
			}
		}
	}
	s.fail()
}
