package runner

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"perfdb/internal/measure/endpoint"
	"perfdb/runner/internal/watch"
	"perfdb/runner/internal/wire"
	"perfdb/schema"
)

// A Runner measures one plan on a server that has passed Prepare's checks. It
// holds no connection between calls, and is not safe for concurrent use.
type Runner struct {
	plan    Plan
	servers []*endpoint.Client
	streams []*wire.Client // one for each server
	notes   []string

	model        string
	contextLimit int // 0 if unknown
	maxOpen      int // requests that this process can hold open
	metrics      watch.Server
	cache        watch.Cache
	dialect      dialect
	countsAtEnd  bool               // usage comes only when a reply ends
	sources      map[string]*source // by Point.Dataset
	markers      atomic.Uint64      // the last one used; see prompt.Span

	watchesItself bool // false on an in-memory network, whose clock may be fake
}

// Prepare makes every check that can precede load: the plan, the open-file
// limit, dataset files, the endpoint, its key, the model and its context limit.
// It learns what the server accepts from a few requests for 4 tokens.
func Prepare(ctx context.Context, plan Plan) (*Runner, error) {
	return prepare(ctx, plan, nil)
}

func prepare(ctx context.Context, plan Plan, dial endpoint.DialFunc) (*Runner, error) {
	if err := plan.Validate(); err != nil {
		return nil, err
	}
	r := &Runner{plan: plan.withDefaults(), sources: map[string]*source{}, watchesItself: dial == nil}
	r.markers.Store(rand.Uint64() >> 1)
	r.servers, _ = plan.clients(dial) // Validate has tried it
	for _, server := range r.servers {
		r.streams = append(r.streams, wire.New(server, routes[r.plan.API]))
	}
	defer r.closeIdle()

	steps := []func(context.Context) error{
		r.checkOpenFiles, r.readDatasets, r.findModel, r.checkLengths, r.checkDatasetLengths, r.findMetrics, r.learnDialect,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
	}
	return r, nil
}

var routes = map[string]string{schema.APICompletions: "/v1/completions", schema.APIChat: "/v1/chat/completions"}

// Model returns the served name that requests use.
func (r *Runner) Model() string { return r.model }

// Notes returns what Prepare worked around, a line each, for the user to read.
func (r *Runner) Notes() []string { return slices.Clone(r.notes) }

func (r *Runner) note(format string, values ...any) {
	if text := fmt.Sprintf(format, values...); !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

func (r *Runner) closeIdle() {
	for _, client := range r.streams {
		client.CloseIdle()
	}
}

func (p Plan) clients(dial endpoint.DialFunc) ([]*endpoint.Client, error) {
	options := endpoint.Options{APIKey: p.APIKey, Headers: p.Headers, MetricsURL: p.MetricsURL, ExtraBody: p.ExtraBody, Dial: dial}
	var clients []*endpoint.Client
	for _, address := range p.URLs {
		client, err := endpoint.New(address, options)
		if err != nil {
			return nil, err
		}
		clients = append(clients, client)
	}
	return clients, nil
}

// findModel settles the model and the lowest context limit among the servers.
func (r *Runner) findModel(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.plan.StallTimeout)
	defer cancel()
	r.model = r.plan.Model
	for _, server := range r.servers {
		served, err := server.Models(ctx)
		if lacksRoute(err) && r.model != "" {
			r.note("%s does not list its models, so the context limit is unchecked", server)
			continue
		} else if err != nil {
			return r.explain(server, "list the models of", err)
		}
		model, err := chooseModel(served, r.model)
		if err != nil {
			return fmt.Errorf("%s %w", server, err)
		}
		r.model = model.ID
		if model.MaxLen > 0 {
			r.contextLimit = min(model.MaxLen, cmp.Or(r.contextLimit, model.MaxLen))
		}
	}
	return nil
}

func chooseModel(served []endpoint.Model, name string) (endpoint.Model, error) {
	byName, checkpoints := map[string]endpoint.Model{}, map[string]bool{}
	var names []string
	firstBase := ""
	for _, model := range served {
		byName[model.ID], names = model, append(names, fmt.Sprintf("%q", model.ID))
		if model.Parent == "" {
			firstBase, checkpoints[cmp.Or(model.Root, model.ID)] = cmp.Or(firstBase, model.ID), true
		}
	}
	if len(names) > 20 {
		names = append(names[:20], "…")
	}
	model, found := byName[cmp.Or(name, firstBase)]
	switch {
	case len(served) == 0:
		return model, errors.New("serves no model yet; wait until it has loaded one")
	case name == "" && len(checkpoints) != 1:
		return model, fmt.Errorf("serves several models: %s; choose one with --model", strings.Join(names, ", "))
	case !found:
		return model, fmt.Errorf("does not serve the model %q but %s; give that as --model, or leave --model out", name, strings.Join(names, ", "))
	}
	if model.Parent != "" { // an adapter has its base model's limit
		model.MaxLen = cmp.Or(model.MaxLen, byName[model.Parent].MaxLen)
	}
	return model, nil
}

// status returns the HTTP status behind an error, or 0.
func status(err error) int {
	if refusal, ok := errors.AsType[*endpoint.StatusError](err); ok {
		return refusal.Code
	}
	return 0
}

func isDenied(err error) bool {
	return status(err) == http.StatusUnauthorized || status(err) == http.StatusForbidden
}

// lacksRoute reports whether a server answered, but as one that has no such route.
func lacksRoute(err error) bool {
	switch status(err) {
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented:
		return true
	case 0: // a page of something else
		return err != nil && !isUnreachable(err)
	}
	return false
}

func isUnreachable(err error) bool {
	_, ok := errors.AsType[*endpoint.UnreachableError](err)
	return ok
}

// explain adds the way out to an error from before the load.
func (r *Runner) explain(server *endpoint.Client, step string, err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case untrusted:
		return fmt.Errorf("%w; check the host in --url, or name the certificate's issuer in SSL_CERT_FILE", err)
	case isUnreachable(err):
		return fmt.Errorf("%w; start the server, or give its address with --url", err)
	case isDenied(err) && r.plan.APIKey == "":
		return fmt.Errorf("%s wants an API key (%w); give it with OPENAI_API_KEY or --api-key", server, err)
	case isDenied(err):
		return fmt.Errorf("%s refused the API key (%w); check OPENAI_API_KEY or --api-key", server, err)
	}
	return fmt.Errorf("%s %s: %w; check that --url is an OpenAI-compatible server that is ready, or name the model with --model", step, server, err)
}

func (r *Runner) findMetrics(ctx context.Context) (err error) {
	sources := r.servers
	if r.plan.MetricsURL != "" {
		sources = sources[:1]
	}
	r.metrics, r.cache, err = watch.FindServer(ctx, sources)
	if err != nil && r.plan.MetricsURL != "" {
		return fmt.Errorf("read --metrics-url: %w; correct it or leave it out", err)
	} else if err != nil {
		r.note("the server's metrics are not recorded (%v); if they are elsewhere, give --metrics-url", err)
	}
	r.settleCapacity()
	return nil
}
