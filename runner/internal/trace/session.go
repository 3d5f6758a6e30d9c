package trace

// sessions gives a log without block ids its shared prefixes: a turn extends the last prompt of its conversation.
type sessions struct {
	stems *[]stem
	last  map[int]Request // by conversation
}

// add returns the last stem of a request's prompt.
func (s sessions) add(request Request, size lengths) int {
	previous := s.last[request.Conversation]
	shared := size.sharedWith(previous.Input)
	request.stem = previous.stem
	if shared == 0 || shared < previous.Input {
		request.stem = s.fork(previous.stem, shared)
	}
	if request.Conversation > 0 && request.Input > 0 && request.Output > 0 {
		s.last[request.Conversation] = request
	}
	return request.stem
}

// fork returns a new stem that follows so many tokens of the prompt that ends in another.
func (s sessions) fork(parent, shared int) int {
	if shared == 0 {
		parent = noStem
	}
	for parent != noStem && (*s.stems)[parent].from >= shared {
		parent = (*s.stems)[parent].parent
	}
	*s.stems = append(*s.stems, stem{parent: parent, from: shared})
	return len(*s.stems) - 1
}

// sharedWith takes a prompt that did not grow for a new one, unless the log says what was cached.
func (l lengths) sharedWith(previous int) int {
	switch {
	case l.cached != unknown:
		return min(l.cached, previous, l.input)
	case l.input > previous:
		return previous
	}
	return 0
}
