package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"perfdb/internal/measure/endpoint"
)

var (
	errTooLong  = errors.New("a stream event is over the limit of 16 MiB")
	errEndless  = errors.New("the stream ran far past max_tokens")
	errNoFinish = errors.New("the stream ended with no finish reason")
)

// A stream turns the events of one response into its Reply.
type stream struct {
	Call
	Reply
	server    *endpoint.Client
	conn      *conn
	pattern   pattern
	pace      pace
	counts    chunkCounts
	firstText time.Time
	lines     lineCutter
	failure   error  // that ended the reading
	spread    []byte // an event whose JSON is spread over several data lines
}

// read consumes events up to [DONE] or the end of the body.
func (s *stream) read(content body) error {
	err := content.pour(s)
	if errors.Is(err, io.EOF) {
		_, s.failure = s.handleLine(bytes.TrimSpace(s.lines.unended))
	} else if err != nil {
		return fmt.Errorf("the connection was cut: %w", cause(err))
	}
	if s.failure != nil {
		return s.failure
	}
	return s.verdict()
}

func (s *stream) take(data []byte) (more bool) {
	data = s.lines.plainEnds(data)
	for len(data) > 0 {
		line, rest, ok := s.lines.cut(data)
		if !ok {
			break
		}
		done, failure := s.handleLine(bytes.TrimSpace(line))
		if done || failure != nil {
			s.failure = failure
			return false
		}
		data = rest
	}
	if s.lines.isTooLong() {
		s.failure = errTooLong
		return false
	}
	return true
}

// handleLine ignores comments and unknown fields: a keep-alive is not progress.
func (s *stream) handleLine(line []byte) (done bool, err error) {
	if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
		data = bytes.TrimSpace(data)
		if string(data) == "[DONE]" {
			return true, nil
		}
		return false, s.handleData(data)
	}
	if len(line) == 0 && len(s.spread) > 0 {
		return false, fmt.Errorf("a stream event is not JSON: %s", s.server.ErrorMessage(s.spread))
	}
	if data, ok := bytes.CutPrefix(line, []byte("error:")); ok { // older llama.cpp
		return false, s.errorEvent(data)
	}
	return false, nil
}

func (s *stream) handleData(data []byte) error {
	if len(s.spread) > 0 {
		data = append(s.spread, data...)
	}
	e, ok := s.pattern.read(data)
	switch {
	case !ok && len(data) > endpoint.MaxReply:
		return errTooLong
	case !ok:
		s.spread = append(s.spread[:0], data...)
		return nil
	case e.failed:
		return s.errorEvent(data)
	}
	s.spread = nil
	s.record(&e)
	if s.OnEvent != nil {
		s.OnEvent(data, e.said)
	}
	// A chunk holds a token or part of one; twice the limit leaves room for parsers.
	if s.Chunks > 2*s.Asked+1024 {
		return errEndless
	}
	return nil
}

func (s *stream) errorEvent(data []byte) error {
	return fmt.Errorf("error in the stream: %s", s.server.ErrorMessage(data))
}

func (s *stream) record(e *event) {
	s.Meter.Events.Add(1)
	if s.Chunks == 1 && s.conn.readAt.Equal(s.First) {
		s.Certain = false
	}
	if s.carriesTokens(e) {
		s.recordTokens(e, s.conn.readAt)
	} else if e.blank() && len(e.finish) == 0 && s.Finish == "" {
		s.Fillers++
	}
	if len(e.finish) > 0 {
		s.Finish = string(e.finish)
	}
	// Counts only grow, and some servers fill the chunks in between with zeros.
	s.Usage.Prompt = max(s.Usage.Prompt, e.usage.Prompt)
	s.Usage.Completion = max(s.Usage.Completion, e.usage.Completion)
	s.Usage.Cached = max(s.Usage.Cached, e.usage.Cached)
}

// carriesTokens also accepts a chunk without text whose count has grown, since a
// token may be half a character. The total that closes a stream is no such chunk.
func (s *stream) carriesTokens(e *event) bool {
	if e.text {
		return true
	}
	if s.Habits.BlankTokens && e.blank() && e.usage.Completion < 0 && s.Finish == "" {
		// Some servers finish in the last token's chunk, and some in one that follows at once.
		return len(e.finish) == 0 || s.Chunks > 0 && s.conn.readAt.Sub(s.Last) >= together && s.Chunks < s.Asked
	}
	if e.usage.Completion <= max(s.Usage.Completion, 0) {
		return false
	}
	return s.Chunks == 0 || e.choice && (s.RunningUsage || len(e.finish) == 0 && s.Finish == "")
}

func (s *stream) recordTokens(e *event, at time.Time) {
	var gap time.Duration
	if s.Chunks == 0 {
		s.First = at
		s.Certain = s.conn.stamped && s.conn.pooled
		if s.OnFirstToken != nil {
			s.OnFirstToken(at.Sub(s.Sent))
		}
	} else {
		gap = at.Sub(s.Last)
		if gap > s.LongestGap {
			s.LongestGap = gap
			s.pace.resumed = at
		}
		if s.Gaps != nil {
			s.Gaps.Add(float64(gap) / float64(time.Millisecond))
		}
	}
	s.Last = at
	s.Chunks++
	if s.TextBytes == 0 {
		s.firstText = at
	}
	s.TextBytes += e.textBytes
	s.countTokens(e)
	s.pace.add(&s.Reply, gap)
}

func (s *stream) countTokens(e *event) {
	fresh := 1
	if e.usage.Completion > 0 {
		s.RunningUsage = s.RunningUsage || e.choice && len(e.finish) == 0
		if s.RunningUsage || s.Chunks == 1 { // a closing total holds earlier chunks' tokens too
			fresh = max(e.usage.Completion-s.Counted, 0)
		}
		s.counts.add(e)
	}
	s.Counted += fresh
	if s.Chunks == 1 {
		s.FirstTokens = fresh
	}
	s.Meter.Tokens.Add(int64(fresh))
	if s.Meter.WindowOpen.Load() {
		s.InWindow += fresh
		s.counts.inWindow++
	}
}

// settle completes the reply with what only its end can show.
func (s *stream) settle() {
	metered := s.Counted
	s.counts.settle(&s.Reply, s.Asked)
	s.Meter.Tokens.Add(int64(max(s.Tokens()-metered, 0)))
	if s.Habits.BlankTokens && !s.RunningUsage && s.Chunks > s.Tokens()+1 && s.TextBytes > 0 {
		s.First = s.firstText // the blank chunks were no tokens after all, but kept the stream alive
	}
	s.Hold, s.Released = s.pace.hold(&s.Reply, s.Habits)
}

func (s *stream) verdict() error {
	switch s.Finish {
	case "":
		return errNoFinish
	case "abort", "error":
		return fmt.Errorf("the server ended the stream with the finish reason %q", s.Finish)
	}
	return nil
}
