package tuning

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// A surface is a sweep with the true throughput of each setup.
type surface struct {
	name   string
	names  []string
	values [][]string // for each name; the first is the reference's
	// speed is 0 for a setup that crashes.
	speed func(v values) float64
}

type values map[string]string

func (v values) number(name string) float64 {
	x, _ := strconv.ParseFloat(v[name], 64) // the values are constants
	return x
}

// speedAt returns the true throughput of the setup with the values at these places, and 0 if it crashes.
func (s surface) speedAt(places []int) float64 {
	v := values{}
	for i, name := range s.names {
		v[name] = s.values[i][places[i]]
	}
	return s.speed(v)
}

// setups returns the places of every setup, the reference first.
func (s surface) setups() [][]int {
	setups := [][]int{nil}
	for _, list := range s.values {
		var longer [][]int
		for _, setup := range setups {
			for place := range list {
				longer = append(longer, append(slices.Clone(setup), place))
			}
		}
		setups = longer
	}
	return setups
}

func surfaceOf(name, sweep string, speed func(values) float64) surface {
	s := surface{name: name, speed: speed}
	for variable := range strings.FieldsSeq(sweep) {
		name, list, _ := strings.Cut(variable, "=")
		s.names, s.values = append(s.names, name), append(s.values, strings.Split(list, ","))
	}
	return s
}

// hill is 1 at its peak, and falls with the square of the distance in doublings.
func hill(x, peak, fall float64) float64 {
	return math.Exp(-fall * math.Pow(math.Log2(x/peak), 2))
}

func factor(applies bool, by float64) float64 {
	if applies {
		return by
	}
	return 1
}

// rugged returns surfaces of 500 setups or more, each with a cliff and with about a tenth
// of its setups crashing. The seed moves their peaks and cliffs.
func rugged(seed uint64) []surface {
	random := rand.New(rand.NewPCG(seed, 1))
	between := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	return []surface{
		batching(between), ridge(between), choices(between), twoPeaks(between), fewMatter(between, seed),
		speculation(between), terraces(between),
	}
}

// A draw returns a number between two others.
type draw func(low, high float64) float64

const batchSweep = "n=32,16,64,96,128,192,256,384,512 b=2048,512,1024,4096,8192,16384 " +
	"mem=0.85,0.8,0.9,0.93,0.96 kv=auto,fp8"

// batching rises with the batch until the cache overflows, and runs out of memory in a corner.
func batching(between draw) surface {
	half, room, chunk := between(40, 120), between(130, 330), between(1500, 8000)
	return surfaceOf("batching", batchSweep, func(v values) float64 {
		n, b, mem := v.number("n"), v.number("b"), v.number("mem")
		if mem > 0.95 && b >= 4096 {
			return 0
		}
		fits := room * (mem - 0.6) / 0.3 * factor(v["kv"] == "fp8", 1.6)
		return 9000 * n / (n + half) * hill(b, chunk, 0.03) * factor(n > fits, 0.55) * factor(v["kv"] == "fp8", 0.97)
	})
}

// ridge needs two sizes to keep in step, and refuses one below the other.
func ridge(between draw) surface {
	ratio, peak := between(12, 48), between(80, 400)
	const sweep = "n=32,16,64,128,256,512,1024,2048 b=4096,256,512,1024,2048,8192,16384,32768 " +
		"block=16,8,32,64 graphs=on,off"
	return surfaceOf("ridge", sweep, func(v values) float64 {
		n, b := v.number("n"), v.number("b")
		if b < n {
			return 0
		}
		along := hill(b/n, ratio, 0.05) * hill(n, peak, 0.04)
		return 5000 * along * hill(v.number("block"), 32, 0.03) * factor(v["graphs"] == "off", 0.6)
	})
}

// choices has few numbers. One backend is slow with one cache type, and another does not start with one.
func choices(between draw) surface {
	gains := map[string]float64{}
	const all = "flash infer triton flex xformers auto e4m3 e5m2 none piece full fcfs priority"
	for choice := range strings.FieldsSeq(all) {
		gains[choice] = between(0.88, 1.12)
	}
	peak := between(100, 400)
	const sweep = "attn=flash,infer,triton,flex,xformers kv=auto,e4m3,e5m2 graphs=none,piece,full " +
		"policy=fcfs,priority n=64,32,128,256,512,1024"
	return surfaceOf("choices", sweep, func(v values) float64 {
		if v["attn"] == "flex" && v["kv"] == "e5m2" ||
			v["attn"] == "xformers" && v["graphs"] == "full" && v["kv"] != "auto" {
			return 0
		}
		product := gains[v["attn"]] * gains[v["kv"]] * gains[v["graphs"]] * gains[v["policy"]]
		cliff := factor(v["attn"] == "triton" && v["kv"] != "auto", 0.5)
		return 4000 * product * hill(v.number("n"), peak, 0.04) * cliff
	})
}

// twoPeaks has a lower peak near the reference, and the higher one far from it.
func twoPeaks(between draw) surface {
	far, chunk := between(250, 600), between(2000, 10000)
	const sweep = "tp=1,2,4,8 n=32,16,64,128,256,512,1024 b=2048,512,1024,4096,8192,16384 mem=0.9,0.8,0.85,0.95"
	return surfaceOf("two peaks", sweep, func(v values) float64 {
		tp, n, b, mem := v.number("tp"), v.number("n"), v.number("b"), v.number("mem")
		if tp == 1 && n >= 256 {
			return 0
		}
		peaks := max(hill(tp, 1, 0.2)*hill(n, 48, 0.08), 1.3*hill(tp, 4, 0.2)*hill(n, far, 0.08))
		return 3000 * peaks * hill(b, chunk, 0.025) * mem * factor(b < 4*n, 0.5)
	})
}

// fewMatter has five flags without effect among eight, and crashes that follow no rule.
func fewMatter(between draw, seed uint64) surface {
	peak, chunk := between(60, 500), between(1500, 12000)
	const sweep = "n=16,32,64,128,256,512,1024 b=1024,512,2048,4096,8192,16384 cache=off,on " +
		"swap=4,0,16 log=on,off block=16,32,64 policy=fcfs,priority workers=1,2"
	s := surfaceOf("few matter", sweep, nil)
	s.speed = func(v values) float64 {
		n, b := v.number("n"), v.number("b")
		var key uint64
		for i, name := range s.names {
			key = 10*key + uint64(slices.Index(s.values[i], v[name]))
		}
		if key > 0 && rand.New(rand.NewPCG(seed, key)).Float64() < 0.1 {
			return 0
		}
		cliff := factor(n > 3*peak, 0.4)
		return 6000 * hill(n, peak, 0.06) * hill(b, chunk, 0.05) * factor(v["cache"] == "on", 1.15) * cliff
	}
	return s
}

// speculation is under an SLO: its best lies at the edge past which little holds.
func speculation(between draw) surface {
	accepted, limit := between(0.55, 0.8), between(25, 45)
	const sweep = "k=0,1,2,3,4,6 n=16,8,32,48,64,96,128,256 b=2048,512,1024,4096,8192 mem=0.9,0.85,0.95"
	return surfaceOf("speculation", sweep, func(v values) float64 {
		k, n, b, mem := v.number("k"), v.number("n"), v.number("b"), v.number("mem")
		if mem > 0.92 && k >= 4 {
			return 0
		}
		tokens := (1 - math.Pow(accepted, k+1)) / (1 - accepted)
		step := 12 + 1.5*k + 0.1*n*(k+1) + b/1000
		return 1000 * n * tokens / step * b / (b + 400) * mem * factor(step > limit, 0.3)
	})
}

// terraces has two cliffs, of which one is curved and the other a corner. The tuner's model has one, which is a plane.
func terraces(between draw) surface {
	room, chunk := between(1.5, 3), between(2000, 8000)
	const sweep = "n=32,16,64,128,256,512,1024 b=2048,512,1024,4096,8192,16384 tp=2,1,4,8 block=16,8,32,64"
	return surfaceOf("terraces", sweep, func(v values) float64 {
		n, b, tp, block := v.number("n"), v.number("b"), v.number("tp"), v.number("block")
		if tp == 1 && n >= 256 {
			return 0
		}
		cliffs := factor(n/200+b/6000 > room, 0.6) * factor(tp >= 4 && block <= 16, 0.7)
		return 7000 * n / (n + 60) * hill(b, chunk, 0.03) * hill(tp, 4, 0.06) * hill(block, 16, 0.02) * cliffs
	})
}

// flat returns a surface on which no flag matters, but a tenth of the setups crash.
func flat() surface {
	return surfaceOf("flat", batchSweep, func(v values) float64 {
		return 5000 * factor(v.number("mem") > 0.95 && v.number("b") >= 4096, 0)
	})
}
