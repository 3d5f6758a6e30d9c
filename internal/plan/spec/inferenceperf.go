package spec

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/text/suggest"
)

func isInferencePerf(root node) bool {
	return slices.ContainsFunc([]string{"load", "data", "server", "api"},
		func(section string) bool { return root.get(section).shape == mapping })
}

// A config is an inference-perf file that is being turned into a Spec. It
// remembers the first error.
type config struct {
	document
	spec Spec
	err  error
}

func (d document) inferencePerf(root node) (Spec, error) {
	c := &config{document: d, spec: Spec{top: settings{}}}
	// The tokenizer, metrics, report and storage sections do not shape the load.
	c.checkKeys(root, "", "api data load server tokenizer metrics report storage", "circuit_breakers")
	c.server(root.get("server"))
	c.api(root.get("api"))
	c.load(root.get("load"))
	c.data(root.get("data"))
	c.goodput(root.get("report").get("goodput").get("constraints"))
	return c.spec, c.err
}

func (c *config) fail(at node, format string, args ...any) {
	if c.err == nil {
		c.err = c.errorf(at, format, args...)
	}
}

func (c *config) refuse(at node, setting, advice string) {
	c.fail(at, "%s would change the load, and perfdb does not support it; %s", setting, advice)
}

func (c *config) note(format string, args ...any) {
	if note := c.name + ": " + fmt.Sprintf(format, args...); !slices.Contains(c.spec.Notes, note) {
		c.spec.Notes = append(c.spec.Notes, note)
	}
}

// checkKeys fails on a key that is set and is not among the known words.
func (c *config) checkKeys(section node, prefix, known, unsupported string) {
	if section.isSet() && section.shape != mapping {
		c.fail(section, "%s must be a map", strings.TrimSuffix(prefix, "."))
	}
	for _, entry := range section.items {
		switch {
		case !entry.isSet() || slices.Contains(strings.Fields(known), entry.key):
		case slices.Contains(strings.Fields(unsupported), entry.key):
			if entry.text != "0" && !strings.EqualFold(entry.text, "false") { // a saved config spells out what is off
				c.refuse(entry, prefix+entry.key, "remove it to measure without it")
			}
		default:
			c.fail(entry, "unknown key %s%s%s", prefix, entry.key, suggest.Hint(entry.key, strings.Fields(known)))
		}
	}
}

// set gives a perfdb key these values, and blames them on a place in the file.
func (c *config) set(to settings, name string, at node, texts ...string) {
	to[name] = setting{texts: texts, where: c.where(at)}
}

// carry gives a perfdb key the file's value as it is.
func (c *config) carry(to settings, name string, value node) {
	key, _ := lookup(name)
	if !value.isSet() {
		return
	}
	texts, err := key.texts(value)
	if err != nil {
		c.fail(value, "%s: %w", value.key, err)
	}
	c.set(to, name, value, texts...)
}

func (c *config) number(value node, fallback float64) float64 {
	if !value.isSet() {
		return fallback
	}
	number, err := parsePositive(value.text)
	if zero, notNumber := strconv.ParseFloat(value.text, 64); err != nil && (notNumber != nil || zero != 0) {
		c.fail(value, "%s: %q is not a number of 0 or more", value.key, value.text)
	}
	return number
}

func (c *config) isFalse(value node) bool {
	on, err := ParseSwitch(value.text)
	if value.isSet() && err != nil {
		c.fail(value, "%s: %w", value.key, err)
	}
	return value.isSet() && !on
}

func (c *config) server(server node) {
	c.checkKeys(server, "server.", "type base_url model_name ignore_eos api_key", "cert_path key_path")
	if kind := server.get("type"); kind.word() == "mock" {
		c.refuse(kind, "server.type mock", "perfdb sim starts a simulated server")
	}
	c.carry(c.spec.top, keyURL, server.get("base_url"))
	c.carry(c.spec.top, "model", server.get("model_name"))
	c.carry(c.spec.top, keyAPIKey, server.get("api_key"))
	if ignore := server.get("ignore_eos"); c.isFalse(ignore) {
		c.set(c.spec.top, keyExtraBody, ignore, `{"ignore_eos":false}`)
	}
}

func (c *config) api(api node) {
	c.checkKeys(api, "api.", "type streaming headers", "slo_unit slo_tpot_header slo_ttft_header response_format session_id_header_key session_token_header_key")
	if kind := api.get("type"); kind.isSet() {
		if _, err := parseAPI(kind.text); err != nil {
			c.refuse(kind, "api.type "+kind.text, "use completion or chat")
		}
		c.carry(c.spec.top, "api", kind)
	}
	c.carry(c.spec.top, keyHeader, api.get("headers"))
	if streaming := api.get("streaming"); c.isFalse(streaming) {
		c.refuse(streaming, "api.streaming false", "perfdb times tokens as they arrive, so set it to true")
	} else if !streaming.isSet() {
		c.note("api.streaming is not set, so inference-perf would not stream; perfdb always does")
	}
}

func (c *config) load(load node) {
	c.checkKeys(load, "load.",
		"type stages interval request_timeout num_workers worker_max_concurrency worker_max_tcp_connections base_seed "+
			"request_retry_backoff_sec stage_teardown_grace_seconds",
		"sweep trace circuit_breakers lora_traffic_split request_retries")
	kind, stages := load.get("type"), load.get("stages")
	if !slices.Contains([]string{"", "constant", "poisson", "concurrent"}, kind.word()) {
		c.refuse(kind, "load.type "+kind.text, "use constant, poisson or concurrent")
	}
	if stages.shape != sequence || !stages.isSet() {
		c.fail(stages, "load.stages must list at least one stage")
	}
	for _, stage := range stages.items {
		c.checkKeys(stage, "load.stages.", "rate duration num_requests concurrency_level", "")
		if kind.word() == "concurrent" {
			c.spec.workloads = append(c.spec.workloads, c.closedStage(stage))
		} else {
			c.spec.workloads = append(c.spec.workloads, c.openStage(stage, load))
		}
	}
	c.carry(c.spec.top, "seed", load.get("base_seed"))
	c.carry(c.spec.top, "pause", load.get("interval"))
	for _, timeout := range []string{"request_timeout", "stage_teardown_grace_seconds"} {
		if load.get(timeout).isSet() {
			c.note("load.%s has no effect: perfdb waits for a slow request while the server is sending (--stall-timeout)", timeout)
		}
	}
}

func (c *config) closedStage(stage node) settings {
	streams, requests := stage.get("concurrency_level"), stage.get("num_requests")
	if !streams.isSet() || !requests.isSet() {
		c.fail(stage, "a stage of load.type concurrent needs concurrency_level and num_requests")
	}
	workload := settings{}
	c.carry(workload, keyConcurrency, streams)
	c.carry(workload, keyRequests, requests)
	return workload
}

// openStage gives Poisson arrivals for both rate types: the gaps of "constant"
// are exponential too, and only its count is fixed.
func (c *config) openStage(stage, load node) settings {
	rate, duration := stage.get("rate"), stage.get("duration")
	if !rate.isSet() || !duration.isSet() || stage.get("concurrency_level").isSet() || stage.get("num_requests").isSet() {
		c.fail(stage, "a stage takes rate and duration, or with load.type concurrent, concurrency_level and num_requests")
	}
	workload := settings{}
	c.carry(workload, keyRate, rate)
	requests := int(c.number(rate, 0) * c.number(duration, 0))
	if load.get("type").word() == "poisson" {
		c.carry(workload, keyDuration, duration)
	} else {
		c.set(workload, keyRequests, duration, strconv.Itoa(requests))
	}
	// The workers' slots are a cap, where the file chose them and it can bind.
	workers, slots := load.get("num_workers"), load.get("worker_max_concurrency")
	most := int(max(1, c.number(workers, float64(runtime.NumCPU()))) * c.number(slots, 100))
	if (workers.isSet() || slots.isSet()) && most < requests {
		c.set(workload, keyConcurrency, slots, strconv.Itoa(most))
		c.note("load.num_workers × load.worker_max_concurrency caps open requests at %d", most)
	}
	return workload
}

func (c *config) goodput(constraints node) {
	metrics := map[string]string{"ttft": "ttft_p99_ms", "tpot": "tpot_p99_ms", "request_latency": "e2e_p99_ms"}
	var rules []string
	for _, limit := range constraints.items {
		if metric, ok := metrics[limit.key]; ok && limit.isSet() {
			rules = append(rules, metric+"<="+limit.text+"s")
		} else if limit.isSet() {
			c.note("goodput leaves out report.goodput.constraints.%s", limit.key)
		}
	}
	if len(rules) > 0 {
		c.set(c.spec.top, "slo", constraints, rules...)
	}
}
