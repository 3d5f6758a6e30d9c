package telemetry

import (
	"context"
	"fmt"
	"strings"
	"time"

	"perfdb/internal/measure/endpoint"
)

// An exporter is a source that is asked again and again.
type exporter struct {
	address string // without secrets
	// scrape returns the GPUs, and the size of the page that listed them.
	scrape func(ctx context.Context) (gpus []gpuReport, bytes int, err error)
}

const (
	scrapeTimeout = 5 * time.Second
	// The time of a refresh matters only near the ends of a point, so there the page is read more often.
	edgeInterval, interval = 50 * time.Millisecond, 200 * time.Millisecond
	retryInterval          = time.Second
	// A huge page is read seldom, since that takes from the cores that time the streams.
	timePerByte = time.Second / (2 << 20)
)

func newExporter(client *endpoint.Client) *exporter {
	route := ""
	if client.URL("").Path == "" {
		route = "/metrics"
	}
	scrape := func(ctx context.Context) ([]gpuReport, int, error) {
		ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
		defer cancel()
		page, err := client.Get(ctx, route)
		if err != nil {
			return nil, 0, unreadable(client, err)
		}
		gpus, err := readPage(page, client.String())
		if err != nil {
			err = unreadable(client, err)
		}
		return gpus, len(page), err
	}
	return &exporter{address: client.String(), scrape: scrape}
}

// unreadable keeps the advice that is meant for a server out of an exporter's error.
func unreadable(client *endpoint.Client, err error) error {
	cause, _, _ := strings.Cut(err.Error(), "; ")
	if !strings.Contains(cause, client.String()) {
		cause = client.String() + ": " + cause
	}
	return fmt.Errorf("%s; check --gpu-metrics", cause)
}

func (e *exporter) String() string { return e.address }

func (e *exporter) watch(ctx context.Context, ending <-chan struct{}, tell func(report)) {
	edgeUntil := time.Now().Add(longestWait)
	retry := retryInterval
	for {
		r := report{asked: time.Now()}
		var bytes int
		r.gpus, bytes, r.err = e.scrape(ctx)
		r.answered = time.Now()
		if ctx.Err() != nil {
			return
		}
		tell(r)

		pause := interval
		switch {
		case r.err != nil:
			pause, retry = retry, min(2*retry, scrapeTimeout)
		case r.answered.Before(edgeUntil):
			pause = edgeInterval
		}
		select {
		case <-time.After(max(pause, time.Duration(bytes)*timePerByte)):
		case <-ending:
			ending = nil
			edgeUntil = time.Now().Add(longestWait)
		case <-ctx.Done():
			return
		}
	}
}
