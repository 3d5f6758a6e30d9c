package inferenceperf

import (
	"runtime"
	"slices"
	"strconv"

	"perfdb/internal/text/input"
)

// common reads what the two sections say of a load of any type.
func (r *reader) common(load, data input.Node) {
	r.checkKeys(load, "load.",
		"type stages interval request_timeout num_workers worker_max_concurrency worker_max_tcp_connections base_seed "+
			"request_retry_backoff_sec stage_teardown_grace_seconds trace",
		"sweep circuit_breakers lora_traffic_split request_retries")
	r.checkKeys(data, "data.",
		"type path input_distribution output_distribution shared_prefix trace weka_trace_replay conversation_replay",
		"otel_trace_replay multimodal visionarena corpus_file_path synthetic_agentic use_chat_template")
	stated := &r.config.Stated
	if stages := load.Get("stages").Items; len(stages) == 1 {
		stated.Concurrency = statedCount(stages[0].Get("concurrency_level"))
		stated.Rate = statedNumber(stages[0].Get("rate"))
	}
	stated.Dataset = word(data.Get("type"))
	if stated.Dataset == "random" || stated.Dataset == "synthetic" {
		stated.InputMean = statedCount(data.Get("input_distribution").Get("mean"))
		stated.OutputMean = statedCount(data.Get("output_distribution").Get("mean"))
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

func (r *reader) load(load input.Node) {
	kind := load.Get("type")
	if !slices.Contains([]string{"", "constant", "poisson", "concurrent"}, word(kind)) {
		r.refuse(kind, "load.type "+kind.Text, "use constant, poisson, concurrent, trace_replay or trace_session_replay")
	}
	stages := load.Get("stages")
	if stages.Kind != input.Sequence || !stages.IsSet() {
		r.fail(stages, "load.stages must list at least one stage")
	}
	for _, stage := range stages.Items {
		r.checkKeys(stage, "load.stages.", "rate duration num_requests concurrency_level", "")
		if word(kind) == "concurrent" {
			r.config.Stages = append(r.config.Stages, r.closedStage(stage))
		} else {
			r.config.Stages = append(r.config.Stages, r.openStage(stage, load))
		}
	}
}

func (r *reader) closedStage(node input.Node) []Setting {
	streams, requests := node.Get("concurrency_level"), node.Get("num_requests")
	if !streams.IsSet() || !requests.IsSet() {
		r.fail(node, "a stage of load.type concurrent needs concurrency_level and num_requests")
	}
	r.stages = append(r.stages, stage{at: node, streams: int(r.number(streams, 0)), requests: int(r.number(requests, 0))})
	return []Setting{{"concurrency", streams}, {"requests", requests}}
}

// openStage gives Poisson arrivals for both rate types: the gaps of "constant"
// are exponential too, and only its count is fixed.
func (r *reader) openStage(node, load input.Node) []Setting {
	rate, duration := node.Get("rate"), node.Get("duration")
	isClosed := node.Get("concurrency_level").IsSet() || node.Get("num_requests").IsSet()
	if !rate.IsSet() || !duration.IsSet() || isClosed {
		r.fail(node, "a stage takes rate and duration, "+
			"or with load.type concurrent, concurrency_level and num_requests")
	}
	settings := []Setting{{"rate", rate}}
	requests := int(r.number(rate, 0) * r.number(duration, 0))
	r.stages = append(r.stages, stage{at: node, rate: r.number(rate, 0), requests: requests})
	if word(load.Get("type")) == "poisson" {
		settings = append(settings, Setting{"duration", duration})
	} else {
		settings = append(settings, Setting{"requests", derived(duration, strconv.Itoa(requests))})
	}
	// The workers' slots are a cap, where the file chose them and it can bind.
	workers, slots := load.Get("num_workers"), load.Get("worker_max_concurrency")
	most := int(max(1, r.number(workers, float64(runtime.NumCPU()))) * r.number(slots, 100))
	if (workers.IsSet() || slots.IsSet()) && most < requests && !r.hasTurns {
		settings = append(settings, Setting{"concurrency", derived(slots, strconv.Itoa(most))})
		r.note("load.num_workers × load.worker_max_concurrency caps open requests at %d", most)
	}
	return settings
}
