package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"perfdb/runner/internal/prompt"
	"perfdb/runner/internal/wire"
	"perfdb/schema"
)

const (
	probeInput  = 16
	probeOutput = 4
	probeTries  = 3 // a passing fault must not be taken for a refused field
)

// A prober learns a server's dialect by trying it.
type prober struct {
	*Runner
	lexicon *prompt.Lexicon
	guessed bool // the server's tokenizer was of no use
}

func (r *Runner) learnDialect(ctx context.Context) error {
	tokenizing, cancel := context.WithTimeout(ctx, r.plan.StallTimeout)
	defer cancel()
	lexicon, err := prompt.LearnLexicon(func(text string) ([]int, error) { return r.servers[0].Tokenize(tokenizing, r.model, text) })
	p := prober{Runner: r, lexicon: lexicon, guessed: err != nil}
	if p.guessed {
		p.lexicon = prompt.GuessLexicon()
	}

	r.dialect = dialect{tokenIDs: r.wantsTokenIDs(), usage: true, runningUsage: true, forceLength: ignoreEOS}
	reply := p.try(ctx, r.dialect)
	if reply.Err != nil {
		if reply, err = p.negotiate(ctx, reply); err != nil {
			return err
		}
	}
	if reply.Err == nil && reply.Finish != "length" && r.dialect.forceLength == ignoreEOS {
		p.forceLength(ctx)
	}
	r.countsAtEnd = reply.Usage.Completion > 0 && !reply.RunningUsage
	for _, source := range r.sources {
		p.stock(ctx, source, reply)
	}
	return nil
}

// negotiate starts from the portable request and adds one field at a time. It
// returns a reply in the dialect that it settles on.
func (p prober) negotiate(ctx context.Context, first wire.Reply) (wire.Reply, error) {
	if err := p.fatal(first.Err); err != nil {
		return first, err
	}
	wanted, plain := p.dialect, dialect{}
	reply := p.try(ctx, plain)
	if isRefusal(reply.Err) && p.plan.API == schema.APIChat {
		if renamed := p.try(ctx, dialect{newLimitName: true}); renamed.Err == nil {
			plain.newLimitName, reply = true, renamed
		}
	}
	if isRefusal(reply.Err) {
		return reply, fmt.Errorf("%s refused a plain request to %s (%w); check --api, --model and --extra-body", p.servers[0], routes[p.plan.API], reply.Err)
	} else if reply.Err != nil {
		// The points record a failing server better than an error here would.
		p.note("a trial request failed: %v", reply.Err)
		return first, p.fatal(reply.Err)
	}

	p.dialect = plain
	add := func(refused string, change func(*dialect)) {
		candidate := p.dialect
		if change(&candidate); candidate == p.dialect {
			return
		}
		if answer := p.try(ctx, candidate); answer.Err == nil {
			p.dialect, reply = candidate, answer
		} else {
			p.note("the server refuses %s", refused)
		}
	}
	add("stream_options, so chunks are counted in place of tokens", func(d *dialect) { d.usage = true })
	add("continuous_usage_stats, so token counts come at the end of each reply", func(d *dialect) { d.runningUsage = d.usage })
	add("token ids, so prompts are text", func(d *dialect) { d.tokenIDs = wanted.tokenIDs })
	if p.forceLength(ctx); p.dialect.forceLength == "" {
		p.note("the server refuses ignore_eos and min_tokens, so replies may end early")
	}
	return reply, nil
}

// forceLength adopts the first field under which a reply runs to its limit.
func (p prober) forceLength(ctx context.Context) {
	if _, usersOwn := p.plan.ExtraBody[ignoreEOS]; usersOwn {
		p.dialect.forceLength = ignoreEOS
		return
	}
	for _, field := range lengthFields {
		candidate := p.dialect
		candidate.forceLength = field
		if reply := p.try(ctx, candidate); reply.Err == nil && reply.Finish == "length" {
			if p.dialect = candidate; field != ignoreEOS {
				p.note("the server does not take ignore_eos, so %s is sent", field)
			}
			return
		}
	}
}

// fatal returns an error for a failure that no other request would avoid.
func (p prober) fatal(err error) error {
	switch {
	case errors.Is(err, errStalled):
		return fmt.Errorf("%s did not answer a request for %d tokens within %s; check its log, or raise --stall-timeout", p.servers[0], probeOutput, p.plan.StallTimeout)
	case isUnreachable(err), isDenied(err):
		return p.explain(p.servers[0], "try", err)
	}
	return nil
}

func isRefusal(err error) bool {
	code := status(err)
	return code >= 300 && code < 500 && code != http.StatusTooManyRequests && code != http.StatusRequestTimeout
}

func (p prober) try(ctx context.Context, d dialect) wire.Reply {
	return p.probe(ctx, d, p.corpus(DatasetRandom, d), probeInput)
}

func (p prober) corpus(dataset string, d dialect) *prompt.Corpus {
	switch {
	case dataset == DatasetText:
		return p.lexicon.Prose()
	case dataset == DatasetRandom && d.tokenIDs:
		return p.lexicon.RandomIDs()
	}
	return p.lexicon.RandomWords()
}

// probe asks the first server for a few tokens.
func (r *Runner) probe(ctx context.Context, d dialect, corpus *prompt.Corpus, tokens int) (reply wire.Reply) {
	corpus.Grow(tokens)
	format := r.format(d)
	for range probeTries {
		content := format.content(corpus.Prompt(prompt.Span{Marker: r.markers.Add(1), Tokens: tokens}))
		reply = r.sendProbe(ctx, r.streams[0], format.body(content, probeOutput))
		if reply.Err == nil || isDenied(reply.Err) || errors.Is(reply.Err, errStalled) {
			break
		}
	}
	return reply
}

// sendProbe waits as a load does: for as long as the server keeps sending.
func (r *Runner) sendProbe(ctx context.Context, to *wire.Client, body [][]byte) wire.Reply {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	meter, done := &wire.Meter{}, make(chan wire.Reply)
	go func() { done <- to.Do(ctx, wire.Call{Body: body, Asked: probeOutput, Meter: meter}) }()
	silence := watchSilence(meter, r.plan.StallTimeout)
	defer silence.ticker.Stop()
	for {
		select {
		case reply := <-done:
			return reply
		case <-silence.ticker.C:
			if err := silence.check(true); err != nil {
				cancel(err)
			}
		}
	}
}

// stock gives a source its corpus, and learns how many tokens the server makes
// of it. The trial is a reply to try.
func (p prober) stock(ctx context.Context, s *source, trial wire.Reply) {
	s.corpus, s.tokensPerUnit = p.corpus(s.name, p.dialect), 1
	if s.file != nil {
		s.corpus.Grow(shortInput)
		return
	}
	d := p.dialect
	d.tokenIDs = d.tokenIDs && s.name == DatasetRandom
	if trial.Err == nil && (d != p.dialect || p.guessed && s.name == DatasetText) {
		trial = p.probe(ctx, d, s.corpus, probeInput)
	}
	counted := trial.Usage.Prompt
	if counted <= 0 && !d.tokenIDs && !p.guessed {
		counted = p.countWithoutUsage(ctx, s.corpus)
	}
	if s.estimated = !d.tokenIDs && (p.guessed || counted <= 0); s.estimated {
		p.note("the server's /tokenize is missing or of no use, so prompt lengths are estimated")
		if counted > 0 {
			s.tokensPerUnit = p.slope(ctx, d, s.corpus, counted)
		}
	}
	if counted > 0 {
		s.overhead = max(counted-int(probeInput*s.tokensPerUnit+0.5), 0)
	}
	s.corpus.Grow(s.units(p.longestPrompt(s.name)) + shortInput)
}

// slope measures tokens a word from a second, longer prompt.
func (p prober) slope(ctx context.Context, d dialect, corpus *prompt.Corpus, short int) float64 {
	// An eighth of the limit fits even if every letter is a token.
	words := min(1024, cmp.Or(p.contextLimit, 4096)/8)
	long := p.probe(ctx, d, corpus, words).Usage.Prompt
	if words <= probeInput || long <= short {
		return 1
	}
	return max(float64(long-short)/float64(words-probeInput), 0.1)
}

func (p prober) countWithoutUsage(ctx context.Context, corpus *prompt.Corpus) int {
	corpus.Grow(probeInput)
	format := p.format(p.dialect)
	count, _ := p.count(ctx, format.content(corpus.Prompt(prompt.Span{Tokens: probeInput}))) // 0 is unknown
	return count
}

func (r *Runner) longestPrompt(dataset string) (longest int) {
	for _, point := range r.plan.Points {
		if point = point.WithDefaults(); point.Dataset == dataset {
			longest = max(longest, point.Input.longest())
		}
	}
	return min(longest, cmp.Or(r.contextLimit, longest))
}
