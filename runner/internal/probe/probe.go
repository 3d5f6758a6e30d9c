// Package probe asks a server about perfdb's own texts, so that its answers can
// later be held against another's. Nothing in it is timed.
package probe

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"perfdb/runner/internal/api"
	"perfdb/schema"
)

const (
	// Scoring takes memory for each token times the vocabulary, which a server has not set aside.
	scoredAtOnce = 8
	// The second scoring has other batches and lengths, so that kernels add up in another order.
	rescoredAtOnce = 3
	longEnd        = 320 // the tokens of the long text that are kept
)

// A Result is one server's probe.
type Result struct {
	Rows   []schema.Probe // without run and launch
	Doubts []string       // what was left out, and why
}

// A probing is one server's probe under way.
type probing struct {
	server   Server
	progress func(fraction float64)
	score    scorer // nil where the server cannot

	lock   sync.Mutex
	result Result
	done   int
}

// Run probes a server. progress is never called twice at once. An error means
// that the answers are unknown, and not that they are wrong.
func Run(ctx context.Context, server Server, progress func(fraction float64)) (Result, error) {
	s := &probing{server: server, progress: progress}
	script := theScript()
	progress(0)
	ask, err := server.findReplier(ctx, chatRoute, completionsRoute)
	if err != nil {
		return Result{}, err
	}
	if s.score, err = server.findScorer(ctx, script.scored[0]); err != nil {
		return Result{}, err
	}
	if _, err := s.reply(ctx, ask, schema.PassReply, script.asked); err != nil {
		return Result{}, err
	}
	warm, err := s.reply(ctx, ask, schema.PassWarm, script.asked)
	if err != nil {
		return Result{}, err
	}
	if err := s.scoreAll(ctx, script, warm); err != nil {
		return Result{}, err
	}
	if err := s.longContext(ctx, script); api.IsPastContext(err) {
		s.doubt("the fidelity probe leaves out its long context of about 2,000 tokens, which is more than the server takes")
	} else if err != nil {
		return Result{}, err
	}
	return s.result, nil
}

func (s *probing) doubt(text string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if !slices.Contains(s.result.Doubts, text) {
		s.result.Doubts = append(s.result.Doubts, text)
	}
}

func (s *probing) step() {
	script := theScript()
	const longSteps = 2 // the long text is scored, and then one reply to it
	steps := len(script.scored) + len(script.rescored) + 3*len(script.asked) + len(script.longAsked) + longSteps
	s.lock.Lock()
	defer s.lock.Unlock()
	s.done++
	s.progress(min(1, float64(s.done)/float64(steps)))
}

// each sends a request for each text, so many at once, and adds their rows in the texts' order.
func (s *probing) each(
	ctx context.Context, texts []text, atOnce int, send func(context.Context, int) ([]schema.Probe, error),
) error {
	rows := make([][]schema.Probe, len(texts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := range texts {
		group.Go(func() (err error) {
			rows[i], err = send(ctx, i)
			s.step()
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	s.result.Rows = append(s.result.Rows, slices.Concat(rows...)...)
	return nil
}

// reply asks all the questions at once.
func (s *probing) reply(ctx context.Context, ask replier, pass string, questions []text) ([]reply, error) {
	replies := make([]reply, len(questions))
	err := s.each(ctx, questions, len(questions), func(ctx context.Context, i int) ([]schema.Probe, error) {
		r, err := ask(ctx, questions[i])
		if isServerError(err) {
			return []schema.Probe{failedRow(questions[i], pass, err)}, nil
		}
		replies[i] = r
		return replyRows(questions[i], pass, r), err
	})
	return replies, err
}

func (s *probing) scoreAll(ctx context.Context, script script, warm []reply) error {
	if s.score == nil {
		s.doubt("the server gives no log probabilities for a prompt, so the fidelity probe has only its replies")
		return nil
	}
	if err := s.check(ctx, script.asked, warm, scoredAtOnce); err != nil {
		return err
	}
	if err := s.scoreEach(ctx, script.scored, schema.PassScore, scoredAtOnce); err != nil {
		return err
	}
	return s.scoreEach(ctx, script.rescored, schema.PassRescore, rescoredAtOnce)
}

func (s *probing) scoreEach(ctx context.Context, texts []text, pass string, atOnce int) error {
	return s.each(ctx, texts, atOnce, func(ctx context.Context, i int) ([]schema.Probe, error) {
		return s.scoreText(ctx, texts[i], pass, texts[i].plain, 0)
	})
}

// scoreText keeps the last places of a prompt, or with 0 all of them.
func (s *probing) scoreText(ctx context.Context, t text, pass string, prompt any, last int) ([]schema.Probe, error) {
	places, err := s.score(ctx, prompt)
	if isServerError(err) {
		return []schema.Probe{failedRow(t, pass, err)}, nil
	}
	if err != nil {
		return nil, err
	}
	if len(places) == 0 {
		return nil, fmt.Errorf("the server gave no log probabilities for the text %s", t.name)
	}
	if last > 0 {
		places = places[max(0, len(places)-last):]
	}
	return placeRows(t, pass, places), nil
}

// check has the server score its own replies. That holds its decoding and its
// cache against its prefill, with no need of a reference.
func (s *probing) check(ctx context.Context, questions []text, replies []reply, atOnce int) error {
	return s.each(ctx, questions, atOnce, func(ctx context.Context, i int) ([]schema.Probe, error) {
		r := replies[i]
		if len(r.prompt) == 0 || len(r.places) == 0 || r.places[0].id < 0 {
			return nil, nil
		}
		ids := slices.Clone(r.prompt)
		for _, p := range r.places {
			ids = append(ids, p.id)
		}
		rows, err := s.scoreText(ctx, questions[i], schema.PassCheck, ids, len(r.places))
		if api.IsRefusal(err) && !api.IsFatal(err) { // a reply may hold an id that no prompt may
			return nil, nil
		}
		return rows, err
	})
}

func (s *probing) longContext(ctx context.Context, script script) error {
	if s.score != nil {
		err := s.each(ctx, []text{script.long}, 1, func(ctx context.Context, _ int) ([]schema.Probe, error) {
			return s.scoreText(ctx, script.long, schema.PassScore, script.long.plain, longEnd)
		})
		if err != nil {
			return err
		}
	}
	// As a completion, a question begins with what the cache holds of the scored text.
	ask, err := s.server.findReplier(ctx, completionsRoute, chatRoute)
	if err != nil {
		return err
	}
	replies, err := s.reply(ctx, ask, schema.PassWarm, script.longAsked)
	if err != nil || s.score == nil {
		return err
	}
	return s.check(ctx, script.longAsked[:1], replies, 1)
}
