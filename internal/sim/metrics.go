package sim

import (
	"bytes"
	"fmt"
	"net/http"
	"time"
)

// stats are one engine's counters since the server started.
type stats struct {
	promptTokens, outputTokens int
	cacheQueries, cacheHits    int // in tokens
	stopped, reachedLength     int
	queueTime, ttft, latency   histogram
}

// countToken records q's nth token, from 1.
func (s *stats) countToken(q *sequence, n int, now time.Time) {
	s.outputTokens++
	if n == 1 {
		s.promptTokens += q.promptTokens
		s.ttft.observe(now.Sub(q.arrived))
	}
	if n < q.outputTokens || q.finishReason == "" {
		return
	}
	s.latency.observe(now.Sub(q.arrived))
	if q.finishReason == finishStop {
		s.stopped++
	} else {
		s.reachedLength++
	}
}

var bucketSeconds = [...]float64{0.001, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40, 80, 160, 640, 2560}

type histogram struct {
	atMost  [len(bucketSeconds)]int
	count   int
	seconds float64
}

func (h *histogram) observe(d time.Duration) {
	h.count++
	h.seconds += d.Seconds()
	for i, bound := range bucketSeconds {
		if d.Seconds() <= bound {
			h.atMost[i]++
		}
	}
}

// A metricsPage gathers series by family, since Prometheus wants the series of
// all engines together under one TYPE line.
type metricsPage struct {
	order    []*bytes.Buffer
	families map[string]*bytes.Buffer
}

func (p *metricsPage) family(name, kind string) *bytes.Buffer {
	if p.families == nil {
		p.families = map[string]*bytes.Buffer{}
	}
	if p.families[name] == nil {
		p.families[name] = bytes.NewBufferString("# TYPE " + name + " " + kind + "\n")
		p.order = append(p.order, p.families[name])
	}
	return p.families[name]
}

func (p *metricsPage) gauge(name, labels string, value float64) {
	fmt.Fprintf(p.family(name, "gauge"), "%s{%s} %g\n", name, labels, value)
}

func (p *metricsPage) counter(name, labels string, value int) {
	fmt.Fprintf(p.family(name, "counter"), "%s{%s} %d.0\n", name, labels, value)
}

func (p *metricsPage) histogram(name, labels string, h *histogram) {
	out := p.family(name, "histogram")
	for i, bound := range bucketSeconds {
		fmt.Fprintf(out, "%s_bucket{%s,le=\"%g\"} %d.0\n", name, labels, bound, h.atMost[i])
	}
	fmt.Fprintf(out, "%s_bucket{%s,le=\"+Inf\"} %d.0\n", name, labels, h.count)
	fmt.Fprintf(out, "%s_count{%s} %d.0\n%[1]s_sum{%[2]s} %[4]g\n", name, labels, h.count, h.seconds)
}

func (s *Server) metrics(w http.ResponseWriter, _ *http.Request) {
	var page metricsPage
	const started = "process_start_time_seconds"
	fmt.Fprintf(page.family(started, "gauge"), "%s %.6f\n", started, float64(s.started.UnixMicro())/1e6)
	for rank, e := range s.engines {
		e.report(&page, rank)
	}
	page.write(w)
}

func (p *metricsPage) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, family := range p.order {
		_, _ = family.WriteTo(w) // a client that left needs no answer
	}
}

func (e *engine) report(p *metricsPage, rank int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	labels := fmt.Sprintf(`engine="%d",model_name=%q`, rank, e.config.ServedName)
	p.gauge("vllm:num_requests_running", labels, float64(e.running))
	p.gauge("vllm:num_requests_waiting", labels, float64(len(e.waiting)))
	// vLLM 0.10.2 has both the old and the new names of these three.
	for _, name := range []string{"vllm:gpu_cache_usage_perc", "vllm:kv_cache_usage_perc"} {
		p.gauge(name, labels, float64(e.cache.used)/float64(max(e.cache.capacity, 1)))
	}
	for _, prefix := range []string{"vllm:gpu_", "vllm:"} {
		p.counter(prefix+"prefix_cache_queries_total", labels, e.stats.cacheQueries)
		p.counter(prefix+"prefix_cache_hits_total", labels, e.stats.cacheHits)
	}
	p.counter("vllm:num_preemptions_total", labels, 0)
	p.counter("vllm:prompt_tokens_total", labels, e.stats.promptTokens)
	p.counter("vllm:generation_tokens_total", labels, e.stats.outputTokens)
	p.counter("vllm:request_success_total", labels+`,finished_reason="stop"`, e.stats.stopped)
	p.counter("vllm:request_success_total", labels+`,finished_reason="length"`, e.stats.reachedLength)
	p.counter("vllm:request_success_total", labels+`,finished_reason="abort"`, 0)
	p.histogram("vllm:time_to_first_token_seconds", labels, &e.stats.ttft)
	p.histogram("vllm:e2e_request_latency_seconds", labels, &e.stats.latency)
	p.histogram("vllm:request_queue_time_seconds", labels, &e.stats.queueTime)
	if e.config.AcceptLength > 0 {
		e.drafts.report(p, labels)
	}

	caching := "True"
	if e.config.NoPrefixCaching {
		caching = "False"
	}
	p.gauge("vllm:cache_config_info", fmt.Sprintf(
		`block_size="%d",cache_dtype=%q,enable_prefix_caching=%q,engine="%d",num_gpu_blocks="%d",sliding_window="None"`,
		blockSize, e.config.KVCacheDtype, caching, rank, e.cache.capacity), 1)
}
