package render

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"perfdb/internal/output/view"
	"perfdb/schema"
)

// A bar is drawn from its first draw until it is closed.
type bar struct {
	drawing *mpb.Progress
	shown   *mpb.Bar
}

func (b *bar) draw(log *Output, fraction float64, decorators ...mpb.BarOption) {
	const steps = 1000
	if b.shown == nil {
		b.drawing = mpb.New(mpb.WithOutput(log.out), mpb.WithAutoRefresh())
		b.shown = b.drawing.AddBar(steps, append(decorators, mpb.BarWidth(20))...)
	}
	b.shown.SetCurrent(min(steps-1, int64(fraction*steps))) // a full bar would end itself
}

// Close removes the bar. It may be drawn again.
func (b *bar) Close() {
	if b.shown != nil {
		b.shown.Abort(true)
		b.drawing.Wait()
		b.shown = nil
	}
}

// Progress is how far the point under way has come.
type Progress struct {
	Label      string
	Step       int     // from 1
	Steps      int     // 0 if unknown
	WarmUp     bool    // nothing is measured yet
	Fraction   float64 // of the point, 0 to 1
	Elapsed    time.Duration
	Completed  int
	Failed     int
	OutputTokS float64
	TTFT       float64 // in milliseconds; 0 before the first token
}

// A Meter shows a run as it goes: a line for each finished point and, on a
// terminal, a bar for the one under way. It must be closed.
type Meter struct {
	log      *Output
	terminal bool
	said     map[string]bool

	state atomic.Pointer[Progress] // the bar reads it from its own goroutine
	bar
}

// NewMeter returns a Meter that writes to log, which is standard error.
func NewMeter(log *Output, terminal bool) *Meter {
	return &Meter{log: log, terminal: terminal, said: map[string]bool{}}
}

// Note writes a remark.
func (m *Meter) Note(text string) {
	m.Close()
	m.log.Notef("%s", text)
}

// Warn writes a doubt, once however many launches raise it.
func (m *Meter) Warn(text string) {
	if !m.said[text] {
		m.said[text] = true
		m.Close()
		m.log.Warnings(text)
	}
}

// Progress moves the bar.
func (m *Meter) Progress(state Progress) {
	m.state.Store(&state)
	if !m.terminal {
		return
	}
	m.draw(m.log, state.Fraction,
		mpb.PrependDecorators(decor.Any(func(decor.Statistics) string { return m.step() + m.state.Load().Label })),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return liveFigures(m.state.Load()) })))
}

func (m *Meter) step() string {
	state := m.state.Load()
	switch {
	case state == nil || state.Steps == 1:
		return ""
	case state.Steps == 0:
		return fmt.Sprintf("[%d] ", state.Step)
	}
	return fmt.Sprintf("[%d/%d] ", state.Step, state.Steps)
}

func liveFigures(state *Progress) string {
	if state.WarmUp {
		return "warming up"
	}
	figures := []string{view.Number(state.OutputTokS) + " tok/s"}
	if state.TTFT > 0 {
		figures = append(figures, "TTFT "+view.Millis(&state.TTFT))
	}
	figures = append(figures, fmt.Sprintf("%d done", state.Completed))
	if state.Failed > 0 {
		figures = append(figures, fmt.Sprintf("%d failed", state.Failed))
	}
	return strings.Join(append(figures, state.Elapsed.Round(time.Second).String()), "  ")
}

// Confirming follows the label of the longer point with which a search tests its answer.
const Confirming = ", confirming"

// Point replaces the bar with the point's main figures.
func (m *Meter) Point(row schema.Result) {
	label := row.Label()
	if row.SearchStep == schema.StepConfirm {
		label += Confirming
	}
	m.Note(m.step() + label + ": " + pointFigures(row))
	m.state.Store(nil)
}

func pointFigures(row schema.Result) string {
	if row.Status != schema.StatusOK {
		return strings.ReplaceAll(row.Status, "_", " ")
	}
	text := view.Optional(row.OutputTokS) + " tok/s"
	if row.Phase == schema.PhasePrefill {
		text = view.Optional(row.InputTokS) + " prompt tok/s"
	}
	held := view.AgainstSLO(&row)
	if row.Rate != nil && row.RequestPerS != nil && row.AvgActive != nil && row.SearchStep == "" {
		text += fmt.Sprintf(", %s req/s with %s in flight", view.Optional(row.RequestPerS), view.Optional(row.AvgActive))
	}
	if row.TTFTP50 != nil && held == "" {
		text += ", TTFT p50 " + view.Millis(row.TTFTP50)
	}
	if row.Failed != nil && *row.Failed > 0 {
		text += fmt.Sprintf(", %d failed", *row.Failed)
	}
	if held != "" {
		text += ", " + held
	}
	if row.DurationS != nil {
		text += " (" + view.Span(time.Duration(*row.DurationS*float64(time.Second))) + ")"
	}
	return text
}
