package load

import "math"

const seedsTried = 32

// The loads, as shares of a server's capacity, at which a point's bursts are weighed.
var burstLoads = [...]float64{0.5, 0.7, 0.8, 0.9}

// A Draw is a point as one seed makes it: arrivals at a mean of one a second,
// and the size of each request, at a mean near 1.
type Draw func(seed uint64) (arrivals Schedule, size func(index int) float64)

// TypicalSeed returns a seed, fixed by the given one, whose point is about as hard
// on a server as the load is in the long run. A tail latency rests on a point's few
// worst bursts, so most short points flatter a server, and some are far too hard.
func TypicalSeed(draw Draw, seed uint64) uint64 {
	first := seed * seedsTried
	var strains [seedsTried][len(burstLoads)]float64
	var mean [len(burstLoads)]float64
	for i := range strains {
		strains[i] = strainOf(draw(first + uint64(i)))
		for j, strain := range strains[i] {
			mean[j] += strain / seedsTried
		}
	}
	best, nearest := 0, math.Inf(1)
	for i := range strains {
		distance := 0.0
		for j, strain := range strains[i] {
			ratio := math.Log((strain + 1) / (mean[j] + 1))
			distance += ratio * ratio
		}
		if distance < nearest {
			best, nearest = i, distance
		}
	}
	return first + uint64(best)
}

// strainOf sums the cubes of the waits that a point meets in a plain queue, at each load.
func strainOf(arrivals Schedule, size func(int) float64) (strain [len(burstLoads)]float64) {
	var free [len(burstLoads)]float64
	for index, due := range arrivals {
		arrived, work := due.Seconds(), size(index)
		for j, share := range burstLoads {
			wait := max(free[j]-arrived, 0)
			strain[j] += wait * wait * wait
			free[j] = arrived + wait + share*work
		}
	}
	return strain
}
