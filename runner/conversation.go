package runner

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"

	"golang.org/x/net/http/httpguts"

	"perfdb/internal/plan/length"
	"perfdb/schema"
)

// conversation sends turns that each hold the earlier ones, with the server's replies.
type conversation struct{ serve }

func (conversation) claims(p Point) bool { return p.HasTurns() }
func (conversation) needsText() bool     { return true }

// HasTurns reports whether the point plays conversations, made up or from a dataset file.
func (p Point) HasTurns() bool { return p.AllTurns || p.Turns != (Length{}) }

func (p Point) playsWhole() bool { return p.Requests == 0 && p.Duration == 0 }

func (p Point) turns() length.Length     { return length.Length(p.Turns) }
func (p Point) context() length.Length   { return length.Length(p.ContextTokens) }
func (p Point) thinkTime() length.Length { return length.Length(p.ThinkTime) }

const (
	mostTurns = 10_000
	// What a default length of a point assumes of a reply, in seconds.
	usualReply = 2
)

// withDefaults gives a point the time of about one conversation. A file's are played whole.
func (conversation) withDefaults(p Point) Point {
	if p.Requests > 0 || p.Duration > 0 || p.Conversations > 0 {
		return p
	}
	if p.AllTurns {
		p.Conversations = serve{}.withDefaults(p).Requests
		return p
	}
	turns := float64(p.turns().Nominal())
	requests := float64(p.Concurrency) * max(turns, fewestWaves)
	if p.Rate > 0 {
		lifetime := turns * (float64(p.thinkTime().Nominal())/1000 + usualReply)
		requests = p.Rate * turns * max(lifetime, arrivalSeconds)
	}
	p.Requests = int(min(max(math.Ceil(requests), fewestRequests), math.MaxInt32))
	return p
}

func (conversation) dial(p Point) *dial {
	count := requestsOf
	if filled := p.WithDefaults(); filled.Requests == 0 && filled.Conversations > 0 {
		count = func(p *Point) *int { return &p.Conversations }
	}
	if p.Rate > 0 {
		d := rateDial(p, count)
		d.byChance = true
		if filled := p.WithDefaults(); filled.Requests > 0 && !p.AllTurns {
			d.perArrival = float64(p.turns().Nominal())
		}
		return d
	}
	return concurrencyDial(p, count)
}

func (conversation) validate(p Point) error {
	switch {
	case p.Phase != schema.PhaseServe:
		return fmt.Errorf("the %s phase has no conversations; leave out --turns or --phase", p.Phase)
	case p.Concurrency == 0 && p.Rate == 0:
		return errNoConcurrency
	case p.AllTurns && (!p.readsFile() || p.Turns != Length{}):
		return errors.New("--turns all plays the conversations of a --dataset file; " +
			"for made-up ones give a number, as --turns 8 or --turns 4..12")
	case !p.AllTurns && (p.turns().Validate() != nil || p.turns().Promised() > mostTurns):
		return errors.New("--turns must be from 1 to 10,000, with a mean inside its range")
	case p.ThinkTime != Length{} && p.thinkTime().Validate() != nil:
		return errors.New("--think-time must be from 1 ms to 4 hours, with a mean inside its range")
	case p.Conversations < 0:
		return errors.New("--conversations must be 1 or more")
	case p.PrefixTokens < 0 || p.PrefixGroups < 0:
		return errors.New("a shared prefix needs a length and a number of groups of 1 or more")
	case p.readsFile() && p.ContextTokens != Length{}:
		return fmt.Errorf("--dataset %s is a file, whose turns are sent as they are; leave out --context-tokens",
			p.Dataset)
	}
	if p.ContextTokens != (Length{}) {
		if err := p.context().Validate(); err != nil {
			return fmt.Errorf("--context-tokens: %w", err)
		}
	}
	lone := Point{Dataset: p.Dataset, Input: p.Input, Output: p.Output}
	if p.readsFile() {
		lone.PrefixTokens = p.PrefixTokens // which a file refuses
	} else if err := (length.Length{Tokens: max(p.PrefixTokens, 1)}).Validate(); err != nil {
		return fmt.Errorf("--prefix-tokens: %w", err)
	}
	return lone.validatePrompts()
}

// validateNoTurns refuses the flags of conversations on a point that has none.
func (p Point) validateNoTurns() error {
	flag := ""
	switch {
	case p.Conversations != 0:
		flag = "--conversations"
	case p.ThinkTime != Length{}:
		flag = "--think-time"
	case p.ContextTokens != Length{}:
		flag = "--context-tokens"
	case p.SessionHeader != "":
		flag = "--session-header"
	default:
		return nil
	}
	return fmt.Errorf("%s is for conversations; add --turns, as --turns 8, or --turns all for those of a file", flag)
}

var ownHeaders = []string{
	"Host", "Authorization", "User-Agent", "Connection",
	"Content-Length", "Content-Type", "Accept-Encoding", "Transfer-Encoding",
}

func (p Plan) validateSessionHeader(name string) error {
	if name == "" {
		return nil
	}
	if !httpguts.ValidHeaderFieldName(name) {
		return errors.New("--session-header takes only a header's name, as X-Session-ID; perfdb gives it its value")
	}
	taken := slices.Clone(ownHeaders)
	for other := range p.Headers {
		taken = append(taken, http.CanonicalHeaderKey(other))
	}
	if slices.Contains(taken, http.CanonicalHeaderKey(name)) {
		return fmt.Errorf("--session-header %s names a header that requests have already; "+
			"choose another, as X-Session-ID", name)
	}
	return nil
}

func (k conversation) identify(p Point, options map[string]string) {
	k.serve.identify(p, options)
	for name, l := range map[string]length.Length{
		schema.OptionTurns: p.turns(), "context_tokens": p.context(), "think_time_ms": p.thinkTime(),
	} {
		if l.Nominal() > 0 {
			options[name] = strconv.Itoa(l.Nominal())
		}
		if l.Varies() {
			options[name+"_distribution"] = l.Describe()
		}
	}
	if p.AllTurns {
		options[schema.OptionTurns] = "all"
	}
	if p.playsWhole() { // with its ramp and drain, it is another load than a slice of steady traffic
		options["whole_conversations"] = "true"
	}
}

// fit goes by the mean lengths. The generator trims a first turn whose draws are too long together.
func (conversation) fit(p Point, t *target, n *notes) error {
	if t.contextLimit == 0 || p.readsFile() {
		return nil
	}
	opening := p.PrefixTokens + p.context().Nominal() + p.input().Nominal()
	if output := p.output().Nominal(); opening+output > t.contextLimit {
		return fmt.Errorf("a first turn of %d input + %d output tokens is past the context limit of %s, which is %d; "+
			"lower --prefix-tokens, --context-tokens, --input-tokens or --output-tokens, "+
			"or raise the server's --max-model-len", opening, output, t.model, t.contextLimit)
	}
	if whole := p.wholeConversation(); whole > t.contextLimit {
		n.add("a conversation of %d turns takes about %d tokens, so the context limit of %d will end most of them early",
			p.turns().Nominal(), whole, t.contextLimit)
	}
	if p.PrefixTokens+p.context().Longest()+p.input().Longest()+p.output().Longest() > t.contextLimit {
		n.add("drawn lengths are cut to the context limit of %d tokens", t.contextLimit)
	}
	return nil
}

// wholeConversation is the tokens of a made-up conversation of the mean lengths.
func (p Point) wholeConversation() int {
	turn := p.input().Nominal() + p.output().Nominal()
	return p.PrefixTokens + p.context().Nominal() + cmp.Or(p.turns().Nominal(), 1)*turn
}

func (conversation) newDriver(m *measurement) driver {
	m.tally.Backlog.TurnsWait = true
	return &conversationDriver{serveDriver: serveDriver{m}, prefixes: map[prefixKey]bool{}}
}
