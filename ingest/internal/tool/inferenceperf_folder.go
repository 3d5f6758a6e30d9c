package tool

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/plan/inferenceperf"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

// A report's name, with its prefix, is all that says which stage it is.
var reportName = lazy.MustCompile(`^(.*?)(stage_(\d{1,6})|summary|per_request|adapter_.*)_lifecycle_metrics\.json$`)

// A reportSet is the files that one run of inference-perf wrote.
type reportSet struct {
	stages   map[int]*File
	requests []*File
	pooled   []*File // the summary and the adapters, which count the stages' requests again
}

// joinInferencePerf makes one run of inference-perf's stages and config.
func joinInferencePerf(folder []*File, open func(path string) *File) {
	sets := map[string]*reportSet{}
	setOf := func(prefix string) *reportSet {
		if sets[prefix] == nil {
			sets[prefix] = &reportSet{stages: map[int]*File{}}
		}
		return sets[prefix]
	}
	for _, f := range folder {
		match := reportName.FindStringSubmatch(f.base())
		damaged := f.isDamaged()
		if match != nil && match[2] == "per_request" && f.requests != nil {
			setOf(match[1]).requests = []*File{f}
		}
		if match == nil || !damaged && (f.Format != inferencePerfReport.Name || len(f.Runs) != 1) {
			continue
		}
		set := setOf(match[1])
		switch stage, err := strconv.Atoi(match[3]); {
		case err == nil:
			set.stages[stage] = f
		case damaged:
		case match[2] == "summary":
			set.pooled = slices.Insert(set.pooled, 0, f)
		default:
			set.pooled = append(set.pooled, f)
		}
	}
	for prefix, set := range sets {
		if whole := set.join(); whole != nil {
			whole.configure(configBeside(whole, prefix, folder, open), set)
			if whole.InFolder || len(set.stages) > 1 {
				whole.nameAfterFolder(prefix)
			}
		}
	}
}

// join moves every stage into the first, and returns it.
func (s *reportSet) join() *File {
	var stages []*File
	for _, number := range slices.Sorted(maps.Keys(s.stages)) {
		stages = append(stages, s.stages[number])
	}
	all := slices.Concat(stages, s.pooled)
	if i := slices.IndexFunc(stages, func(f *File) bool { return f.Err != nil }); i >= 0 {
		for _, f := range slices.Concat(all, s.requests) {
			f.Withdraw("its run is incomplete until %s is mended or removed", stages[i].base())
		}
		return nil
	}
	if len(all) == 0 {
		return nil
	}
	whole := all[0]
	for i, f := range all[1:] {
		if i+1 < len(stages) {
			whole.Extend(whole.Runs[0], f.Runs[0])
			f.absorb()
		} else if len(stages) > 0 || strings.HasSuffix(whole.base(), "summary_lifecycle_metrics.json") {
			f.Withdraw("it pools requests that the reports beside it count already")
		}
	}
	return whole
}

// configBeside finds the run's config among the inputs, or where the tool saves it.
func configBeside(f *File, prefix string, folder []*File, open func(path string) *File) *inferenceperf.Config {
	var configs []*File
	for _, other := range folder {
		if other.config != nil {
			configs = append(configs, other)
		}
	}
	i := slices.IndexFunc(configs, func(config *File) bool { return record.Stem(config.Path) == prefix+"config" })
	if i < 0 {
		saved := open(filepath.Join(filepath.Dir(f.Path), prefix+"config.yaml"))
		if saved.config != nil || len(configs) != 1 {
			return saved.config
		}
	}
	configs[max(i, 0)].absorb()
	return configs[max(i, 0)].config
}

// configure adds what the config says to every stage.
func (f *File) configure(config *inferenceperf.Config, set *reportSet) {
	if config == nil {
		return
	}
	run, stated := f.Runs[0], config.Stated
	for i := range run.Rows {
		row := &run.Rows[i]
		row.Model = stated.Model
		row.URL = stated.URL
		row.Engine = stated.Engine
		row.API = stated.API
		row.Dataset = stated.Dataset
		row.InputTokens = stated.InputMean
		row.OutputTokens = stated.OutputMean
		if len(set.stages) == 0 { // a summary does not say its load
			row.Concurrency = cmp.Or(row.Concurrency, stated.Concurrency)
			if row.Concurrency == nil {
				row.Rate = cmp.Or(stated.Rate, row.Rate)
			}
		}
	}
	run.Amend(func(row *schema.Result) { config.Describe(&row.Workload) })
}

func (f *File) nameAfterFolder(prefix string) {
	f.nameAfter(f.folder())
	prefix = strings.Trim(prefix, "_-. ")
	if prefix != "" {
		f.Name += "/" + prefix
	}
}
