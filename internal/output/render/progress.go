package render

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"perfdb/internal/output/view"
	"perfdb/schema"
)

// Progress is how far the point under way has come.
type Progress struct {
	Label      string
	Step       int     // from 1
	Steps      int     // 0 if unknown
	WarmUp     bool    // nothing is measured yet
	Fraction   float64 // of the point, 0 to 1
	Completed  int
	Failed     int
	OutputTokS float64
	TTFT       float64  // in milliseconds; 0 before the first token
	Left       TimeLeft // for this server's points
}

// Without a terminal, a line says how the work stands: at first this often, and
// then after a tenth of the time so far, up to the second.
const (
	shortestSilence = 30 * time.Second
	longestSilence  = 5 * time.Minute
)

// A Meter shows long work as it goes. Each launch and each finished point gets a line. What is
// under way is kept live on a terminal, and elsewhere is a line now and then. It must be closed.
type Meter struct {
	log      *Output
	terminal bool

	mutex     sync.Mutex // the heartbeat has a goroutine of its own
	said      map[string]bool
	outlook   outlook
	lastStart time.Duration
	step      string   // of the point under way, as "[2/4] "
	activity  liveLine // nil while nothing is under way
	left      TimeLeft
	live      live
	heartbeat *time.Timer
}

// NewMeter returns a Meter that writes to log, which is standard error.
func NewMeter(log *Output, terminal bool) *Meter {
	return &Meter{log: log, terminal: terminal, said: map[string]bool{}, outlook: outlook{began: time.Now()}}
}

// Note writes a remark, which ends what was under way.
func (m *Meter) Note(text string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.note(text)
}

func (m *Meter) note(text string) {
	m.activity = nil
	m.live.remove()
	m.log.Notef("%s", text)
}

// Warn writes a doubt, once however many launches raise it.
func (m *Meter) Warn(text string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !m.said[text] {
		m.said[text] = true
		m.live.remove()
		m.log.Warnings(text)
	}
}

// HasWarned reports whether Warn has written a text.
func (m *Meter) HasWarned(text string) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.said[text]
}

// Starting announces a launch, and shows the wait for its server.
func (m *Meter) Starting(launch Launch) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	text := view.JoinKnown(" of ", "starting the server", launch.Name)
	if place := view.JoinKnown(", ", launch.place(), launch.Left.String()); place != "" {
		text += " (" + place + ")"
	}
	m.note(text)
	m.outlook.launch = launch
	m.outlook.launched = time.Now()
	m.left = TimeLeft{}
	outlook, before := m.outlook, m.lastStart
	m.show(func(int) string { return outlook.waiting(time.Now(), before) })
}

// Started ends the wait for a server that has come up.
func (m *Meter) Started() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.lastStart = time.Since(m.outlook.launched)
	m.note("the server is up after " + view.Span(m.lastStart))
}

// Progress moves the bar.
func (m *Meter) Progress(state Progress) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.step = stepOf(state)
	m.left = state.Left
	label := m.step + state.Label
	m.show(func(width int) string { return withBar(label, state.Fraction, liveFigures(&state), width) })
}

func (m *Meter) show(activity liveLine) {
	m.activity = activity
	if m.terminal {
		outlook, left := m.outlook, m.left
		m.live.show(m.log, activity, func(int) string { return outlook.text(time.Now(), left) })
	} else if m.heartbeat == nil {
		m.heartbeat = time.AfterFunc(shortestSilence, m.beat)
	}
}

func (m *Meter) beat() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.heartbeat == nil { // closed this very moment
		return
	}
	text := m.outlook.text(time.Now(), m.left)
	if m.activity != nil {
		text += "; " + m.activity(0)
	}
	m.log.Notef("%s", text)
	m.heartbeat.Reset(min(max(shortestSilence, time.Since(m.outlook.began)/10), longestSilence))
}

// Close removes what is live, so that others may write. The Meter may be used again.
func (m *Meter) Close() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.live.remove()
	if m.heartbeat != nil {
		m.heartbeat.Stop()
		m.heartbeat = nil
	}
}

func stepOf(state Progress) string {
	switch state.Steps {
	case 1:
		return ""
	case 0:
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
	return strings.Join(figures, "  ")
}

// Confirming follows the label of the longer point with which a search tests its answer.
const Confirming = ", confirming"

// Point replaces the bar with the point's main figures.
func (m *Meter) Point(row schema.Result) {
	label := row.Label()
	if row.SearchStep == schema.StepConfirm {
		label += Confirming
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.note(m.step + label + ": " + pointFigures(row))
	m.step = ""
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
