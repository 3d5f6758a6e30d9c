package tool

import (
	"cmp"
	"strconv"
	"strings"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/schema"
)

var decodeBenchJSON = JSONFormat{
	Name: "llm-inference-bench JSON",
	Matches: func(r *jsondoc.Value) bool {
		return r.Has("metadata", "results") &&
			(r.Has("results.0.aggregate_tps", "results.0.context_tokens") || r.Has("summary_table", "prefill"))
	},
	Read:     readDecodeBench,
	Condense: map[string]jsondoc.Condenser{"event_log": dropped},
}

// Values of aggregate_tps for a cell that was not run.
const (
	cellTooLarge = -1
	cellSkipped  = -2
)

// readDecodeBench makes one run of the decode cells, the prefill sizes and the bursts.
func readDecodeBench(f *File, r *jsondoc.Value) {
	base := decodeBenchBase(r)
	var rows []schema.Result
	var requests []schema.Request
	cells := func(name string) {
		for _, cell := range r.Get(name).All() {
			if record.ValueOr(cell.Number("aggregate_tps"), 0) == cellSkipped {
				f.Notef("left out the cells that were skipped by hand")
				continue
			}
			row := decodeCell(base, cell, name == "burst_results")
			row.OutputTokens = r.Count("metadata.max_tokens")
			requests = append(requests, decodeRequests(cell, len(rows))...)
			rows = append(rows, row)
		}
	}
	cells("results")
	for size, cell := range r.Get("prefill").All() {
		if row := prefillCell(base, size, cell); record.HasMetric(&row) {
			rows = append(rows, row)
		}
	}
	cells("burst_results")
	f.Add(requests, rows...)
}

func decodeBenchBase(r *jsondoc.Value) (row schema.Result) {
	meta, machine := r.Get("metadata"), r.Get("startup_diagnostics")
	row.Source = "llm-inference-bench"
	row.SourceVersion = meta.Text("version")
	row.StartedAt = meta.Time("timestamp")
	row.Model, row.API = meta.Text("model"), schema.APIChat
	if engine := meta.Text("engine"); !strings.HasPrefix(engine, "openai") {
		row.Engine = engine
	}
	row.URL, row.Host = cmp.Or(machine.Text("server_url"), meta.Text("server")), machine.Text("hostname")
	// nvidia-smi ran beside the client, which says nothing of a server elsewhere.
	if !strings.Contains(row.URL, "localhost") && !strings.Contains(row.URL, "127.0.0.1") &&
		!strings.Contains(row.URL, "0.0.0.0") {
		return row
	}
	first, _, _ := strings.Cut(machine.Text("nvidia_smi_query.stdout"), "\n")
	_, query, _ := strings.Cut(machine.Text("nvidia_smi_query.cmd.1"), "=")
	names, values := strings.Split(cmp.Or(query, "index,name,driver_version"), ","), strings.Split(first, ", ")
	for i := range min(len(names), len(values)) {
		switch watts, err := strconv.ParseFloat(strings.TrimSuffix(values[i], " W"), 64); {
		case len(values) < 2: // an error message
		case names[i] == "name":
			row.GPU = values[i]
		case names[i] == "driver_version":
			row.Driver = values[i]
		case names[i] == "power.limit" && err == nil:
			row.PowerLimitW = record.Finite(watts)
		}
	}
	return row
}

func decodeCell(row schema.Result, cell *jsondoc.Value, burst bool) schema.Result {
	row.Phase = schema.PhaseDecode
	if burst || cell.Text("benchmark_mode") == "request-count" { // whole requests, prefill included
		row.Phase = schema.PhaseServe
	}
	row.Concurrency, row.InputTokens = cell.Count("concurrency"), record.Positive(cell.Count("context_tokens"))
	row.OutputTokS = cell.Number("aggregate_tps")
	if record.ValueOr(row.OutputTokS, 0) == cellTooLarge {
		row.Status = schema.StatusOverCapacity
		return row
	}
	row.DurationS = cell.Number("measurement_seconds")
	row.Completed = cell.Count("completed_request_count")
	row.Failed = cell.Count("num_errors")
	row.MeanInputTokens, row.MeanOutputTokens = cell.Number("input_seq_len_avg"), cell.Number("output_seq_len_avg")
	row.UserTokS = cell.Number("output_tps_per_user_p50")
	row.AvgActive = record.Positive(cell.Number("avg_running_reqs"))
	row.Latency = latencies{
		ttft: statsOf(cell, "ttft_%s", inSeconds), tpot: statsOf(cell, "inter_token_latency_%s", inSeconds),
		// Its percentiles of ITL are of means.
		itl: stats{record.Scaled(cell.Number("chunk_inter_token_latency_avg"), inSeconds)},
		e2e: statsOf(cell, "request_latency_%s", inSeconds),
	}.columns()
	switch source := cell.Text("aggregate_source"); {
	case strings.Contains(source, "usage"):
		row.TokenSource = schema.TokensFromUsage
	case strings.Contains(source, "chunk"):
		row.TokenSource = schema.TokensFromChunks
	}
	row.Status = schema.StatusOK
	if record.Positive(row.OutputTokS) == nil {
		row.Status = schema.StatusFailed
	} else if cell.Get("capacity_limited").Bool() || cell.Get("underfilled").Bool() {
		row.Warnings = []string{"the server ran fewer requests at once than were sent"}
	}
	row.Extra = record.ExtraOf(cell.Rest())
	return row
}

func prefillCell(row schema.Result, size string, cell *jsondoc.Value) schema.Result {
	row.Phase, row.Concurrency = schema.PhasePrefill, new(1)
	if tokens, err := schema.ParseTokens(size); err == nil {
		row.InputTokens = &tokens
	}
	row.InputTokS = cell.Number("tok_per_sec")
	row.TTFTP50 = record.Positive(record.Scaled(cell.Number("ttft_seconds"), inSeconds))
	row.MeanInputTokens, row.Completed = cell.Number("prompt_tokens"), record.Positive(cell.Count("samples"))
	row.Extra = record.ExtraOf(cell.Rest())
	return row
}

func decodeRequests(cell *jsondoc.Value, point int) []schema.Request {
	var requests []schema.Request
	for _, sample := range cell.Get("request_samples").All() {
		request := schema.Request{
			Status:       schema.StatusCancelled,
			TTFT:         record.Positive(inMS(sample.Get("ttft"))),
			E2E:          record.Positive(inMS(sample.Get("latency"))),
			TPOT:         record.Positive(inMS(sample.Get("inter_token_latency_avg"))),
			InputTokens:  record.Positive(sample.Count("input_tokens")),
			OutputTokens: record.Positive(sample.Count("output_tokens")),
		}
		if sample.Get("completed").Bool() {
			request.Status = schema.StatusOK
		}
		requests = append(requests, request)
	}
	return inOrder(requests, point)
}
