package tool

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

var evalscopeJSON = JSONFormat{
	Name: "evalscope summary",
	Matches: func(r *jsondoc.Value) bool {
		return r.Has("Succeed requests", "Number of concurrency") || r.Has("Success Requests", "Req Throughput (req/s)")
	},
	Read: func(f *File, r *jsondoc.Value) {
		f.printed = labels{}
		f.printed.addNumbers(r, "")
		row, _ := evalscopeResult(f.printed, nil) // every value is a number
		f.Add(nil, row)
	},
}

// evalscopePercentiles has a record for each percentile.
var evalscopePercentiles = JSONFormat{
	Name: "evalscope percentiles",
	Matches: func(r *jsondoc.Value) bool {
		return (r.Has("Percentiles") || r.Has("Percentile")) && r.Has("Latency (s)", "Input tokens")
	},
	Read: func(f *File, r *jsondoc.Value) {
		if f.printed == nil {
			f.printed = labels{}
		}
		percentile := r.Text("Percentiles", "Percentile")
		f.LeaveOut(percentile, f.printed.addNumbers(r, percentile+" ")...)
		f.Accompanies("it holds evalscope's percentiles, which are read with the summary beside them")
	},
}

var evalscopeArguments = JSONFormat{
	Name:    "evalscope arguments",
	Matches: func(r *jsondoc.Value) bool { return r.Has("parallel", "number", "outputs_dir", "max_prompt_length") },
	Read: func(f *File, r *jsondoc.Value) {
		f.settings = argumentsOf(r)
		f.Accompanies("it holds evalscope's arguments, which are read with the summary beside them")
	},
}

// addNumbers takes an object's numbers as if they were printed, and returns them. -1 stands for none.
func (l labels) addNumbers(r *jsondoc.Value, prefix string) (numbers []float64) {
	for name, value := range r.All() {
		if x := numberIn(value.String()); x != nil && *x >= 0 {
			l[prefix+strings.ToLower(name)] = labelled{value: strconv.FormatFloat(*x, 'f', -1, 64)}
			numbers = append(numbers, *x)
		}
	}
	return numbers
}

// evalscopeResult reads a summary under the labels of any version. A percentile's label is as "50% ttft (s)".
func evalscopeResult(printed labels, settings arguments) (schema.Result, error) {
	v := &labelReader{labels: printed}
	var row schema.Result
	row.Source = "evalscope"
	row.Concurrency = record.Rounded(v.Number("number of concurrency", "concurrency"))
	row.Rate = v.Number("request rate (req/s)")
	row.DurationS = v.Number("time taken for tests (s)", "test duration (s)")
	row.Completed = record.Rounded(v.Number("succeed requests", "success requests"))
	row.Failed = record.Rounded(v.Number("failed requests"))
	row.RequestPerS = v.Number("request throughput (req/s)", "req throughput (req/s)", "average qps")
	row.OutputTokS = record.Positive(v.Number("output token throughput (tok/s)", "output throughput (tok/s)",
		"throughput(average tokens/s)"))
	row.TotalTokS = record.Positive(v.Number("total token throughput (tok/s)", "total throughput (tok/s)"))
	completeThroughput(&row.Throughput) // its own input throughput divides by TTFT
	row.MeanInputTokens = v.Number("average input tokens per request", "avg input tokens")
	row.MeanOutputTokens = v.Number("average output tokens per request", "avg output tokens")
	setEvalScopeLatencies(&row, v)
	settings.describeEvalScope(&row)
	extra := v.Rest()
	maps.DeleteFunc(extra, func(label string, _ any) bool { return percentileLabel.MatchString(label) })
	row.Extra = record.ExtraOf(extra)
	return row, v.err
}

var percentileLabel = lazy.MustCompile(`^(\d+%|min|max) `)

func setEvalScopeLatencies(row *schema.Result, v *labelReader) {
	timing := func(names ...string) (first *float64) {
		for _, name := range names {
			first = cmp.Or(first, v.Number(name+" (ms)"), record.Scaled(v.Number(name+" (s)"), inSeconds))
		}
		return first
	}
	of := func(short, long string) stats {
		return stats{
			timing("average "+long, "avg "+short, short),
			timing("50% " + short), timing("90% " + short), timing("95% " + short), timing("99% " + short),
		}
	}
	found := latencies{
		ttft: of("ttft", "time to first token"), tpot: of("tpot", "time per output token"),
		itl: of("itl", "inter-token latency"), e2e: of("latency", "latency"),
	}
	// Before 0.17, time per output token meant three other things in turn.
	isOld := v.labels["average package latency (s)"].value != "" || v.labels["average qps"].value != ""
	if isOld && found.itl == (stats{}) {
		copy(found.itl[1:], found.tpot[1:]) // these were the gaps between chunks
		clear(found.tpot[1:])
	}
	if isOld && found.tpot[0] != nil && !found.bearOutTPOT(row.MeanOutputTokens) {
		v.used["average time per output token (s)"] = false // so that extra has it
		found.tpot = stats{}
		row.Warnings = append(row.Warnings, "no TPOT: this version of evalscope means another quantity by it")
	}
	row.Latency = found.columns()
	if record.ValueOr(row.MeanOutputTokens, 0) > 2 && agree(row.TTFTMean, row.E2EMean, 0.001) {
		record.DropTimings(row, "the first token came with the last, as it does without --stream")
	}
}

func (a arguments) describeEvalScope(row *schema.Result) {
	row.Model = a["model"]
	row.Dataset = a["dataset"]
	row.StartedAt = timeInPath(a["outputs_dir"])
	row.Rate = cmp.Or(row.Rate, record.Positive(numberIn(a["rate"])))
	switch url := a["url"]; {
	case strings.HasSuffix(url, "/chat/completions"):
		row.API = schema.APIChat
	case strings.HasSuffix(url, "/completions"):
		row.API = schema.APICompletions
	}
	if a["multi_turn"] == "true" {
		row.Options = record.With(row.Options, schema.OptionTurns, cmp.Or(a["max_turns"], "all"))
	}
	shortest, longest := a.count("min_prompt_length"), a.count("max_prompt_length")
	if row.Dataset == "random" && shortest != nil && longest != nil {
		row.InputTokens = nominal(new((*shortest+*longest)/2), row.MeanInputTokens)
	}
	row.OutputTokens = nominal(a.count("max_tokens"), row.MeanOutputTokens)
}

var (
	evalscopePoint = lazy.MustCompile(`^(parallel|rate)_[\d.]+_number_\d+$`)
	evalscopeSides = strings.Fields(`benchmark.log performance_summary.txt workload_throughput.json
		workload_timeline.json trace_summary.json benchmark_data.db`)
)

// joinEvalScope completes each summary from the files beside it, and makes one run of a command's loads.
func joinEvalScope(folders map[string][]*File, open func(path string) *File) {
	runs := map[string][]*File{}
	for _, path := range slices.Sorted(maps.Keys(folders)) {
		for _, f := range folders[path] {
			if f.base() != "benchmark_summary.json" || !f.isDamaged() && !f.isOneResultOf(evalscopeJSON.Name) {
				continue
			}
			top := path
			if evalscopePoint.MatchString(filepath.Base(path)) {
				top = filepath.Dir(path)
			}
			runs[top] = append(runs[top], f)
			if f.Err == nil {
				f.completeSummary(folders[path], open)
			}
		}
	}
	for top, points := range runs {
		whole := joinPoints(points, byLoad)
		if whole == nil || !whole.InFolder && len(points) == 1 {
			continue
		}
		whole.nameAfter(top)
		for _, point := range points {
			withdrawEvalScopeSides(slices.Concat(folders[top], folders[point.folder()]), whole)
		}
	}
}

func (f *File) completeSummary(folder []*File, open func(path string) *File) {
	if side := f.beside("benchmark_percentile.json", folder, open); side.Format == evalscopePercentiles.Name {
		f.Err = side.Err
		maps.Copy(f.printed, side.printed)
		f.takeOver(side)
	}
	var settings arguments
	if side := f.beside("benchmark_args.json", folder, open); side.Format == evalscopeArguments.Name {
		settings = side.settings
		f.takeOver(side)
	}
	row, _ := evalscopeResult(f.printed, settings) // every value is a number
	record.Settle(&row)
	f.Runs[0].Rows[0] = row
}

// withdrawEvalScopeSides passes over the files in which evalscope tells the same run again.
func withdrawEvalScopeSides(folder []*File, whole *File) {
	for _, f := range folder {
		if !slices.Contains(evalscopeSides, f.base()) {
			continue
		}
		if f.Format == evalscopeConsole.Name { // in some versions, each load's summary replaces the last one's
			f.Runs = slices.DeleteFunc(f.Runs, func(run *record.Run) bool { return holdsPoint(whole.Runs[0], &run.Rows[0]) })
			if len(f.Runs) > 0 {
				continue
			}
		}
		f.Err = nil
		f.Withdraw("it belongs to the summaries in %s", whole.ShownPath())
	}
}

// holdsPoint allows for the rounding of what was printed.
func holdsPoint(run *record.Run, printed *schema.Result) bool {
	return slices.ContainsFunc(run.Rows, func(row schema.Result) bool {
		sameCount := record.ValueOr(row.Completed, 0) == record.ValueOr(printed.Completed, 0)
		return sameCount && math.Abs(record.ValueOr(row.DurationS, 0)-record.ValueOr(printed.DurationS, 0)) < 0.01
	})
}
