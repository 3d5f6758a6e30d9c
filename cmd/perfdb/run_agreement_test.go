package main

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"perfdb/schema"
)

// mostDisagreement is how far perfdb's figures may lie from the server's own.
const mostDisagreement = 0.03

// Both sides time the same requests, so a busy machine moves them alike.
func TestRealVLLMAgreesWithItsOwnCounters(t *testing.T) {
	b := newVLLMBench(t)
	server := b.startVLLM()
	streaming := b.startNginx(server, "proxy_http_version 1.1; proxy_buffering off;")
	// Even with buffering on, nginx passes on a reply that comes in chunks, as vLLM's does.
	// It holds back one that does not, as when it asks another nginx over HTTP/1.0.
	const holding = "proxy_http_version 1.0; proxy_buffering on;"
	buffering := []struct {
		name, url string
		holds     bool
	}{
		{"buffering", b.startNginx(server, "proxy_buffering on;"), false},
		{"buffering_in_bursts", b.startNginx(streaming, holding), true},
		{"buffering_whole", b.startNginx(streaming, holding+"proxy_buffer_size 256k; proxy_buffers 4 256k;"), true},
	}

	for _, api := range []string{schema.APICompletions, schema.APIChat} {
		for _, route := range []struct{ name, url string }{{"direct", server}, {"nginx", streaming}} {
			t.Run(api+"/"+route.name, func(t *testing.T) {
				b := bench{t, b.variables}
				row, own := b.measureBeside(server, "--osl 512 --api "+api+" --url "+route.url)
				b.agrees("input tokens", row.MeanInputTokens, own.inputTokens)
				b.agrees("output tokens", row.MeanOutputTokens, own.outputTokens)
				b.agrees("E2E", row.E2EMean, own.e2eMs)
				b.agrees("TPOT", row.TPOTMean, own.tpotMs)
			})
		}
		for _, route := range buffering {
			t.Run(api+"/"+route.name, func(t *testing.T) {
				b := bench{t, b.variables}
				row, own := b.measureBeside(server, "--osl 128 --api "+api+" --url "+route.url)
				b.agrees("output tokens", row.MeanOutputTokens, own.outputTokens)
				if row.TPOTMean != nil && !route.holds {
					b.agrees("TPOT", row.TPOTMean, own.tpotMs)
					return
				}
				b.Logf("warnings: %q", row.Warnings)
				if row.TPOTMean != nil || row.TPOTP50 != nil || !strings.Contains(fmt.Sprint(row.Warnings), "buffering") {
					b.Error("a TPOT is stored, or no warning names buffering")
				}
			})
		}
	}
}

func (b bench) agrees(what string, stored *float64, own float64) {
	b.Helper()
	if stored == nil {
		b.Errorf("%s: NULL, and the server has %.4g", what, own)
		return
	}
	ratio := *stored / own
	b.Logf("%s: %.3f of the server's %.4g", what, ratio, own)
	if math.IsNaN(ratio) || math.Abs(ratio-1) > mostDisagreement {
		b.Errorf("%s is %.4g, and the server has %.4g", what, *stored, own)
	}
}

// serverMeans are what vLLM counted, for each request.
type serverMeans struct{ inputTokens, outputTokens, e2eMs, tpotMs float64 }

// measureBeside runs one point. perfdb reads /metrics through a relay that keeps
// the pages, and so its trial request can be left out of the server's counters.
func (b bench) measureBeside(server, flags string) (schema.Result, serverMeans) {
	const requests = 8
	var lock sync.Mutex
	var pages []metricsPage
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		page := b.scrape(server)
		lock.Lock()
		defer lock.Unlock()
		pages = append(pages, page)
		_, _ = io.WriteString(w, string(page))
	}))
	row := b.rows(fmt.Sprintf("run %s --isl 128 --concurrency 4 --requests %d --warmup 0 --metrics-url %s/metrics",
		flags, requests, relay.URL))[0]
	relay.Close()

	const finished = "vllm:e2e_request_latency_seconds_count"
	after := b.scrape(server)
	at := slices.IndexFunc(pages, func(p metricsPage) bool { return after.sum(finished)-p.sum(finished) == requests })
	if at < 0 || row.Status != schema.StatusOK {
		b.Fatalf("the point is %s, and the server did not count its %d requests: %q", row.Status, requests, row.Warnings)
	}
	mean := func(series string) float64 { return (after.sum(series) - pages[at].sum(series)) / requests }
	return row, serverMeans{
		inputTokens:  mean("vllm:prompt_tokens_total"),
		outputTokens: mean("vllm:generation_tokens_total"),
		e2eMs:        1000 * mean("vllm:e2e_request_latency_seconds_sum"),
		tpotMs:       1000 * mean("vllm:request_time_per_output_token_seconds_sum"),
	}
}

// A metricsPage is read here without perfdb's own parser, which is under test.
type metricsPage string

func (b bench) scrape(server string) metricsPage {
	page, err := fetch(b.Context(), server+"/metrics", "")
	if err != nil {
		b.Error(err)
	}
	return metricsPage(page)
}

func (p metricsPage) sum(series string) float64 {
	total := 0.0
	for line := range strings.Lines(string(p)) {
		if strings.HasPrefix(line, series+"{") {
			words := strings.Fields(line)
			value, _ := strconv.ParseFloat(words[len(words)-1], 64)
			total += value
		}
	}
	return total
}
