package ingest

import "perfdb/schema"

// aiperfRecords is profile_export.jsonl, with a line for each request.
var aiperfRecords = jsonFormat{
	name:    "AIPerf requests",
	matches: func(r *node) bool { return r.has("metadata.request_start_ns", "metrics") },
	read:    readAIPerfRecord,
}

func readAIPerfRecord(d *draft, r *node) {
	log := d.requestLog(sourceAIPerf)
	meta, values := r.get("metadata"), r.get("metrics")
	if meta.text("benchmark_phase") == "warmup" {
		return
	}
	milliseconds := func(name string) *float64 {
		metric := values.get(name)
		if u := units[metric.text("unit")]; u.kind == kindTime {
			return positive(scaled(metric.number("value"), u.factor))
		}
		return nil
	}
	request := schema.Request{
		Status: schema.StatusOK, StartMS: ratio(meta.number("request_start_ns"), new(1e6)),
		TTFT: milliseconds("time_to_first_token"), TPOT: milliseconds("inter_token_latency"), E2E: milliseconds("request_latency"),
		InputTokens: values.count("input_sequence_length.value"), OutputTokens: values.count("output_sequence_length.value"),
	}
	if failure := r.get("error"); failure.IsObject() {
		request.Status = schema.StatusFailed
		request.Error = failureCause(failure.text("code") + " " + failure.text("type"))
	}
	log.gaps.Reset()
	if chunks := values.get("inter_chunk_latency"); chunks.text("unit") == "ms" {
		count, longest := 1, 0.0
		for gap := range numbersIn(chunks.get("value").Raw) {
			count, longest = count+1, max(longest, gap)
			log.gaps.Add(max(gap, 0))
		}
		request.Chunks, request.ITLMax = &count, &longest
	}
	log.add(request, &log.gaps)
}
