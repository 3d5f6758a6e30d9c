package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"perfdb/runner/internal/api"
	"perfdb/runner/internal/prompt"
	"perfdb/runner/internal/wire"
	"perfdb/schema"
)

const (
	probeInput  = 16
	probeOutput = 4
	probeTries  = 3 // a passing fault must not be taken for a refused field
)

// A prober sends the trial requests that precede any load.
type prober struct {
	plan    Plan
	target  *target
	notes   *notes
	lexicon *prompt.Lexicon
	guessed bool // the server's tokenizer was of no use
}

// calibrate learns the target's dialect, and how many tokens it makes of each dataset's prompts.
func calibrate(ctx context.Context, plan Plan, t *target, datasets map[datasetKey]*dataset, n *notes) error {
	p := &prober{plan: plan, target: t, notes: n}
	p.learnLexicon(ctx)
	try := func(d api.Dialect) wire.Reply { return p.probe(ctx, d, p.corpus(DatasetRandom, d), probeInput) }
	dialect, trial, err := api.Negotiation{
		Protocol:      t.protocol,
		ExtraBody:     plan.ExtraBody,
		WantsTokenIDs: t.protocol.TakesTokenIDs() && datasets[datasetKey{name: DatasetRandom, tokenIDs: true}] != nil,
		Try:           try,
		Note:          n.add,
	}.Settle()
	if err != nil {
		return p.explain(err)
	}
	t.dialect = dialect
	p.learnStreams(ctx, trial)
	for _, d := range datasets {
		p.calibrateDataset(ctx, d, trial)
		if d.turns && d.fileHash == "" {
			p.calibrateTurns(ctx, d)
		}
	}
	return nil
}

// learnStreams settles whether streams can be timed without running usage.
func (p *prober) learnStreams(ctx context.Context, trial wire.Reply) {
	t := p.target
	if trial.Err == nil && trial.Chunks == 1 && trial.Tokens() > 1 { // a busy server may merge a few tokens once
		trial = p.probe(ctx, t.dialect, p.corpus(DatasetRandom, t.dialect), probeInput)
	}
	t.habits = wire.HabitsOf(&trial)
	t.countsAtEnd = trial.Usage.Completion > 0 && !trial.RunningUsage
	t.counting = api.NewEncoder(t.protocol, t.dialect, t.model, p.plan.ExtraBody)
	t.encoder = api.NewEncoder(t.protocol, t.dialect.WithoutRunningUsage(), t.model, p.plan.ExtraBody)
	// Only counts can tell how many tokens a first chunk holds, or a blank token from a filler.
	if trial.Err == nil && (trial.Chunks == 1 || trial.RunningUsage && trial.Fillers > 0) {
		t.encoder = t.counting
		return
	}
	t.mayHoldLonger = trial.RunningUsage && p.plan.API == schema.APIChat // which has the parsers
}

func (p *prober) learnLexicon(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, p.plan.StallTimeout)
	defer cancel()
	var err error
	p.lexicon, err = prompt.LearnLexicon(func(text string) ([]int, error) {
		return p.target.servers[0].Tokenize(ctx, p.target.model, text)
	})
	if err != nil {
		p.lexicon = prompt.GuessLexicon()
		p.guessed = true
	}
}

// explain adds the way out to a trial's error.
func (p *prober) explain(err error) error {
	server := p.target.servers[0]
	switch {
	case errors.Is(err, wire.ErrStalled):
		return fmt.Errorf("%s did not answer a request for %d tokens within %s; "+
			"check its log, or raise --stall-timeout", server, probeOutput, p.plan.StallTimeout)
	case api.IsFatal(err):
		return p.plan.explain(server, "try", err)
	}
	return fmt.Errorf("%s refused a plain request to %s (%w); check --api, --model and --extra-body",
		server, p.target.protocol.Route(), err)
}

func (p *prober) corpus(dataset string, dialect api.Dialect) *prompt.Corpus {
	switch {
	case dataset == DatasetText:
		return p.lexicon.Prose()
	case dialect.TokenIDs:
		return p.lexicon.RandomIDs()
	}
	return p.lexicon.RandomWords()
}

// probe asks the first server for a few tokens.
func (p *prober) probe(ctx context.Context, dialect api.Dialect, corpus *prompt.Corpus, tokens int) (reply wire.Reply) {
	t := p.target
	corpus.Grow(tokens)
	encoder := api.NewEncoder(t.protocol, dialect, t.model, p.plan.ExtraBody)
	for range probeTries {
		content := encoder.Prompt(corpus.Prompt(prompt.Span{Marker: t.markers.Add(1), Tokens: tokens}))
		reply = t.streams[0].Probe(ctx, encoder.Body(content, probeOutput), probeOutput, p.plan.StallTimeout)
		if reply.Err == nil || api.IsDenied(reply.Err) || errors.Is(reply.Err, wire.ErrStalled) {
			break
		}
	}
	return reply
}

// calibrateDataset gives a dataset its corpus, and learns how many tokens the
// server makes of it. The trial is the reply to a random prompt.
func (p *prober) calibrateDataset(ctx context.Context, d *dataset, trial wire.Reply) {
	dialect := p.target.dialect
	dialect.TokenIDs = dialect.TokenIDs && d.tokenIDs
	d.corpus = p.corpus(d.name, dialect)
	d.tokensPerUnit = 1
	if d.fileHash != "" {
		d.corpus.Grow(shortInput)
		return
	}
	if trial.Err == nil && (dialect != p.target.dialect || p.guessed && d.name == DatasetText) {
		trial = p.probe(ctx, dialect, d.corpus, probeInput)
	}
	counted := trial.Usage.Prompt
	if counted <= 0 && !dialect.TokenIDs && !p.guessed {
		counted = p.countWithoutUsage(ctx, d.corpus)
	}
	d.estimated = !dialect.TokenIDs && (p.guessed || counted <= 0)
	if d.estimated {
		p.notes.add("the server's /tokenize is missing or of no use, so prompt lengths are estimated")
		if counted > 0 {
			d.tokensPerUnit = p.tokensPerWord(ctx, dialect, d.corpus, counted)
		}
	}
	if counted > 0 {
		d.overhead = max(counted-int(probeInput*d.tokensPerUnit+0.5), 0)
	}
	d.corpus.Grow(d.units(p.longestPrompt(d.name)) + shortInput)
}

// tokensPerWord compares a second, longer prompt with one that had short tokens.
func (p *prober) tokensPerWord(ctx context.Context, dialect api.Dialect, corpus *prompt.Corpus, short int) float64 {
	// An eighth of the limit fits even if every letter is a token.
	words := min(1024, cmp.Or(p.target.contextLimit, 4096)/8)
	long := p.probe(ctx, dialect, corpus, words).Usage.Prompt
	if words <= probeInput || long <= short {
		return 1
	}
	return max(float64(long-short)/float64(words-probeInput), 0.1)
}

func (p *prober) countWithoutUsage(ctx context.Context, corpus *prompt.Corpus) int {
	corpus.Grow(probeInput)
	content := p.target.protocol.Prompt(corpus.Prompt(prompt.Span{Tokens: probeInput}))
	count, _ := p.target.countTokens(ctx, content) // 0 is unknown
	return count
}

func (p *prober) longestPrompt(dataset string) (longest int) {
	for _, point := range p.plan.points() {
		if point.Dataset == dataset {
			longest = max(longest, point.input().Longest())
		}
	}
	return min(longest, cmp.Or(p.target.contextLimit, longest))
}
