package ingest

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"perfdb/schema"
)

// A report's name, with its prefix, is all that says which stage it is.
var reportName = regexp.MustCompile(`^(.*?)(stage_(\d{1,6})|summary|per_request|adapter_.*)_lifecycle_metrics\.json$`)

// A reportSet is the files that one run of inference-perf wrote.
type reportSet struct {
	stages   map[int]*draft
	requests []*draft
	pooled   []*draft // the summary and the adapters, which count the stages' requests again
}

// joinInferencePerf makes one run of a folder's stages and config.
func joinInferencePerf(folder []*draft) {
	sets := map[string]*reportSet{}
	setOf := func(prefix string) *reportSet {
		if sets[prefix] == nil {
			sets[prefix] = &reportSet{stages: map[int]*draft{}}
		}
		return sets[prefix]
	}
	for _, d := range folder {
		match := reportName.FindStringSubmatch(d.base())
		damaged := d.err != nil && !errors.Is(d.err, ErrUnknownFormat)
		if match != nil && match[2] == "per_request" && d.requests != nil {
			setOf(match[1]).requests = []*draft{d}
		}
		if match == nil || !damaged && (d.format != inferencePerfReport.name || len(d.runs) != 1) {
			continue
		}
		set := setOf(match[1])
		switch stage, err := strconv.Atoi(match[3]); {
		case err == nil:
			set.stages[stage] = d
		case damaged:
		case match[2] == "summary":
			set.pooled = slices.Insert(set.pooled, 0, d)
		default:
			set.pooled = append(set.pooled, d)
		}
	}
	for prefix, set := range sets {
		if whole := set.join(); whole != nil {
			whole.configure(configBeside(whole, prefix, folder), set)
			if whole.inFolder || len(set.stages) > 1 {
				whole.nameAfterFolder(prefix)
			}
		}
	}
}

// join moves every stage into the first, and returns it.
func (s *reportSet) join() *draft {
	var stages []*draft
	for _, number := range slices.Sorted(maps.Keys(s.stages)) {
		stages = append(stages, s.stages[number])
	}
	all := slices.Concat(stages, s.pooled)
	if i := slices.IndexFunc(stages, func(d *draft) bool { return d.err != nil }); i >= 0 {
		for _, d := range slices.Concat(all, s.requests) {
			d.withdraw("its run is incomplete until %s is mended or removed", stages[i].base())
		}
		return nil
	}
	if len(all) == 0 {
		return nil
	}
	whole := all[0]
	for i, d := range all[1:] {
		if i+1 < len(stages) {
			whole.place(whole.runs[0], d.runs[0].rows[0])
			d.absorb()
		} else if len(stages) > 0 || strings.HasSuffix(whole.base(), "summary_lifecycle_metrics.json") {
			d.withdraw("it pools requests that the reports beside it count already")
		}
	}
	return whole
}

// configBeside finds the run's config among the inputs, or where the tool saves it.
func configBeside(d *draft, prefix string, folder []*draft) *node {
	var configs []*draft
	for _, other := range folder {
		if other.config != nil {
			configs = append(configs, other)
		}
	}
	i := slices.IndexFunc(configs, func(config *draft) bool { return stem(config.path) == prefix+"config" })
	if i < 0 {
		saved := &draft{settings: d.settings, path: filepath.Join(filepath.Dir(d.path), prefix+"config.yaml"), inFolder: true}
		if saved.open(); saved.config != nil || len(configs) != 1 {
			return saved.config
		}
	}
	configs[max(i, 0)].absorb()
	return configs[max(i, 0)].config
}

// configure adds what the config says to every stage.
func (d *draft) configure(config *node, set *reportSet) {
	rows := d.runs[0].rows
	if config == nil {
		return
	}
	for i := range rows {
		row := &rows[i]
		row.Model, row.URL = config.text("server.model_name"), config.text("server.base_url")
		row.Engine = config.text("server.type")
		row.API = map[string]string{"completion": schema.APICompletions, "chat": schema.APIChat}[config.text("api.type")]
		row.Dataset = strings.ToLower(config.text("data.type"))
		if row.Dataset == "random" || row.Dataset == "synthetic" {
			row.InputTokens, row.OutputTokens = config.count("data.input_distribution.mean"), config.count("data.output_distribution.mean")
		}
		if only := config.get("load.stages.0"); len(set.stages) == 0 && !config.has("load.stages.1") {
			if row.Concurrency = cmp.Or(row.Concurrency, only.count("concurrency_level")); row.Concurrency == nil {
				row.Rate = only.number("rate")
			}
		}
	}
}

func (d *draft) nameAfterFolder(prefix string) {
	folder, _ := filepath.Abs(filepath.Dir(d.path)) // without a working folder, the name is "."
	d.name = filepath.Base(folder)
	if prefix = strings.Trim(prefix, "_-. "); prefix != "" {
		d.name += "/" + prefix
	}
	d.covers = filepath.Dir(d.path)
}
