package load

import (
	"cmp"
	"slices"

	"perfdb/schema"
)

// Durations holds how long each completed request took. A closed loop keeps that
// steady, whereas its TTFT is always worst in the first wave.
type Durations struct{ requests []duration }

type duration struct{ startMS, e2eMS, tokens float32 }

func (d *Durations) add(row *schema.Request) {
	tokens := max(*row.OutputTokens, 1)
	d.requests = append(d.requests, duration{float32(*row.StartMS), float32(*row.E2E), float32(tokens)})
}

// A Drift is a stretch of a point whose requests were slower than the others.
// The zero value is none.
type Drift struct {
	Requests int
	Factor   float64 // by the median time for a token
}

const (
	fewestDrifting = 4
	// Three quarters of a stretch must take this much longer than three quarters of the rest.
	driftFactor  = 1.5
	driftFloorMS = 20 // a busy client or host can add less than this
)

// SlowStart holds ever shorter beginnings against the second half.
func (d *Durations) SlowStart() Drift {
	requests := d.inOrder()
	half := len(requests) / 2
	usual := spreadOf(requests[half:])
	for count := half; count >= max(fewestDrifting, len(requests)/64); count /= 2 {
		if drift := usual.driftOf(requests[:count]); drift.Requests > 0 {
			return drift
		}
	}
	return Drift{}
}

// SlowEnd holds the last quarter against the first half. It leaves out the first
// wave, whose early requests met no queue.
func (d *Durations) SlowEnd(wave int) Drift {
	requests := d.inOrder()
	requests = requests[min(wave, len(requests)):]
	quarter := len(requests) / 4
	if quarter < fewestDrifting {
		return Drift{}
	}
	return spreadOf(requests[:2*quarter]).driftOf(requests[len(requests)-quarter:])
}

func (d *Durations) inOrder() []duration {
	slices.SortFunc(d.requests, func(a, b duration) int { return cmp.Compare(a.startMS, b.startMS) })
	return d.requests
}

// A spread is the quartiles of requests' times for a token, and their median E2E.
type spread struct{ lower, median, upper, e2eMS float64 }

func spreadOf(requests []duration) spread {
	if len(requests) == 0 {
		return spread{}
	}
	perToken, e2e := make([]float64, len(requests)), make([]float64, len(requests))
	for i, request := range requests {
		perToken[i] = float64(request.e2eMS / request.tokens)
		e2e[i] = float64(request.e2eMS)
	}
	slices.Sort(perToken)
	slices.Sort(e2e)
	return spread{
		lower:  schema.Percentile(perToken, 25),
		median: schema.Percentile(perToken, 50),
		upper:  schema.Percentile(perToken, 75),
		e2eMS:  schema.Percentile(e2e, 50),
	}
}

func (usual spread) driftOf(stretch []duration) Drift {
	slow := spreadOf(stretch)
	if usual.median == 0 || slow.lower <= driftFactor*usual.upper || slow.e2eMS < usual.e2eMS+driftFloorMS {
		return Drift{}
	}
	return Drift{Requests: len(stretch), Factor: slow.median / usual.median}
}
