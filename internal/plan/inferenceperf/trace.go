package inferenceperf

import (
	"fmt"
	"path/filepath"

	"perfdb/internal/text/input"
)

// traceReplay is for the tool's two halves of a trace: times under load, and lengths under data.
func (r *reader) traceReplay(load, data input.Node) {
	times, lengths := load.Get("trace"), data.Get("trace")
	r.checkKeys(times, "load.trace.", "file format", "")
	r.checkKeys(lengths, "data.trace.", "file format", "")
	file := times.Get("file")
	switch {
	case !file.IsSet():
		r.fail(load.Get("type"), "load.type trace_replay needs load.trace.file")
	case word(data.Get("type")) != "random" || filepath.Clean(lengths.Get("file").Text) != filepath.Clean(file.Text):
		r.refuse(file, "a trace's times with other lengths",
			"give data.type random, and the same file as data.trace.file")
	}
	r.set("trace", file)
	r.config.Stages = make([][]Setting, max(len(load.Get("stages").Items), 1)) // each replays all of it
}

func (r *reader) sessionReplay(load, data input.Node) {
	if kind := data.Get("type"); word(kind) != "weka_trace_replay" {
		r.refuse(kind, "load.type trace_session_replay of data.type "+kind.Text, "use weka_trace_replay")
		return
	}
	r.wekaTraces(data.Get("weka_trace_replay"))
	stages := load.Get("stages")
	if stages.Kind != input.Sequence || !stages.IsSet() {
		r.fail(stages, "load.stages must list at least one stage")
	}
	for _, stage := range stages.Items {
		r.checkKeys(stage, "load.stages.", "concurrent_sessions num_sessions timeout", "session_rate")
		var settings []Setting
		if streams := stage.Get("concurrent_sessions"); r.number(streams, 0) > 0 {
			settings = append(settings, Setting{"concurrency", streams})
		}
		if count := stage.Get("num_sessions"); count.IsSet() {
			settings = append(settings, Setting{"conversations", count})
		}
		if stage.Get("timeout").IsSet() {
			r.note("a stage's timeout has no effect: perfdb waits while the server is sending (--stall-timeout)")
		}
		r.config.Stages = append(r.config.Stages, settings)
	}
	if len(stages.Items) > 1 {
		r.note("each stage replays the first conversations, from a cold cache, where inference-perf takes the next ones")
	}
	r.set("session-header", r.sessionHeader)
}

func (r *reader) wekaTraces(weka input.Node) {
	// perfdb forces each reply's length, keeps conversations apart and calls no tool, so most of these have no effect.
	r.checkKeys(weka, "data.weka_trace_replay.",
		"trace_directory trace_files hf_dataset_path trace_idle_gap_cap_seconds max_wait_ms use_think_time_only "+
			"use_static_model static_model_name default_block_size num_dataset_entries datagen_workers "+
			"default_max_tokens override_tool_call_max_tokens tool_choice_mode bad_tool_call_handling "+
			"inject_random_session_id predecessor_wait_timeout_sec include_errors skip_invalid_files",
		"filter duplicate_sessions_target model_mapping ignore_trace_delays")
	folder, files := weka.Get("trace_directory"), weka.Get("trace_files")
	switch {
	case len(files.Items) > 1:
		r.fail(files, "trace_files lists several; put them in a folder, and give it as trace_directory")
	case len(files.Items) == 1:
		r.set("trace", files.Items[0])
	case folder.IsSet():
		r.set("trace", folder)
	default:
		r.fail(weka, "perfdb downloads nothing, so give the Weka files as data.weka_trace_replay.trace_directory")
	}
	wait := weka.Get("max_wait_ms")
	longest := min(r.number(wait, 15_000), 1000*r.number(weka.Get("trace_idle_gap_cap_seconds"), 60))
	r.set("max-gap", derived(wait, fmt.Sprintf("%.0fms", max(longest, 1))))
	if r.config.Stated.Model == "" {
		r.set("model", weka.Get("static_model_name"))
	}
}
