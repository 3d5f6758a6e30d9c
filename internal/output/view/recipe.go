package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"perfdb/schema"
)

// Recipe shows what a reader needs to repeat a run: its hardware and software,
// the commands that start the server and measure it, and the results. A
// command is empty where the run does not say enough for it.
func Recipe(rows []schema.Result, start, command string) Blocks {
	var out Blocks
	run := rows[0]
	out.Heading(Title(run))
	out.Table(recipeFacts(run))
	if IsSimulated(run.Setup) {
		out.Line(Doubtful, "These numbers are simulated.")
	}

	out.Heading("Start the server")
	if start == "" {
		out.Line(Plain, "The launch command was not recorded.")
	} else {
		out.Code("sh", start)
	}

	out.Heading("Measure it")
	out.Add(RepeatCommand(run, command)...)

	out.Heading("Results")
	if run.RunStatus == schema.RunInterrupted {
		out.Line(Doubtful, "The run was interrupted, so points are missing.")
	}
	out.Add(Results(rows, Page)...)
	for _, warning := range PointWarnings(rows) {
		out.Line(Doubtful, "Note: "+warning)
	}
	return out
}

// RepeatCommand shows the command that measures a run again, which is empty if there is none.
func RepeatCommand(run schema.Result, command string) Blocks {
	var out Blocks
	if command == "" {
		out.Line(Faint, "The run does not say what load it offered.")
		return out
	}
	if run.Source != schema.SourcePerfdb {
		out.Line(Plain, "The results are from "+run.Source+". This offers the same nominal lengths and load:")
	}
	out.Code("sh", command)
	return out
}

func recipeFacts(run schema.Result) Table {
	table := Table{Columns: []Column{{Title: "setup"}, {Title: "value"}}}
	add := func(label string, parts ...string) {
		if value := JoinKnown(", ", parts...); value != "" {
			table.Add(label, value)
		}
	}
	known := func(format, value string) string {
		if value == "" || value == Unknown {
			return ""
		}
		return fmt.Sprintf(format, value)
	}
	add("Hardware", cmp.Or(Hardware(run.Setup), "not recorded"), known("%s GB each", Optional(run.GPUMemoryGB)),
		known("%s W limit", Optional(run.PowerLimitW)), known("driver %s", run.Driver))
	add("Engine", JoinKnown(" ", run.Engine, run.EngineVersion), known("commit %s", run.EngineCommit))
	add("Image", run.Image)
	add("Model", run.Model, known("revision %s", run.ModelRevision))
	add("Precision", known("%s weights", run.Quantization), known("%s KV cache", run.KVCacheDtype))
	add("Parallelism",
		known("tp %s", OptionalInt(run.TP)), known("dp %s", OptionalInt(run.DP)), known("pp %s", OptionalInt(run.PP)))
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(run.Env)) {
		variables = append(variables, name+"="+run.Env[name])
	}
	add("Environment", variables...)
	add("Measured",
		known("%s", MarkGuessed(Timestamp(run.StartedAt), run.DateIsGuessed())), JoinKnown(" ", run.Source, run.SourceVersion), "run "+run.RunID)
	return table
}
