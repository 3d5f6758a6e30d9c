package lab

import "time"

// A Budget counts launches, and tells how long the rest will take.
type Budget struct {
	Limit int
	Used  int
	// Expected is how many are likely to be used in all. Zero means the limit.
	Expected int

	planned bool // every one will be used, since none is chosen on the way

	timed          int // launches of this process that served; a resumed study has used more
	spent, longest time.Duration
}

// budgetFor counts the servers that a sweep will start.
func budgetFor(trials []Trial) *Budget {
	budget := &Budget{planned: true}
	for _, trial := range trials {
		budget.Limit += trial.Job.Repeat
	}
	return budget
}

// Left returns how many launches may still be made.
func (b *Budget) Left() int { return max(0, b.Limit-b.Used) }

// charge counts a launch. One that did not serve says nothing of how long the next will take.
func (b *Budget) charge(took time.Duration, served bool) {
	b.Used++
	if served {
		b.timed++
		b.spent += took
		b.longest = max(b.longest, took)
	}
}

// A Start is a server that the lab is starting, and its place among the launches.
type Start struct {
	Name     string
	Number   int           // from 1
	Of       int           // 0 where launches are not counted
	AtMost   bool          // fewer than Of may do
	LastLine func() string // of its log, without secrets; any goroutine may call it

	TimeLeft   time.Duration // with this launch; 0 until one has been timed
	LeftAtMost bool          // TimeLeft is for the whole budget, at the pace of the longest launch
}

// next describes the launch that is about to begin.
func (b *Budget) next() Start {
	start := Start{Number: b.Used + 1, Of: b.Limit, AtMost: !b.planned}
	if b.timed == 0 {
		return start
	}
	mean := b.spent / time.Duration(b.timed)
	switch {
	case b.planned:
		start.TimeLeft = mean * time.Duration(b.Left())
	case b.Expected > 0:
		start.TimeLeft = mean * time.Duration(min(max(b.Expected-b.Used, 1), b.Left()))
	default:
		start.TimeLeft = b.longest * time.Duration(b.Left())
		start.LeftAtMost = true
	}
	return start
}
