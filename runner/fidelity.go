package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"perfdb/runner/internal/probe"
	"perfdb/schema"
)

// A Probe is what a server made of perfdb's own texts.
type Probe struct {
	Rows     []schema.Probe // the run and the launch are the caller's to add
	Answers  schema.Answers // their summary, for each result of this launch
	Warnings []string
}

// Probe has the server score fixed texts and reply to fixed questions. It is apart
// from Run and is not timed. Several URLs are all probed, and the one with the
// worst answers stands for them. progress may be nil.
func (r *Runner) Probe(ctx context.Context, progress func(Progress)) (Probe, error) {
	start := time.Now()
	var lock sync.Mutex
	fractions := make([]float64, len(r.target.servers))
	probes := make([]Probe, len(r.target.servers))
	group, ctx := errgroup.WithContext(ctx)
	for i, client := range r.target.servers {
		report := func(fraction float64) {
			lock.Lock()
			defer lock.Unlock()
			fractions[i] = fraction
			if progress != nil {
				progress(Progress{Probing: true, Fraction: slices.Min(fractions), Elapsed: time.Since(start)})
			}
		}
		group.Go(func() error {
			server := probe.Server{Client: client, Model: r.target.model, Timeout: r.plan.StallTimeout}
			result, err := probe.Run(ctx, server, report)
			if err != nil {
				return fmt.Errorf("probe %s: %w", client, err)
			}
			probes[i] = Probe{Rows: result.Rows, Answers: schema.SummarizeProbe(result.Rows), Warnings: result.Doubts}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Probe{}, err
	}
	return slices.MaxFunc(probes, func(a, b Probe) int { return cmp.Compare(badness(a.Answers), badness(b.Answers)) }), nil
}

// badness orders the replicas of one model. A fault raises at least one of its terms by far more than noise does.
func badness(a schema.Answers) float64 {
	value := func(number *float64) float64 { return *cmp.Or(number, new(0.0)) }
	const share = 5 // nats that a whole share is worth
	losses := value(a.ProbeLoss) + value(a.ProbeTurnsLoss) + value(a.ProbeLongLoss)
	return losses + share*(value(a.ProbeBadReplies)+value(a.ProbeEndlessReplies)-value(a.ProbeSelfAgreement))
}
