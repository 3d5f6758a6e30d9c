package wire

import "bytes"

// An event is what one stream event says. Its finish and said point into the input.
type event struct {
	choice bool   // choices is not empty
	text   bool   // the first choice has text, reasoning or a tool call
	finish []byte // the first choice's finish reason
	failed bool   // it is an error object
	usage  Usage

	role      bool // the first choice names its speaker, as the opening of a chat does
	textBytes int  // about how long the text is

	said    []byte // the text for the user, where that is one string without escapes
	sayings int    // the fields that could hold it
}

// blank reports a choice that says nothing. It may be a token without text.
func (e *event) blank() bool { return e.choice && !e.text && !e.role }

// Usage is the server's count of tokens. A count that it did not give is -1.
type Usage struct {
	Prompt, Completion, Cached int
}

var noUsage = Usage{-1, -1, -1}

// scanEvent picks the few fields that matter out of a JSON object, without
// allocating. It follows the structure, so text that looks like a key cannot
// mislead it, but it does not validate the values that it skips. It appends to
// holes the places of a pattern's.
func scanEvent(data []byte, holes []hole) (event, []hole, bool) {
	e, s := event{usage: noUsage}, scanner{data: data, holes: holes}
	if s.peek() != '{' {
		return e, holes, false
	}
	for key, more := s.firstKey(); more; key, more = s.nextKey() {
		switch string(key) {
		case "choices":
			e.scanChoices(&s)
		case "usage":
			e.scanUsage(&s)
		case "error":
			e.failed = s.filled() || e.failed
		case "object":
			e.failed = string(s.text()) == "error" || e.failed
		default:
			s.skip()
		}
	}
	return e, s.holes, !s.broken && len(bytes.TrimSpace(data[s.at:])) == 0
}

func (e *event) scanChoices(s *scanner) {
	if s.peek() != '[' {
		s.skip()
		return
	}
	s.at++
	if s.take(']') {
		return
	}
	e.choice = true
	for key, more := s.firstKey(); more; key, more = s.nextKey() {
		switch string(key) {
		case "text":
			e.scanHole(s, saidHole)
		case "delta":
			e.scanDelta(s)
		case "finish_reason":
			e.finish = s.text()
		default:
			s.skip()
		}
	}
	for s.take(',') {
		s.skip()
	}
	s.expect(']')
}

func (e *event) scanDelta(s *scanner) {
	for key, more := s.firstKey(); more; key, more = s.nextKey() {
		switch string(key) {
		case "content":
			e.scanHole(s, saidHole)
		case "reasoning", "reasoning_content", "tool_calls":
			e.scanHole(s, textHole)
		case "role":
			e.role = s.filled()
		default:
			s.skip()
		}
	}
}

func (e *event) scanUsage(s *scanner) {
	for key, more := s.firstKey(); more; key, more = s.nextKey() {
		switch string(key) {
		case "prompt_tokens":
			e.usage.Prompt = s.count()
		case "completion_tokens":
			e.scanHole(s, completionHole)
		case "total_tokens":
			e.scanHole(s, ignoredHole)
		case "prompt_tokens_details":
			e.scanDetails(s)
		default:
			s.skip()
		}
	}
}

func (e *event) scanDetails(s *scanner) {
	for key, more := s.firstKey(); more; key, more = s.nextKey() {
		if string(key) == "cached_tokens" {
			e.usage.Cached = s.count()
		} else {
			s.skip()
		}
	}
}
