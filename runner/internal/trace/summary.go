package trace

import (
	"slices"
	"time"
)

// A Summary describes a replay at the trace's own pace.
type Summary struct {
	Requests      int
	Conversations int
	Span          time.Duration // from the first request to the last
	LongestGap    time.Duration // between two arrivals
	PeakRate      int           // the most requests within a second
	Together      int           // the most that have the same time
	Instants      int           // how many different times there are
	Input, Output Lengths
	Cached        int // prompt tokens that a cache without a limit would hold

	// The pauses of agents between their requests: all of them, and the most in one conversation.
	Pauses, LongestPauses time.Duration
}

// Lengths describes the tokens of prompts or of replies.
type Lengths struct{ Total, Mean, Median, P99, Max int }

// Summary takes a replay that has requests.
func (r *Replay) Summary() Summary {
	s := Summary{Requests: len(r.Requests)}
	var inputs, outputs []int
	var times []time.Duration
	for _, request := range r.Requests {
		inputs = append(inputs, request.Input)
		outputs = append(outputs, request.Output)
		times = append(times, request.At)
		s.Conversations = max(s.Conversations, request.Conversation)
		s.Cached += request.Cached
	}
	for _, pauses := range r.pausesByConversation() {
		s.Pauses += pauses
		s.LongestPauses = max(s.LongestPauses, pauses)
	}
	s.Input = lengthsOf(inputs)
	s.Output = lengthsOf(outputs)
	slices.Sort(times)
	s.Span = times[len(times)-1] - times[0]
	s.PeakRate = mostWithin(times, time.Second)
	s.Together = mostWithin(times, time.Nanosecond)
	times = slices.Compact(times)
	s.Instants = len(times)
	for i := range times[1:] {
		s.LongestGap = max(s.LongestGap, times[i+1]-times[i])
	}
	return s
}

func (r *Replay) pausesByConversation() map[int]time.Duration {
	paused := make([]time.Duration, len(r.Requests)) // on the longest way to each
	byConversation := map[int]time.Duration{}
	for i, request := range r.Requests {
		for _, wait := range request.After {
			if wait.Request != Start {
				wait.Pause += paused[wait.Request]
			}
			paused[i] = max(paused[i], wait.Pause)
			byConversation[request.Conversation] = max(byConversation[request.Conversation], paused[i])
		}
	}
	return byConversation
}

// Rate is the mean of requests a second, or 0 if all have one time.
func (s Summary) Rate() float64 {
	if s.Span == 0 {
		return 0
	}
	return float64(s.Requests) / s.Span.Seconds()
}

func lengthsOf(tokens []int) Lengths {
	slices.Sort(tokens)
	count := len(tokens)
	l := Lengths{Median: tokens[(count-1)/2], P99: tokens[(count*99+99)/100-1], Max: tokens[count-1]}
	for _, each := range tokens {
		l.Total += each
	}
	l.Mean = (l.Total + count/2) / count
	return l
}

func mostWithin(sorted []time.Duration, window time.Duration) (most int) {
	first := 0
	for last, at := range sorted {
		for at-sorted[first] >= window {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}
