package ingest

import (
	"cmp"
	"strconv"
	"strings"

	"perfdb/schema"
)

var decodeBenchJSON = jsonFormat{
	name: "llm-inference-bench JSON",
	matches: func(r *node) bool {
		return r.has("metadata", "results") && (r.has("results.0.aggregate_tps", "results.0.context_tokens") || r.has("summary_table", "prefill"))
	},
	read:     readDecodeBench,
	condense: map[string]condenser{"event_log": dropped},
}

// Values of aggregate_tps for a cell that was not run.
const (
	cellTooLarge = -1
	cellSkipped  = -2
)

// readDecodeBench makes one run of the decode cells, the prefill sizes and the bursts.
func readDecodeBench(d *draft, r *node) {
	base := decodeBenchBase(r)
	var rows []schema.Result
	var requests []schema.Request
	cells := func(name string) {
		for _, cell := range r.get(name).all() {
			if valueOr(cell.number("aggregate_tps"), 0) == cellSkipped {
				d.notef("left out the cells that were skipped by hand")
				continue
			}
			row := decodeCell(base, cell, name == "burst_results")
			row.OutputTokens = r.count("metadata.max_tokens")
			requests = append(requests, decodeRequests(cell, len(rows))...)
			rows = append(rows, row)
		}
	}
	cells("results")
	for size, cell := range r.get("prefill").all() {
		if row := prefillCell(base, size, cell); hasMetric(&row) {
			rows = append(rows, row)
		}
	}
	cells("burst_results")
	d.add(requests, rows...)
}

func decodeBenchBase(r *node) (row schema.Result) {
	meta, machine := r.get("metadata"), r.get("startup_diagnostics")
	row.Source, row.SourceVersion, row.StartedAt = "llm-inference-bench", meta.text("version"), meta.time("timestamp")
	row.Model, row.API = meta.text("model"), schema.APIChat
	if engine := meta.text("engine"); !strings.HasPrefix(engine, "openai") {
		row.Engine = engine
	}
	row.URL, row.Host = cmp.Or(machine.text("server_url"), meta.text("server")), machine.text("hostname")
	// nvidia-smi ran beside the client, which says nothing of a server elsewhere.
	if !strings.Contains(row.URL, "localhost") && !strings.Contains(row.URL, "127.0.0.1") && !strings.Contains(row.URL, "0.0.0.0") {
		return row
	}
	first, _, _ := strings.Cut(machine.text("nvidia_smi_query.stdout"), "\n")
	_, query, _ := strings.Cut(machine.text("nvidia_smi_query.cmd.1"), "=")
	names, values := strings.Split(cmp.Or(query, "index,name,driver_version"), ","), strings.Split(first, ", ")
	for i := range min(len(names), len(values)) {
		switch watts, err := strconv.ParseFloat(strings.TrimSuffix(values[i], " W"), 64); {
		case len(values) < 2: // an error message
		case names[i] == "name":
			row.GPU = values[i]
		case names[i] == "driver_version":
			row.Driver = values[i]
		case names[i] == "power.limit" && err == nil:
			row.PowerLimitW = finite(watts)
		}
	}
	return row
}

func decodeCell(row schema.Result, cell *node, burst bool) schema.Result {
	row.Phase = schema.PhaseDecode
	if burst || cell.text("benchmark_mode") == "request-count" { // whole requests, prefill included
		row.Phase = schema.PhaseServe
	}
	row.Concurrency, row.InputTokens = cell.count("concurrency"), positive(cell.count("context_tokens"))
	row.OutputTokS = cell.number("aggregate_tps")
	if valueOr(row.OutputTokS, 0) == cellTooLarge {
		row.Status = schema.StatusOverCapacity
		return row
	}
	row.DurationS, row.Completed, row.Failed = cell.number("measurement_seconds"), cell.count("completed_request_count"), cell.count("num_errors")
	row.MeanInputTokens, row.MeanOutputTokens = cell.number("input_seq_len_avg"), cell.number("output_seq_len_avg")
	row.UserTokS, row.AvgActive = cell.number("output_tps_per_user_p50"), positive(cell.number("avg_running_reqs"))
	row.Latency = latencies{
		ttft: cell.stats("ttft_%s", inSeconds), tpot: cell.stats("inter_token_latency_%s", inSeconds),
		itl: stats{scaled(cell.number("chunk_inter_token_latency_avg"), inSeconds)}, // its percentiles are of means
		e2e: cell.stats("request_latency_%s", inSeconds),
	}.columns()
	switch source := cell.text("aggregate_source"); {
	case strings.Contains(source, "usage"):
		row.TokenSource = schema.TokensFromUsage
	case strings.Contains(source, "chunk"):
		row.TokenSource = schema.TokensFromChunks
	}
	row.Status = schema.StatusOK
	if positive(row.OutputTokS) == nil {
		row.Status = schema.StatusFailed
	} else if cell.get("capacity_limited").Bool() || cell.get("underfilled").Bool() {
		row.Warnings = []string{"the server ran fewer requests at once than were sent"}
	}
	row.Extra = extraOf(cell.rest())
	return row
}

func prefillCell(row schema.Result, size string, cell *node) schema.Result {
	row.Phase, row.Concurrency = schema.PhasePrefill, new(1)
	if tokens, err := schema.ParseTokens(size); err == nil {
		row.InputTokens = &tokens
	}
	row.InputTokS, row.TTFTP50 = cell.number("tok_per_sec"), positive(scaled(cell.number("ttft_seconds"), inSeconds))
	row.MeanInputTokens, row.Completed = cell.number("prompt_tokens"), positive(cell.count("samples"))
	row.Extra = extraOf(cell.rest())
	return row
}

func decodeRequests(cell *node, point int) []schema.Request {
	var requests []schema.Request
	for _, sample := range cell.get("request_samples").all() {
		request := schema.Request{
			Status: schema.StatusCancelled, TTFT: positive(inMS(sample.get("ttft"))), E2E: positive(inMS(sample.get("latency"))),
			TPOT:        positive(inMS(sample.get("inter_token_latency_avg"))),
			InputTokens: positive(sample.count("input_tokens")), OutputTokens: positive(sample.count("output_tokens")),
		}
		if sample.get("completed").Bool() {
			request.Status = schema.StatusOK
		}
		requests = append(requests, request)
	}
	return inOrder(requests, point)
}
