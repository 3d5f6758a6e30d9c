package render

import (
	"fmt"
	"strings"
	"time"

	"perfdb/internal/output/view"
)

// TimeLeft is an estimate from what has been measured. Its zero value says that there is none.
type TimeLeft struct {
	Time   time.Duration
	AtMost bool // the work may well end sooner
}

func (t TimeLeft) String() string {
	switch {
	case t.Time <= 0:
		return ""
	case t.AtMost:
		return "up to " + roughly(t.Time) + " left"
	}
	return "about " + roughly(t.Time) + " left"
}

func roughly(d time.Duration) string {
	switch {
	case d < 90*time.Second:
		return fmt.Sprintf("%.0f s", max(d.Seconds(), 1))
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.1f h", d.Hours())
}

// clock is a Span that does not flicker with tenths of a second.
func clock(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%d s", d/time.Second)
	}
	return view.Span(d)
}

// A Launch is a server that is being started, and its place in the whole work.
type Launch struct {
	Name     string
	Number   int      // from 1
	Of       int      // the launches in all
	AtMost   bool     // Of is a budget, which need not be spent
	Left     TimeLeft // for this launch and the later ones
	LastLine func() string
}

func (l Launch) place() string {
	switch {
	case l.AtMost:
		return fmt.Sprintf("launch %d of at most %d", l.Number, l.Of)
	case l.Of > 1:
		return fmt.Sprintf("launch %d of %d", l.Number, l.Of)
	}
	return ""
}

// An outlook is how far the whole work has come.
type outlook struct {
	began    time.Time
	launch   Launch // zero where the server was running already
	launched time.Time
}

// text takes what is left of the present server's points, which is all there is to say
// in the last launch, and before any launch has been timed.
func (o outlook) text(now time.Time, points TimeLeft) string {
	whole := o.launch.Left
	whole.Time -= now.Sub(o.launched)
	left := whole.String()
	isLast := o.launch.Number >= o.launch.Of
	if points.Time > 0 && isLast {
		left = points.String()
	} else if points.Time > 0 && left == "" {
		left = points.String() + " in this launch"
	}
	return view.JoinKnown(", ", o.launch.place(), clock(now.Sub(o.began))+" elapsed", left)
}

// waiting describes a server that is not up yet. before is how long the last one took, or 0.
func (o outlook) waiting(now time.Time, before time.Duration) string {
	text := "waiting for the server: " + clock(now.Sub(o.launched))
	if before > 0 {
		text += " (last time " + clock(before) + ")"
	}
	return view.JoinKnown(" | ", text, strings.TrimSpace(o.launch.LastLine()))
}
