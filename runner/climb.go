package runner

import (
	"math"

	"perfdb/internal/slo"
	"perfdb/schema"
)

// A climb is the method of one search. It decides by the rows alone, so a resumed
// search retraces it. docs/capacity.md explains it and gives its error rates.
type climb struct {
	dial  *dial
	rules []schema.Rule
	// measure offers a point as a step of the search.
	measure func(p Point, step string) (schema.Result, error)

	last, held *schema.Result // the latest row, and the latest that held
}

const (
	// A confirming point is at least so many times as long as a probe.
	closedConfirmTimes, openConfirmTimes = 3, 6
	// An open loop lasts for so many of its replies, or its queue would not show.
	probeReplies, confirmReplies = 4, 20
	// Where chance plays a part, a long point of the default length has so many requests,
	confirmRequests = 3000
	// unless that or its replies would take longer than this.
	longestSeconds = 600

	// The edge that n requests show is off by about 1/√n, and the answer lies so many such errors below it.
	marginErrors            = 2.2
	leastMargin, mostMargin = 0.015, 0.06
)

// from searches from a value of the dial. A stride of 0 doubles from the first step.
func (c *climb) from(start, stride float64) error {
	edge := c.bracket(stride)
	if err := c.closeIn(&edge, start, c.probe); err != nil {
		return err
	}
	var err error
	bearsOutEarlierSearch := stride > 0 && edge.held >= start
	switch {
	case c.dial.whole && edge.broken > 0 && !bearsOutEarlierSearch:
		edge, err = c.retry(edge)
	case edge.held > 0 && c.probesMislead(c.dial.at(edge.held)):
		value := edge.held
		edge = c.bracket(searchPrecision)
		err = c.closeIn(&edge, value, c.longProbe)
	}
	if err != nil || edge.held == 0 {
		return err
	}
	return c.confirm(edge.held)
}

// retry offers the lowest load that broke in a long point, since the short one may have been unlucky.
// If it holds now, long points climb on from there.
func (c *climb) retry(edge bracket) (bracket, error) {
	state, err := c.longProbe(c.dial.at(edge.broken))
	if err != nil || state != slo.Holds {
		return edge, err
	}
	higher := c.bracket(searchPrecision)
	higher.record(edge.broken, true)
	value, more := higher.next()
	if more {
		err = c.closeIn(&higher, value, c.longProbe)
	}
	return higher, err
}

// probesMislead reports whether long points must find the edge again: a short one
// may be lucky, or end before a large batch has filled up.
func (c *climb) probesMislead(p Point) bool {
	return p.Rate > 0 && (c.dial.byChance || c.dial.seconds(p) < confirmReplies*c.replySeconds()/2)
}

// closeIn narrows a bracket, beginning with a value.
func (c *climb) closeIn(b *bracket, value float64, try func(Point) (slo.State, error)) error {
	for more := true; more; value, more = b.next() {
		state, err := try(c.dial.at(value))
		if err != nil {
			return err
		}
		b.record(value, state == slo.Holds)
	}
	return nil
}

// probe offers a short point. Until a load has held, the length of a reply is unknown, so a point
// that its replies outlast is made longer. If they grow with it, the server is overloaded.
func (c *climb) probe(p Point) (slo.State, error) {
	if p.Rate == 0 {
		return c.try(p, schema.StepProbe)
	}
	if c.held != nil {
		return c.try(c.lasting(p, probeReplies*c.replySeconds()), schema.StepProbe)
	}
	for reply := math.Inf(1); ; p = c.dial.longer(p, probeReplies) {
		state, err := c.try(p, schema.StepProbe)
		if err != nil || state != slo.TooShort || *c.last.E2EP50 > 2*reply {
			return state, err
		}
		reply = *c.last.E2EP50
	}
}

func (c *climb) longProbe(p Point) (slo.State, error) { return c.try(c.long(p), schema.StepProbe) }

// confirm lowers the value until a long point holds.
func (c *climb) confirm(value float64) error {
	b := c.bracket(searchPrecision)
	if !c.dial.whole && value < c.dial.most {
		value = c.dial.round(value * (1 - c.margin()) / (1 + max(growthOf(c.held), 0)))
	}
	for more := true; more; value, more = b.next() {
		state, err := c.try(c.long(c.dial.at(value)), schema.StepConfirm)
		if err != nil || state == slo.Holds {
			return err
		}
		b.record(value, false)
	}
	return nil
}

func (c *climb) bracket(stride float64) bracket {
	return bracket{whole: c.dial.whole, least: c.dial.least, most: c.dial.most, stride: stride}
}

func (c *climb) try(p Point, step string) (slo.State, error) {
	row, err := c.measure(p, step)
	if err != nil {
		return slo.NotRun, err
	}
	c.last = &row
	state := slo.Judge(&row, c.rules).State
	if state == slo.Holds {
		c.held = &row
	}
	return state, nil
}

// margin is how far below the edge a rate is confirmed, since the edge is known only so well.
func (c *climb) margin() float64 {
	if !c.dial.byChance {
		return leastMargin
	}
	return min(max(marginErrors/math.Sqrt(float64(*c.held.Completed)), leastMargin), mostMargin)
}

func growthOf(row *schema.Result) float64 {
	if row.QueueGrowth == nil {
		return 0
	}
	return *row.QueueGrowth
}

// long makes a point long enough to be believed.
func (c *climb) long(p Point) Point {
	if p.Rate == 0 {
		return c.dial.longer(p, closedConfirmTimes)
	}
	seconds := confirmReplies * c.replySeconds()
	if c.dial.byChance && c.dial.defaultLength {
		seconds = max(seconds, confirmRequests/c.dial.perArrival/p.Rate)
	}
	seconds = max(min(seconds, longestSeconds), 2*probeReplies*c.replySeconds())
	return c.lasting(p, max(seconds, openConfirmTimes*c.dial.seconds(p)))
}

// lasting makes the arrivals of a point with a rate last at least so long.
func (c *climb) lasting(p Point, seconds float64) Point {
	return c.dial.longer(p, seconds/c.dial.seconds(p))
}

// replySeconds is how long the latest load that held took over a usual request.
func (c *climb) replySeconds() float64 {
	if c.held.E2EP50 == nil {
		return 0
	}
	return *c.held.E2EP50 / 1000
}

func holds(row *schema.Result, rules []schema.Rule) bool {
	return slo.Judge(row, rules).State == slo.Holds
}
