package watch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"perfdb/internal/measure/endpoint"
	"perfdb/schema"
)

// A Server is the /metrics pages of a deployment, read as one. The zero value has
// none and records nothing.
type Server struct {
	pages []*endpoint.Client
}

// FindServer reads each page once. An error comes with a Server that records
// nothing, and with what is known of the cache all the same.
func FindServer(ctx context.Context, clients []*endpoint.Client) (Server, Cache, error) {
	var server Server
	var cache Cache
	var total reading
	var failure error
	sizeIsKnown := true
	for _, client := range clients {
		if slices.ContainsFunc(server.pages, func(c *endpoint.Client) bool { return c.String() == client.String() }) {
			continue
		}
		server.pages = append(server.pages, client)
		page, err := scrape(ctx, client)
		failure = cmp.Or(failure, err)
		total.add(readPage(page))
		own := findCache(ctx, client, page)
		cache.add(own)
		sizeIsKnown = sizeIsKnown && own.Tokens > 0
	}
	if !sizeIsKnown { // a part of it would rule out cells that fit
		cache.Tokens = 0
	}
	switch {
	case failure != nil:
		return Server{}, cache, failure
	case total.Sample != (schema.Sample{}) || total.countersBeginLate:
		return server, cache, nil
	case cache != (Cache{}): // worth reading once, but not sampling
		return Server{}, cache, nil
	}
	return Server{}, Cache{}, errors.New("the page has none of an engine's series")
}

const scrapeTimeout = 5 * time.Second

func scrape(ctx context.Context, client *endpoint.Client) (endpoint.Metrics, error) {
	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	return client.Metrics(ctx)
}

func (s Server) read(ctx context.Context) (total reading, err error) {
	for _, client := range s.pages {
		page, err := scrape(ctx, client)
		if err != nil {
			return reading{}, err
		}
		total.add(readPage(page))
	}
	return total, nil
}

// A reading is a sample and what is known of the servers that gave it.
type reading struct {
	schema.Sample
	processes string
	speculation

	countersBeginLate bool // a series appears only once it has something to count
	queueHoldsPrefill bool // a request counts as waiting until its first token
}

func (r *reading) add(other reading) {
	r.Running = plus(r.Running, other.Running)
	r.Waiting = plus(r.Waiting, other.Waiting)
	r.Preemptions = plus(r.Preemptions, other.Preemptions)
	r.PromptTokens = plus(r.PromptTokens, other.PromptTokens)
	r.GenerationTokens = plus(r.GenerationTokens, other.GenerationTokens)
	r.PrefixQueries = plus(r.PrefixQueries, other.PrefixQueries)
	r.PrefixHits = plus(r.PrefixHits, other.PrefixHits)
	r.specSteps = plus(r.specSteps, other.specSteps)
	r.specTokens = plus(r.specTokens, other.specTokens)
	if r.KVUsage == nil || other.KVUsage != nil && *other.KVUsage > *r.KVUsage {
		r.KVUsage = other.KVUsage
	}
	r.processes += other.processes
	r.countersBeginLate = r.countersBeginLate || other.countersBeginLate
	r.queueHoldsPrefill = r.queueHoldsPrefill || other.queueHoldsPrefill
}

func plus(a, b *int) *int {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(*a + *b)
}
