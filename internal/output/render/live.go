package render

import (
	"io"
	"strings"
	"sync/atomic"

	"github.com/mattn/go-runewidth"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// A liveLine words a line for the terminal's width. It is called from another goroutine.
type liveLine func(width int) string

// A live is lines at the foot of a terminal, which are redrawn until they are removed.
type live struct {
	drawing *mpb.Progress
	bars    []*mpb.Bar
	lines   atomic.Pointer[[]liveLine]
}

// show replaces the lines. Their number stays as it was until they are removed.
func (l *live) show(log *Output, lines ...liveLine) {
	l.lines.Store(&lines)
	if l.drawing != nil {
		return
	}
	l.drawing = mpb.New(mpb.WithOutput(log.out), mpb.WithAutoRefresh())
	for i := range lines {
		fill := func(to io.Writer, stats decor.Statistics) error {
			width := stats.AvailableWidth - 1 // in the last column, some terminals wrap
			text := log.clean((*l.lines.Load())[i](width))
			_, err := io.WriteString(to, cutEnd(text, width))
			return err
		}
		if bar, err := l.drawing.Add(0, mpb.BarFillerFunc(fill), mpb.BarFillerTrim()); err == nil {
			l.bars = append(l.bars, bar) // a terminal that has gone stops no work
		}
	}
}

func (l *live) remove() {
	if l.drawing == nil {
		return
	}
	for _, bar := range l.bars {
		bar.Abort(true)
	}
	l.drawing.Wait()
	l.drawing, l.bars = nil, nil
}

// withBar puts a bar between two texts, if there is room for one.
func withBar(before string, fraction float64, after string, width int) string {
	const shortest, longest = 6, 20
	room := min(longest, width-runewidth.StringWidth(before+" [] "+after))
	if room < shortest {
		return strings.TrimSpace(before + "  " + after)
	}
	done := min(room, max(0, int(fraction*float64(room))))
	return strings.TrimSpace(before + " [" + strings.Repeat("=", done) + strings.Repeat("-", room-done) + "] " + after)
}
