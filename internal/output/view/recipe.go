package view

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"perfdb/schema"
)

// Recipe shows what a reader needs to repeat a run: its hardware and software,
// the server's launch, the command that measures it, and the results. The
// command is empty where the run does not say what load it offered.
func Recipe(rows []schema.Result, command string) Blocks {
	var out Blocks
	run := rows[0]
	out.Heading(Title(run))
	out.Table(recipeFacts(run))
	if IsSimulated(run.Setup) {
		out.Line(Doubtful, "These numbers are simulated.")
	}

	out.Heading("Start the server")
	if run.LaunchCmd == "" {
		out.Line(Plain, "The launch command was not recorded.")
	} else {
		out.Code("sh", run.LaunchCmd)
	}

	out.Heading("Measure it")
	switch {
	case command == "":
		out.Line(Plain, "The run does not say what load it offered.")
	case run.Source != schema.SourcePerfdb:
		out.Line(Plain, "The results are from "+run.Source+". This offers the same nominal lengths and load:")
		fallthrough
	default:
		out.Code("sh", command)
	}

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

func recipeFacts(run schema.Result) Table {
	table := Table{Columns: []Column{{Title: "setup"}, {Title: "value"}}}
	add := func(label string, parts ...string) {
		if parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" }); len(parts) > 0 {
			table.Add(label, strings.Join(parts, ", "))
		}
	}
	labelled := func(before, value, after string) string {
		if value == "" || value == Unknown {
			return ""
		}
		return strings.TrimSpace(before + value + after)
	}
	add("Hardware", cmp.Or(Hardware(run.Setup), "not recorded"), labelled("", Optional(run.GPUMemoryGB), " GB each"),
		labelled("", Optional(run.PowerLimitW), " W limit"), labelled("driver ", run.Driver, ""))
	add("Engine", strings.TrimSpace(run.Engine+" "+run.EngineVersion), labelled("commit ", run.EngineCommit, ""))
	add("Image", run.Image)
	add("Model", run.Model, labelled("revision ", run.ModelRevision, ""))
	add("Precision", labelled("", run.Quantization, " weights"), labelled("", run.KVCacheDtype, " KV cache"))
	add("Parallelism", labelled("tp ", OptionalInt(run.TP), ""), labelled("dp ", OptionalInt(run.DP), ""), labelled("pp ", OptionalInt(run.PP), ""))
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(run.Env)) {
		variables = append(variables, name+"="+run.Env[name])
	}
	add("Environment", variables...)
	add("Measured", labelled("", Timestamp(run.StartedAt), ""), strings.TrimSpace(run.Source+" "+run.SourceVersion), "run "+run.RunID)
	return table
}
