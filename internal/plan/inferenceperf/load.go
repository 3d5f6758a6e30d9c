package inferenceperf

import (
	"runtime"
	"slices"
	"strconv"

	"perfdb/internal/text/input"
)

func (r *reader) load(load input.Node) {
	r.checkKeys(load, "load.",
		"type stages interval request_timeout num_workers worker_max_concurrency worker_max_tcp_connections base_seed "+
			"request_retry_backoff_sec stage_teardown_grace_seconds",
		"sweep trace circuit_breakers lora_traffic_split request_retries")
	kind := load.Get("type")
	if !slices.Contains([]string{"", "constant", "poisson", "concurrent"}, word(kind)) {
		r.refuse(kind, "load.type "+kind.Text, "use constant, poisson or concurrent")
	}
	stages := load.Get("stages")
	if stages.Kind != input.Sequence || !stages.IsSet() {
		r.fail(stages, "load.stages must list at least one stage")
	}
	if len(stages.Items) == 1 {
		r.config.Stated.Concurrency = statedCount(stages.Items[0].Get("concurrency_level"))
		r.config.Stated.Rate = statedNumber(stages.Items[0].Get("rate"))
	}
	for _, stage := range stages.Items {
		r.checkKeys(stage, "load.stages.", "rate duration num_requests concurrency_level", "")
		if word(kind) == "concurrent" {
			r.config.Stages = append(r.config.Stages, r.closedStage(stage))
		} else {
			r.config.Stages = append(r.config.Stages, r.openStage(stage, load))
		}
	}
	r.set("seed", load.Get("base_seed"))
	r.set("pause", load.Get("interval"))
	for _, timeout := range []string{"request_timeout", "stage_teardown_grace_seconds"} {
		if load.Get(timeout).IsSet() {
			r.note("load.%s has no effect: perfdb waits for a slow request "+
				"while the server is sending (--stall-timeout)", timeout)
		}
	}
}

func (r *reader) closedStage(stage input.Node) []Setting {
	streams, requests := stage.Get("concurrency_level"), stage.Get("num_requests")
	if !streams.IsSet() || !requests.IsSet() {
		r.fail(stage, "a stage of load.type concurrent needs concurrency_level and num_requests")
	}
	return []Setting{{"concurrency", streams}, {"requests", requests}}
}

// openStage gives Poisson arrivals for both rate types: the gaps of "constant"
// are exponential too, and only its count is fixed.
func (r *reader) openStage(stage, load input.Node) []Setting {
	rate, duration := stage.Get("rate"), stage.Get("duration")
	isClosed := stage.Get("concurrency_level").IsSet() || stage.Get("num_requests").IsSet()
	if !rate.IsSet() || !duration.IsSet() || isClosed {
		r.fail(stage, "a stage takes rate and duration, "+
			"or with load.type concurrent, concurrency_level and num_requests")
	}
	settings := []Setting{{"rate", rate}}
	requests := int(r.number(rate, 0) * r.number(duration, 0))
	if word(load.Get("type")) == "poisson" {
		settings = append(settings, Setting{"duration", duration})
	} else {
		settings = append(settings, Setting{"requests", derived(duration, strconv.Itoa(requests))})
	}
	// The workers' slots are a cap, where the file chose them and it can bind.
	workers, slots := load.Get("num_workers"), load.Get("worker_max_concurrency")
	most := int(max(1, r.number(workers, float64(runtime.NumCPU()))) * r.number(slots, 100))
	if (workers.IsSet() || slots.IsSet()) && most < requests {
		settings = append(settings, Setting{"concurrency", derived(slots, strconv.Itoa(most))})
		r.note("load.num_workers × load.worker_max_concurrency caps open requests at %d", most)
	}
	return settings
}
