package render

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"perfdb/internal/output/view"
)

// A Counter shows how many of some runs have been dealt with: as a bar on a
// terminal, and otherwise as a line now and then. Quick work shows nothing. It
// must be closed, and its calls must not overlap.
type Counter struct {
	log      *Output
	terminal bool
	next     time.Time

	text    atomic.Value // the bar reads it from its own goroutine
	drawing *mpb.Progress
	bar     *mpb.Bar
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
	if c.text.Store(text); c.bar == nil {
		c.drawing = mpb.New(mpb.WithOutput(c.log.out), mpb.WithAutoRefresh())
		c.bar = c.drawing.AddBar(barSteps, mpb.BarWidth(20),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return c.text.Load().(string) })))
	}
	c.bar.SetCurrent(int64(done * (barSteps - 1) / max(total, 1))) // a full bar would end itself
}

// Close removes the bar.
func (c *Counter) Close() {
	if c.bar != nil {
		c.bar.Abort(true)
		c.drawing.Wait()
		c.bar = nil
	}
}
