package runner

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"perfdb/internal/slo"
	"perfdb/runner/internal/trace"
	"perfdb/schema"
)

// An excerpt is the part of a trace that a point replays, at whatever speed.
type excerpt struct {
	trace.Summary
	source *trace.Trace
	replay *trace.Replay
	hash   string // of the excerpt before any row is skipped for its length
}

type traceFile struct {
	path    string
	options trace.Options
}

type excerptKey struct {
	file traceFile
	cut  trace.Cut
}

func (p Point) excerptKey() excerptKey {
	options := trace.Options{
		TimeUnit: p.TimeUnit, BlockTokens: p.BlockTokens, Decimal: p.Decimal, DateOrder: p.DateOrder,
	}
	cut := trace.Cut{
		MaxGap: p.MaxGap, Requests: p.Requests, Duration: p.Duration, Conversations: p.Conversations,
		InTurn: p.Concurrency > 0,
	}
	return excerptKey{traceFile{p.Trace, options}, cut}
}

// excerpts are those of a plan.
type excerpts map[excerptKey]*excerpt

// of is nil for a point that replays no trace.
func (all excerpts) of(p Point) *excerpt { return all[p.excerptKey()] }

func readTraces(plan Plan, n *notes) (excerpts, error) {
	all := excerpts{}
	files := map[traceFile]*trace.Trace{}
	for _, point := range plan.points() {
		key := point.excerptKey()
		if point.Trace == "" || all[key] != nil {
			continue
		}
		if files[key.file] == nil {
			read, err := trace.Read(key.file.path, key.file.options)
			if err != nil {
				return nil, err
			}
			files[key.file] = read
		}
		e := &excerpt{source: files[key.file]}
		if !e.cut(key.cut, 0) {
			return nil, e.emptyError(point)
		}
		e.hash = e.replay.Hash()
		e.note(point.Trace, n)
		if point.SessionHeader != "" && e.Conversations == 0 {
			n.add("%s has no conversations, so --session-header is never sent", point.Trace)
		}
		all[key] = e
	}
	return all, nil
}

// cut reports whether any request is left.
func (e *excerpt) cut(cut trace.Cut, contextLimit int) bool {
	e.replay = e.source.Replay(cut, contextLimit)
	if len(e.replay.Requests) == 0 {
		return false
	}
	e.Summary = e.replay.Summary()
	return true
}

func (e *excerpt) emptyError(p Point) error {
	switch {
	case e.replay.Empty > 0:
		return fmt.Errorf("%s: no row to replay has both a prompt and a reply", p.Trace)
	case p.Conversations > 0 && !e.source.HasAgents():
		return fmt.Errorf("%s has no conversations; take its beginning with --requests or --duration", p.Trace)
	}
	return fmt.Errorf("%s has no request in its first %s; raise --duration", p.Trace, p.Duration)
}

func (e *excerpt) tellsSharing() bool { return e.source.BlockTokens > 0 || e.Cached > 0 }

// lostHits is a warning, unless the prompts share about as much as the log says was cached.
func (e *excerpt) lostHits() string {
	logged := float64(e.replay.LoggedHits()) / float64(e.Input.Total)
	shared := float64(e.Cached) / float64(e.Input.Total)
	if logged-shared <= tolerableMisses {
		return ""
	}
	return fmt.Sprintf("the log had %.0f%% of its prompt tokens cached, but shows what is shared for only %.0f%%, "+
		"so the replay is colder than the traffic was; add session_id or hash_ids", logged*100, shared*100)
}

// Where a typical instant has this many requests, the log's clock was coarser than its traffic.
const crowdedInstant = 2

func (e *excerpt) note(path string, n *notes) {
	for _, doubt := range e.source.Doubts {
		n.add("%s: %s", path, doubt)
	}
	if !e.tellsSharing() {
		n.add("%s: its prompts share nothing, so the replay says nothing of the prefix cache; "+
			"for that it needs hash_ids, or a session_id with prompts that grow", path)
	}
	if !e.source.HasAgents() && e.Instants == 1 && e.Requests > 1 {
		n.add("%s: all %d requests have the same time, so they leave at once", path, e.Requests)
	}
	if e.replay.Empty > 0 {
		n.add("%s: rows with no prompt or no reply, as failed requests have, are skipped: %d", path, e.replay.Empty)
	}
	if !e.source.HasAgents() && e.Instants > 1 && e.Requests >= crowdedInstant*e.Instants {
		step := e.Span / time.Duration(e.Instants-1)
		n.add("%s: its times come in steps of about %s, so up to %d requests leave at once, which lengthens their TTFT",
			path, step.Round(max(step.Truncate(time.Second)/10, time.Millisecond)), e.Together)
	}
}

// fit leaves out the rows that are past the target's context limit.
func (all excerpts) fit(t *target) error {
	for key, e := range all {
		if t.contextLimit == 0 || e.Input.Max+e.Output.Max <= t.contextLimit {
			continue
		}
		if !e.cut(key.cut, t.contextLimit) {
			return fmt.Errorf("%s: every row is past the context limit of %s, which is %d; "+
				"raise the server's --max-model-len", key.file.path, t.model, t.contextLimit)
		}
	}
	return nil
}

// inTurn reports whether the point's load is a number of conversations in progress, and no rate.
func (e *excerpt) inTurn(p Point) bool { return e.source.HasAgents() && p.Concurrency > 0 }

// describe adds what only the file can tell to the workload of a point.
func (e *excerpt) describe(p Point, w *schema.Workload) {
	w.InputTokens = new(e.Input.Mean)
	w.OutputTokens = new(e.Output.Mean)
	w.Options[slo.TraceHashOption] = e.hash
	if e.source.HasAgents() {
		w.Options["arrival"] = slo.AfterReplies
	}
	if e.replay.TooLong > 0 {
		w.Options[slo.SkippedOption] = strconv.Itoa(e.replay.TooLong)
	}
	if e.Rate() > 0 && !e.inTurn(p) { // the rate then tells speeds apart, so that they make one sweep over load
		w.Options[schema.OptionTraceRate] = strconv.FormatFloat(e.Rate(), 'g', 6, 64)
		w.Rate = new(sixDigits(e.Rate() * p.Speed))
		delete(w.Options, speedOption)
	}
	w.Identify()
}

func sixDigits(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 6, 64), 64) // it reads what it wrote
	return rounded
}

// atSpeed turns a time of the trace into one of the replay.
func (p Point) atSpeed(length time.Duration) time.Duration {
	const longest = float64(1 << 62)
	return time.Duration(min(float64(length)/cmp.Or(p.Speed, 1), longest))
}

// A TraceSummary describes what a point replays, at the trace's own pace.
type TraceSummary struct {
	Format                  string
	Requests, Conversations int
	Input, Output           TraceLengths

	Span       time.Duration // from the first request to the last
	LongestGap time.Duration // between two arrivals
	Rate       float64       // the mean of requests a second; 0 if all have one time
	PeakRate   int           // the most within a second

	BlockTokens  int // 0 if the trace has no block ids
	CachedTokens int // of the prompts, in a cache without a limit

	// Agents wait for replies, so their times are those of the recorded server.
	HasAgents bool
	// Their pauses: all of them, and the most in one conversation.
	Pauses, LongestPauses time.Duration
}

// TraceLengths describes the tokens of a trace's prompts or replies.
type TraceLengths struct{ Total, Mean, Median, P99, Max int }

func (e *excerpt) summary() *TraceSummary {
	return &TraceSummary{
		Format: e.source.Format, Requests: e.Requests, Conversations: e.Conversations,
		Input: TraceLengths(e.Input), Output: TraceLengths(e.Output),
		Span: e.Span, LongestGap: e.LongestGap, Rate: e.Rate(), PeakRate: e.PeakRate,
		BlockTokens: e.source.BlockTokens, CachedTokens: e.Cached,
		HasAgents: e.source.HasAgents(), Pauses: e.Pauses, LongestPauses: e.LongestPauses,
	}
}
