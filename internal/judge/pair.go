package judge

import (
	"maps"
	"math"
	"slices"

	"perfdb/schema"
)

// cost is infinite for workloads that do not pair.
func (p pairing) cost(a, b *schema.Workload) float64 {
	total := 0.0
	for _, m := range p.mismatches(a, b) {
		if !m.tolerated {
			return math.Inf(1)
		}
		total += m.distance
	}
	return total
}

// match returns, for each of as, the position of its partner in bs, or -1.
// Partners are each other's single closest: a guess between two is no pair.
func (p pairing) match(as, bs []point) []int {
	partners := slices.Repeat([]int{-1}, len(as))
	free := map[string]int{}
	for j := range bs {
		free[bs[j].WorkloadID] = j
	}
	var restA []int
	for i := range as {
		if j, ok := free[as[i].WorkloadID]; ok && p.gpus[0] == p.gpus[1] {
			partners[i] = j
			delete(free, as[i].WorkloadID)
		} else {
			restA = append(restA, i)
		}
	}
	forA, forB := make([]closest, len(as)), make([]closest, len(bs))
	byLoad := map[string][]int{}
	for _, j := range free {
		load := p.loadKey(&bs[j].Workload, 1)
		byLoad[load] = append(byLoad[load], j)
	}
	everyFree := slices.Collect(maps.Values(free))
	for _, i := range restA {
		possible := everyFree
		if load := p.loadKey(&as[i].Workload, 0); load != "" {
			possible = slices.Concat(byLoad[load], byLoad[""])
		}
		for _, j := range possible {
			if cost := p.cost(&as[i].Workload, &bs[j].Workload); !math.IsInf(cost, 1) {
				forA[i].offer(j, cost)
				forB[j].offer(i, cost)
			}
		}
	}
	for _, i := range restA {
		if j := forA[i].at; forA[i].ties == 1 && forB[j].ties == 1 && forB[j].at == i {
			partners[i] = j
		}
	}
	return partners
}

// loadKey spares a large matrix the trial of every pair. It is "" for a load that may pair with any.
func (p pairing) loadKey(w *schema.Workload, side int) string {
	concurrency, rate := loadText(w, p.gpus[side])
	if concurrency == "" || slices.Contains(p.ignore, "concurrency") || slices.Contains(p.ignore, "rate") {
		return ""
	}
	return concurrency + " at " + rate
}

type closest struct {
	at, ties int
	cost     float64
}

func (c *closest) offer(at int, cost float64) {
	if c.ties == 0 || cost < c.cost {
		*c = closest{at: at, ties: 1, cost: cost}
	} else if cost == c.cost {
		c.ties++
	}
}

// obstacles returns what keeps the most alike of two sides' points apart. It is
// empty where they could pair, but in more than one way.
func (p pairing) obstacles(as, bs []point) []mismatch {
	const enough = 100 // to explain by; more only take time
	var fewest []mismatch
	for i := range as[:min(len(as), enough)] {
		for j := range bs {
			hard := slices.DeleteFunc(p.mismatches(&as[i].Workload, &bs[j].Workload), func(m mismatch) bool { return m.tolerated })
			if len(hard) == 0 {
				return nil
			}
			if fewest == nil || len(hard) < len(fewest) {
				fewest = hard
			}
		}
	}
	return fewest
}
