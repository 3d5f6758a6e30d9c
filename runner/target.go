package runner

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"perfdb/internal/measure/endpoint"
	"perfdb/runner/internal/api"
	"perfdb/runner/internal/load"
	"perfdb/runner/internal/watch"
	"perfdb/runner/internal/wire"
)

// A target is the servers under test, and what Prepare has learnt of them.
type target struct {
	servers     []*endpoint.Client
	streams     []*wire.Client // one for each server
	realNetwork bool           // false on an in-memory one, whose clock may be fake
	maxOpen     int            // requests that this process can hold open

	model          string
	contextLimit   int // 0 if unknown
	metrics        watch.Server
	cache          watch.Cache
	ignoreCapacity bool

	protocol      api.Protocol
	dialect       api.Dialect
	encoder       api.Encoder
	counting      api.Encoder // asks for running usage, which costs vLLM time at each chunk
	habits        wire.Habits
	countsAtEnd   bool // usage comes only when a reply ends
	mayHoldLonger bool // only a reply longer than the trial's can show whether counts are needed

	markers atomic.Uint64 // the last one that the servers were sent; see prompt.Span
}

// newTarget takes a plan that is valid and has its defaults.
func newTarget(plan Plan, dial endpoint.DialFunc) *target {
	t := &target{realNetwork: dial == nil, ignoreCapacity: plan.IgnoreCapacity}
	t.protocol, _ = api.Find(plan.API)
	t.servers, _ = plan.clients(dial)
	for _, server := range t.servers {
		t.streams = append(t.streams, wire.New(server, t.protocol.Route()))
	}
	t.markers.Store(rand.Uint64() >> 1)
	return t
}

func (p Plan) clients(dial endpoint.DialFunc) ([]*endpoint.Client, error) {
	options := endpoint.Options{
		APIKey: p.APIKey, Headers: p.Headers, MetricsURL: p.MetricsURL, ExtraBody: p.ExtraBody, Dial: dial,
	}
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

// newLoad starts a load's clock.
func (t *target) newLoad() *load.Load {
	l := &load.Load{Start: time.Now(), Habits: t.habits}
	for _, client := range t.streams {
		l.Replicas = append(l.Replicas, client)
	}
	return l
}

// preconnect opens a closed loop's connections ahead of the clock. Opened in one
// burst, their handshakes would queue and pass for the server's TTFT.
func (t *target) preconnect(ctx context.Context, shape load.Shape) {
	if shape.Schedule != nil {
		return
	}
	for _, client := range t.streams {
		client.Preconnect(ctx, shape.Streams()/len(t.streams))
	}
}

func (t *target) closeIdle() {
	for _, client := range t.streams {
		client.CloseIdle()
	}
}

// findModel settles the model and the lowest context limit among the servers.
func (t *target) findModel(ctx context.Context, plan Plan, n *notes) error {
	ctx, cancel := context.WithTimeout(ctx, plan.StallTimeout)
	defer cancel()
	t.model = plan.Model
	for _, server := range t.servers {
		served, err := server.Models(ctx)
		if api.LacksRoute(err) && t.model != "" {
			n.add("%s does not list its models, so the context limit is unchecked", server)
			continue
		} else if err != nil {
			return plan.explain(server, "list the models of", err)
		}
		model, err := chooseModel(served, t.model)
		if err != nil {
			return fmt.Errorf("%s %w", server, err)
		}
		t.model = model.ID
		if model.MaxLen > 0 {
			t.contextLimit = min(model.MaxLen, cmp.Or(t.contextLimit, model.MaxLen))
		}
	}
	return nil
}

func chooseModel(served []endpoint.Model, name string) (endpoint.Model, error) {
	byName := map[string]endpoint.Model{}
	checkpoints := map[string]bool{}
	var names []string
	firstBase := ""
	for _, model := range served {
		byName[model.ID] = model
		names = append(names, fmt.Sprintf("%q", model.ID))
		if model.Parent == "" {
			firstBase = cmp.Or(firstBase, model.ID)
			checkpoints[cmp.Or(model.Root, model.ID)] = true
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
		return model, fmt.Errorf("does not serve the model %q but %s; give that as --model, or leave --model out",
			name, strings.Join(names, ", "))
	}
	if model.Parent != "" { // an adapter has its base model's limit
		model.MaxLen = cmp.Or(model.MaxLen, byName[model.Parent].MaxLen)
	}
	return model, nil
}

// explain adds the way out to an error from before the load.
func (p Plan) explain(server *endpoint.Client, step string, err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case untrusted:
		return fmt.Errorf("%w; check the host in --url, or name the certificate's issuer in SSL_CERT_FILE", err)
	case api.IsRedirect(err):
		return fmt.Errorf("%s answered %w; perfdb follows no redirect, so give the server's own address as --url",
			server, err)
	case api.WantsHTTP2(err):
		return fmt.Errorf("%s seems to speak only HTTP/2 (%w); perfdb speaks HTTP/1.1, "+
			"so allow that on the gateway, or give the engine's own address as --url", server, err)
	case api.IsUnreachable(err):
		return fmt.Errorf("%w; start the server, or give its address with --url", err)
	case api.IsDenied(err) && p.APIKey == "":
		return fmt.Errorf("%s wants an API key (%w); give it with OPENAI_API_KEY or --api-key", server, err)
	case api.IsDenied(err):
		return fmt.Errorf("%s refused the API key (%w); check OPENAI_API_KEY or --api-key", server, err)
	}
	advice := "check that --url is an OpenAI-compatible server that is ready"
	if p.Model == "" {
		advice += ", or name the model with --model"
	}
	return fmt.Errorf("%s %s: %w; %s", step, server, err, advice)
}

func (t *target) findMetrics(ctx context.Context, plan Plan, n *notes) (err error) {
	sources := t.servers
	if plan.MetricsURL != "" {
		sources = sources[:1]
	}
	t.metrics, t.cache, err = watch.FindServer(ctx, sources)
	if err != nil && plan.MetricsURL != "" {
		return fmt.Errorf("read --metrics-url: %w; correct it or leave it out", err)
	} else if err != nil {
		n.add("the server's metrics are not recorded (%v); if they are elsewhere, give --metrics-url", err)
	}
	if plan.KVTokens > 0 {
		t.cache.Tokens = plan.KVTokens
		t.cache.MayBeHigh = false
	}
	return nil
}
