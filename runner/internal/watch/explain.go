package watch

import (
	"fmt"

	"github.com/dustin/go-humanize/english"

	"perfdb/schema"
)

// Traffic is what the client knows of a point, to hold the counters against.
type Traffic struct {
	AtLeast, AtMost int      // output tokens that the server made for it; an AtMost of 0 is unknown
	HitRate         *float64 // from the replies' own usage
	Cold            bool     // its prompts share nothing
	TemplateShare   float64  // of its prompt tokens, those that all requests have in common anyway
	RandomPrompts   bool     // they are no real text
}

type counter func(*reading) *int

var (
	preemptions counter = func(r *reading) *int { return r.Preemptions }
	prompted    counter = func(r *reading) *int { return r.PromptTokens }
	generated   counter = func(r *reading) *int { return r.GenerationTokens }
	queries     counter = func(r *reading) *int { return r.PrefixQueries }
	hits        counter = func(r *reading) *int { return r.PrefixHits }
)

// growth is nil where either end is unknown.
func (s *Sampler) growth(of counter) *int {
	if !s.hasFirst || !s.hasLast {
		return nil
	}
	first, last := of(&s.readings[0]), of(&s.readings[len(s.readings)-1])
	if last == nil || first == nil && !s.readings[0].countersBeginLate {
		return nil
	}
	return new(*last - orZero(first))
}

func (s *Sampler) isOneProcess() bool {
	for i := 1; i < len(s.readings); i++ {
		before, after := &s.readings[i-1], &s.readings[i]
		if before.processes != after.processes {
			return false
		}
		for _, of := range []counter{preemptions, prompted, generated, queries, hits, specSteps, specTokens} {
			if orZero(of(after)) < orZero(of(before)) {
				return false
			}
		}
	}
	return true
}

// Counters may trail the streams by a step, so they agree only to within this.
const (
	counterSlack = 0.1
	lateTokens   = 16
)

func warn(row *schema.Result, format string, values ...any) {
	row.Warnings = append(row.Warnings, fmt.Sprintf(format, values...))
}

// Explain adds the server's side to a row, and leaves NULL what it cannot trust.
func (s *Sampler) Explain(row *schema.Result) {
	traffic := s.Traffic()
	row.PrefixHitRate = traffic.HitRate
	const unrecorded = "so the server's counters are not recorded; " +
		"point --metrics-url at the one server, or give each its own --url"
	made := s.growth(generated)
	switch {
	case !s.isOneProcess():
		warn(row, "/metrics came from more than one process (a load balancer, or a restart), "+unrecorded)
	case made != nil && float64(*made) < (1-counterSlack)*float64(traffic.AtLeast):
		warn(row, "/metrics counted %d of this point's %d output tokens, "+unrecorded, *made, traffic.AtLeast)
	default:
		ceiling := (1+counterSlack/2)*float64(traffic.AtMost) + lateTokens
		shared := made != nil && traffic.AtMost > 0 && float64(*made) > ceiling
		if shared {
			warn(row, "other traffic shares the server: it made %d output tokens, about %d of them for other clients",
				*made, *made-traffic.AtMost)
		}
		s.explainPressure(row)
		if row.PrefixHitRate == nil && !shared {
			row.PrefixHitRate = s.hitRate()
		}
		if !shared {
			s.explainSpeculation(row, traffic)
		}
	}
	cold := traffic.Cold && row.IdealHitRate == nil && row.Conversations == nil
	if rate := row.PrefixHitRate; rate != nil && cold && *rate > traffic.TemplateShare+0.05 {
		warn(row, "the prefix cache held %.0f%% of prompts that were meant to be cold, which flatters TTFT", *rate*100)
	}
}

// OthersShare is the share of the server's output tokens that surely went to other clients.
func (s *Sampler) OthersShare() float64 {
	made, own := orZero(s.growth(generated)), s.Traffic().AtMost
	if own == 0 || made <= own+lateTokens || !s.isOneProcess() {
		return 0
	}
	return float64(made-own) / float64(made)
}

// hitRate is nil where vLLM looked a prompt up more than once, as it does for a
// request that is preempted or finds no room.
func (s *Sampler) hitRate() *float64 {
	asked, found, prompts := s.growth(queries), s.growth(hits), s.growth(prompted)
	if orZero(asked) == 0 || found == nil || orZero(s.growth(preemptions)) > 0 ||
		prompts != nil && float64(*asked) > (1+counterSlack)*float64(*prompts) {
		return nil
	}
	return new(float64(*found) / float64(*asked))
}

const fullCache = 0.98

func (s *Sampler) explainPressure(row *schema.Result) {
	during := s.readings
	if s.hasFirst {
		during = during[1:]
	}
	if s.hasLast {
		during = during[:len(during)-1]
	}
	queued, longestQueue := 0, 0
	for _, reading := range during {
		if usage := reading.KVUsage; usage != nil && (row.KVUsageMax == nil || *usage > *row.KVUsageMax) {
			row.KVUsageMax = usage
		}
		if waiting := orZero(reading.Waiting); waiting > 0 && !reading.queueHoldsPrefill {
			queued++
			longestQueue = max(longestQueue, waiting)
		}
	}
	row.Preemptions = s.growth(preemptions)
	if count := orZero(row.Preemptions); count > 0 {
		warn(row, "the KV cache ran out and the server preempted requests %s, "+
			"which lengthens TTFT and the gaps between tokens", english.Plural(count, "time", ""))
	} else if row.KVUsageMax != nil && *row.KVUsageMax >= fullCache {
		warn(row, "the KV cache was %.0f%% full, which limits the batch", *row.KVUsageMax*100)
	}
	if queued >= 3 && 2*queued > len(during) {
		warn(row, "the server had a queue most of the time, of up to %s; TTFT includes that wait",
			english.Plural(longestQueue, "request", ""))
	}
}
