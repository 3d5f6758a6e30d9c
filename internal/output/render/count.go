package render

import (
	"fmt"
	"time"

	"perfdb/internal/output/view"
)

// A Counter shows how many of some runs have been dealt with: as a bar on a
// terminal, and otherwise as a line now and then. Quick work shows nothing. It
// must be closed, and its calls must not overlap.
type Counter struct {
	log      *Output
	terminal bool
	next     time.Time

	live live
}

// NewCounter returns a Counter that writes to log, which is standard error.
func NewCounter(log *Output, terminal bool) *Counter {
	counter := &Counter{log: log, terminal: terminal}
	counter.wait()
	return counter
}

func (c *Counter) wait() {
	if c.terminal {
		c.next = time.Now().Add(200 * time.Millisecond)
	} else {
		c.next = time.Now().Add(5 * time.Second)
	}
}

// Set says how far the work is. The remark follows the counts.
func (c *Counter) Set(done, total int, remark string) {
	if time.Now().Before(c.next) {
		return
	}
	c.wait()
	text := fmt.Sprintf("%s of %s%s", view.OptionalInt(&done), view.Count(total, "run"), remark)
	if !c.terminal {
		c.log.Notef("%s", text)
		return
	}
	fraction := float64(done) / float64(max(total, 1))
	c.live.show(c.log, func(width int) string { return withBar("", fraction, text, width) })
}

// Close removes the bar.
func (c *Counter) Close() { c.live.remove() }
