package runner

import (
	"math"
	"math/rand/v2"
	"slices"

	"perfdb/runner/internal/load"
	"perfdb/schema"
)

// A queue is the simulator's batching engine, worked out from event to event, so that
// an hour of load takes milliseconds. Its times are in milliseconds.
type queue struct {
	slots                 int
	base, perSeq, prefill float64 // a step; each stream in it; each prompt that it reads
}

// A job is one request in a queue.
type job struct {
	arrived, first float64
	tokens         int
	lastStep       int
}

// serve plays an open loop with the runner's own arrivals, and summarizes it as the runner does.
func (q queue) serve(p Point, seed uint64) schema.Result {
	lengths := generator{seed: seed}
	waiting := make([]job, 0, p.Requests)
	for index, due := range p.arrivals(seed) {
		waiting = append(waiting, job{arrived: due.Seconds() * 1000, tokens: p.output().Draw(lengths.random(index))})
	}
	var summary schema.Summary
	var backlog load.Backlog
	var batch []job // the next to end comes last
	var clock float64
	for step := 0; len(waiting)+len(batch) > 0; {
		if len(batch) == 0 {
			clock = max(clock, waiting[0].arrived)
		}
		admitted := 0
		for admitted < min(len(waiting), q.slots-len(batch)) && waiting[admitted].arrived <= clock {
			admitted++
		}
		length := q.base + float64(len(batch)+admitted)*q.perSeq + float64(admitted)*q.prefill
		steps := 1
		if admitted == 0 {
			steps = batch[len(batch)-1].lastStep - step
			if len(waiting) > 0 && len(batch) < q.slots {
				steps = min(steps, int(math.Ceil((waiting[0].arrived-clock)/length)))
			}
		}
		clock += float64(steps) * length
		for _, j := range waiting[:admitted] {
			j.first = clock
			j.lastStep = step + j.tokens
			at, _ := slices.BinarySearchFunc(batch, j, func(a, b job) int { return b.lastStep - a.lastStep })
			batch = slices.Insert(batch, at, j)
		}
		waiting = waiting[admitted:]
		step += steps
		for len(batch) > 0 && batch[len(batch)-1].lastStep == step {
			request := batch[len(batch)-1].request(clock)
			summary.Add(&request, nil)
			backlog.Add(&request)
			batch = batch[:len(batch)-1]
		}
	}
	row := schema.Result{Workload: schema.Workload{Rate: &p.Rate}}
	summary.Fill(&row, clock/1000)
	row.QueueGrowth = backlog.Growth()
	return row
}

func (j job) request(ended float64) schema.Request {
	return schema.Request{
		Status: schema.StatusOK, StartMS: &j.arrived, ScheduleLag: new(0.0), OutputTokens: &j.tokens,
		TTFT: new(j.first - j.arrived), E2E: new(ended - j.arrived), TPOT: new((ended - j.first) / float64(j.tokens-1)),
	}
}

// capacity is the requests a second that the queue serves with every slot in use.
func (q queue) capacity(output Length) float64 {
	const draws = 200_000
	random, tokens := rand.New(rand.NewPCG(1, 1)), 0.0
	for range draws {
		tokens += float64(Point{Output: output}.output().Draw(random)) / draws
	}
	return 1000 / (tokens*(q.base/float64(q.slots)+q.perSeq) + q.prefill)
}
