package runner

import (
	"cmp"
	"time"

	"perfdb/internal/plan/length"
	"perfdb/schema"
)

// Limits of a plan.
const (
	MaxConcurrency = 100_000
	MaxPoints      = 10_000
)

// A Plan is everything that one run sends. Zero values mean the defaults that
// their comments give.
type Plan struct {
	URLs         []string // requests go to each in turn
	Model        string   // default: the one served
	API          string   // schema.APICompletions (default) or schema.APIChat
	APIKey       string
	Headers      map[string]string
	ExtraBody    map[string]any // merged over each request's body
	MetricsURL   string         // default: /metrics of each URL
	StallTimeout time.Duration  // how long the whole server may be silent; default 10 minutes

	Points []Point
	Repeat int    // passes over all the points; default 1
	Seed   uint64 // fixes lengths and arrivals, never the prompts' first tokens

	SLO     []schema.Rule // gives goodput
	FindMax bool          // search each point's load for the most that holds SLO

	Fidelity bool // the caller is to call Runner.Probe once for each launch; Run never does

	KVTokens       int  // the server's KV capacity; default: from /metrics
	IgnoreCapacity bool // run decode cells that exceed it
}

const defaultStallMinutes = 10

func (p Plan) withDefaults() Plan {
	p.API = cmp.Or(p.API, schema.APICompletions)
	p.StallTimeout = cmp.Or(p.StallTimeout, defaultStallMinutes*time.Minute)
	p.Repeat = cmp.Or(p.Repeat, 1)
	return p
}

// A Point is one workload and how long to offer it.
type Point struct {
	Phase  string // schema.PhaseServe (default), PhasePrefill or PhaseDecode
	Input  Length
	Output Length

	Concurrency int     // streams of a closed loop; with Rate, a cap, where 0 is none
	Rate        float64 // requests a second of an open loop; 0 for a closed loop
	Arrival     string  // ArrivalPoisson (default), ArrivalConstant or ArrivalGamma
	Burstiness  float64 // the shape of gamma arrivals: 1 is Poisson, less is burstier

	Requests int           // default: see WithDefaults
	Duration time.Duration // stop sending after this; in the decode phase, the window
	Warmup   *int          // unmeasured requests of this shape; nil sends a few short ones

	Dataset         string // DatasetRandom (default), DatasetText, or a JSONL or ShareGPT file
	PrefixTokens    int    // how much of each prompt is shared within its group
	PrefixGroups    int    // default 1
	DistinctPrompts bool   // in the decode phase, give each stream its own prompt
	SharePrefixes   bool   // a dataset file's prompts keep the beginnings that they share

	// With Turns or AllTurns the point plays conversations. Input is then what a turn
	// adds, PrefixTokens a system prompt before the first, Concurrency the
	// conversations in progress and Rate the new ones a second.
	Turns         Length // of a conversation; of a file's, the most
	AllTurns      bool   // play each of a file's conversations to its end
	Conversations int    // how many begin; without Requests or Duration, each is measured whole
	ThinkTime     Length // in milliseconds, from a reply's end to the next turn
	ContextTokens Length // what only the first turn adds, such as a document
	SessionHeader string // names a header that carries each conversation's id

	// Trace is a log to replay, or a folder of Weka files. Requests and Duration
	// take its beginning. With agents, Concurrency is the conversations in progress.
	Trace  string
	Speed  float64       // multiplies the trace's pace; default 1
	MaxGap time.Duration // cuts its longer gaps and pauses, before Speed applies
	// These settle what a trace's file leaves open.
	TimeUnit    time.Duration
	BlockTokens int    // what a block id stands for
	Decimal     string // "point" or "comma"
	DateOrder   string // "dmy" or "mdy"
}

// WithDefaults returns the point as it is measured. A prefill point always has
// one stream and one output token. Requests is the number that will be sent, or
// 0 where only Duration ends the point.
func (p Point) WithDefaults() Point {
	p.Phase = cmp.Or(p.Phase, schema.PhaseServe)
	p.Dataset = cmp.Or(p.Dataset, DatasetRandom)
	p.Arrival = cmp.Or(p.Arrival, ArrivalPoisson)
	p.Burstiness = cmp.Or(p.Burstiness, 1)
	p.PrefixGroups = cmp.Or(p.PrefixGroups, 1)
	return kindOf(p).withDefaults(p)
}

func (p Point) input() length.Length  { return length.Length(p.Input) }
func (p Point) output() length.Length { return length.Length(p.Output) }

func (p Point) readsFile() bool {
	return p.Dataset != "" && p.Dataset != DatasetRandom && p.Dataset != DatasetText
}

// Values of Point.Arrival.
const (
	ArrivalPoisson  = "poisson"
	ArrivalConstant = "constant"
	ArrivalGamma    = "gamma"
)

// The built-in values of Point.Dataset.
const (
	DatasetRandom = "random"
	DatasetText   = "text"
)

// A Length is a number of tokens, fixed or drawn for each request. The zero
// Length leaves it to a dataset file.
type Length struct {
	Tokens int    // the fixed length, or the mean
	Shape  string // "" for fixed, or ShapeUniform, ShapeNormal or ShapeLognormal
	StdDev float64
	Min    int // draws are clamped to Min and Max; a Max of 0 is no bound
	Max    int
}

// Values of Length.Shape.
const (
	ShapeUniform   = length.Uniform
	ShapeNormal    = length.Normal
	ShapeLognormal = length.Lognormal
)
