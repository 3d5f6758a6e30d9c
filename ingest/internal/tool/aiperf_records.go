package tool

import (
	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// aiperfRecords is profile_export.jsonl, with a line for each request.
var aiperfRecords = JSONFormat{
	Name:    "AIPerf requests",
	Matches: func(r *jsondoc.Value) bool { return r.Has("metadata.request_start_ns", "metrics") },
	Read:    readAIPerfRecord,
}

func readAIPerfRecord(f *File, r *jsondoc.Value) {
	log := f.requestLog(sourceAIPerf)
	meta, values := r.Get("metadata"), r.Get("metrics")
	if meta.Text("benchmark_phase") == "warmup" {
		return
	}
	milliseconds := func(name string) *float64 {
		metric := values.Get(name)
		if u := spelling.Units[metric.Text("unit")]; u.Kind == spelling.KindTime {
			return record.Positive(record.Scaled(metric.Number("value"), u.Factor))
		}
		return nil
	}
	request := schema.Request{
		Status: schema.StatusOK, StartMS: ratio(meta.Number("request_start_ns"), new(1e6)),
		TTFT:         milliseconds("time_to_first_token"),
		TPOT:         milliseconds("inter_token_latency"),
		E2E:          milliseconds("request_latency"),
		InputTokens:  values.Count("input_sequence_length.value"),
		OutputTokens: values.Count("output_sequence_length.value"),
	}
	if failure := r.Get("error"); failure.IsObject() {
		request.Status = schema.StatusFailed
		request.Error = failureCause(failure.Text("code") + " " + failure.Text("type"))
	}
	log.gaps.Reset()
	if chunks := values.Get("inter_chunk_latency"); chunks.Text("unit") == "ms" {
		count, longest := 1, 0.0
		for gap := range jsondoc.NumbersIn(chunks.Get("value").Raw) {
			count, longest = count+1, max(longest, gap)
			log.gaps.Add(max(gap, 0))
		}
		request.Chunks, request.ITLMax = &count, &longest
	}
	log.add(request, &log.gaps)
}
