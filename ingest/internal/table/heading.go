package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// A field says what a table's column holds.
type field struct {
	heading string
	key     schema.Key    // its Column has no name where the cells go to extra
	unit    spelling.Unit // of bare numbers; zero if the heading gives none
	stated  bool          // the heading is a column's name, or was mapped
	mapped  bool
	doubt   doubt
	// later is set where perfdb 0.1.0 kept the cells in extra, as a run's id still does.
	later bool

	variant string // the words that set it apart from other columns of its metric, as "before"
	lengths bool   // holds both lengths, as "128/2048"
	summed  bool   // holds the tokens of all requests, for a column of their mean
	labels  bool   // gives each row its label
	secret  bool   // is dropped
	clock   bool   // holds the time of day of the date in another column
}

// A doubt says how likely a heading is to mean something else. Of two headings for
// one column, the less doubtful gets it.
type doubt int

const (
	certain doubt = iota
	likely        // "Aggregate tok/s"
	vague         // "tok/s", "TTFT", "Context"
	loose         // "Decode tok/s", "Batch size"
	remote        // "Peak tok/s"
)

var metrics = schema.Metrics()

func (f field) isMetric() bool {
	return slices.ContainsFunc(metrics, func(metric schema.Metric) bool { return metric.Name == f.column() })
}

// extraKey is the heading, except for the sum that perfdb 0.1.0 knew under a key of its own.
func (f field) extraKey() string {
	if f.summed && !f.later && f.column() == "mean_output_tokens" {
		return "total_output_tokens"
	}
	return f.heading
}

// unread returns the field of a column that goes to extra.
func (f field) unread() field { return field{heading: f.heading} }

func (f field) column() string { return f.key.Column.Name }

// Headings as people and scripts write them: the words joined, without a unit. These
// are the ones that ids are made from, so a new one goes into phrase.go.
var (
	headingsOf = spelling.Index(map[string]string{
		"name":           "run runname label experiment scenario config configuration setup variant",
		"started_at":     "date datetime timestamp started starttime rundate",
		"model":          "modelid modelname checkpoint",
		"engine":         "framework inferenceengine",
		"engine_version": "vllmversion",
		"engine_commit":  "commit vllmcommit gitsha",
		"quantization":   "quant precision",
		"gpu":            "hardware hw accelerator gputype gpumodel gpuname",
		"gpu_count":      "gpus numgpus ngpus #gpus #gpu #ofgpus numberofgpus",
		"gpu_memory_gb":  "vram",
		"tp":             "tensorparallel tensorparallelsize tpsize",
		"dp":             "dataparallel dataparallelsize dpsize",
		"pp":             "pipelineparallel pipelineparallelsize ppsize",
		"launch_cmd":     "launchcommand servercommand",
		"dataset":        "datasetname",
		"input_tokens": `isl input inputlen inputlength inputsequencelength context contextlength prompt
			prompttokens promptlen promptlength randominputlen`,
		"output_tokens": `osl output completiontokens outputlen outputlength outputsequencelength maxtokens
			maxoutput randomoutputlen`,
		"concurrency": `conc maxconcurrency requestsatonce concurrent concurrentrequests concurrentusers
			simultaneousrequests users numusers streams clients`,
		"rate":       "requestrate offeredrate arrivalrate targetreqs offeredreqs",
		"duration_s": "duration measuredfor benchmarkduration",
		"completed":  "completedrequests successful successfulrequests succeeded",
		"failed":     "failedrequests failures errors",
		"output_tok_s": `outputtoks outtoks outputthroughput outputtokenthroughput outputtokensthroughput
			generationthroughput generationtoks generatedtoks gentoks completiontoks`,
		"input_tok_s": `inputtoks prompttoks prefilltoks inputthroughput inputtokenthroughput
			promptthroughput prefillthroughput`,
		"total_tok_s":   "totaltoks totalthroughput totaltokenthroughput",
		"request_per_s": "requestthroughput reqthroughput throughputreqs achievedreqs",
		"user_tok_s": `perrequesttoks perusertoks toksuser toksperuser toksperrequest outputtoksperuser
			outputtoksuser speedperuser`,
		"output_tok_s_per_gpu": "outputtoksgpu outputtokspergpu outputthroughputgpu outputthroughputpergpu",
		"goodput_per_s":        "goodput requestgoodput",
		"mean_input_tokens":    "avginputtokens averageinputtokens",
		"mean_output_tokens":   "avgoutputtokens averageoutputtokens",
		"avg_active":           "averageactiverequests avgactiverequests",
	})
	// Headings that could mean something else.
	likelyHeadingsOf = spelling.Index(map[string]string{
		"output_tok_s": `toks throughputtoks tokenthroughput tokenthroughputtoks aggregatetoks
			aggregatethroughputtoks`,
		"request_per_s": "reqs",
	})
	latencyFamilies = spelling.Index(map[string]string{
		schema.FamilyTTFT: "ttft timetofirsttoken firsttokenlatency",
		schema.FamilyTPOT: "tpot timeperoutputtoken timebetweentokens tbt",
		schema.FamilyITL:  "itl intertokenlatency",
		schema.FamilyE2E:  "e2e e2el e2elatency endtoend endtoendlatency requestlatency latency",
	})
	bothLengths = strings.Fields("islosl inout inputoutput inputoutputtokens inputoutputlength")

	squeezedColumns = func() map[string]string {
		columns := map[string]string{}
		for _, name := range schema.Results.Names() {
			columns[spelling.Squeeze(name)] = name
		}
		return columns
	}()
)

func keyOf(column string) schema.Key {
	found, _ := schema.Results.Column(column) // no name is no column
	return schema.Key{Column: found}
}

// listedField knows the headings that are mapped, name a column, or are in the lists above.
func (r *Reader) listedField(heading string) field {
	if f, ok := r.options.mapped[spelling.Squeeze(heading)]; ok {
		f.heading = heading
		return f
	}
	if _, ok := schema.Results.Column(strings.ToLower(heading)); ok {
		return field{heading: heading, key: keyOf(strings.ToLower(heading)), stated: true}
	}
	if strings.Contains(heading, ".") && len(heading) < 100 {
		if key, err := schema.ParseKey(heading); err == nil {
			return field{heading: heading, key: key, stated: true}
		}
	}
	f := fieldInWords(spelling.Words(heading))
	statistic, ok := strings.CutPrefix(f.column(), "e2e_")
	if ok && spelling.PerToken.MatchString(strings.ToLower(heading)) {
		f.key = keyOf("tpot_" + statistic) // "Latency (ms/token)"
		f.doubt = vague
	}
	f.heading = heading
	return f
}

// listsMetric reports whether the words of some heading are in the lists of metrics, whatever signs it has.
func (r *Reader) listsMetric(headings []string) bool {
	return slices.ContainsFunc(headings, func(heading string) bool {
		return len(heading) < 100 && r.listedField(spelling.Plain(heading)).isMetric()
	})
}

func fieldInWords(words []string) field {
	whole := strings.Join(words, "")
	if slices.Contains(bothLengths, whole) {
		return field{key: keyOf("input_tokens"), lengths: true}
	}
	if f, ok := latencyField(words); ok {
		return f
	}
	if column := cmp.Or(squeezedColumns[whole], headingsOf[whole]); column != "" {
		return field{key: keyOf(column), unit: unitIn(column)}
	}
	if last := len(words) - 1; last > 0 {
		bare := strings.Join(words[:last], "")
		column := cmp.Or(squeezedColumns[bare], headingsOf[bare])
		if u, ok := spelling.Units[words[last]]; ok && column != "" && u.Kind == unitIn(column).Kind {
			return field{key: keyOf(column), unit: u}
		}
	}
	if column := likelyHeadingsOf[whole]; column != "" {
		return field{key: keyOf(column), doubt: vague}
	}
	return field{}
}

// latencyField reads a family, a statistic and a unit in any order.
func latencyField(words []string) (f field, ok bool) {
	var statistic, rest string
	for _, word := range words {
		switch u := spelling.Units[word]; {
		case spelling.Statistics[word] != "" && statistic == "":
			statistic = spelling.Statistics[word]
		case u.Kind == spelling.KindTime && f.unit.Kind == "" && u.Factor <= 1000: // "min" is a statistic here
			f.unit = u
		default:
			rest += word
		}
	}
	metric, ok := schema.MetricOf(latencyFamilies[rest], cmp.Or(statistic, "p50"))
	if !ok {
		return field{}, false
	}
	f.key = keyOf(metric.Name)
	if statistic == "" {
		f.doubt = vague
	}
	return f, true
}

// mappedField reads a value of Options.Map.
func mappedField(heading, target string) (field, error) {
	if spelling.Squeeze(heading) == "" {
		return field{}, errors.New("the heading has no letter or digit")
	}
	name, unitName, hasUnit := strings.Cut(target, ":")
	if strings.EqualFold(strings.TrimSpace(name), "extra") {
		return field{stated: true}, nil
	}
	key, err := schema.ParseKey(name)
	if err != nil {
		return field{}, err
	}
	f := field{key: key, stated: true}
	stored := unitIn(f.column())
	if hasUnit {
		f.unit, _ = spelling.UnitNamed(unitName)
		if f.unit.Kind != stored.Kind {
			return field{}, fmt.Errorf("%s holds %s, which %q does not measure", f.column(), stored.Kind, unitName)
		}
		return f, nil
	}
	for _, word := range spelling.Words(heading) {
		if u := spelling.Units[word]; u.Kind == stored.Kind && (word != "min" || f.column() == "duration_s") {
			f.unit = u
		}
	}
	return f, nil
}

// storedUnits goes by the units of the schema's columns.
var storedUnits = map[string]spelling.Unit{
	"ms":    spelling.Units["ms"],
	"s":     spelling.Units["s"],
	"tok/s": spelling.Units["toks"],
	"req/s": spelling.Units["reqs"],
	"GB":    spelling.Units["gb"],
	"W":     spelling.Units["w"],
	"share": {Kind: spelling.KindShare, Factor: 1},
}

// unitIn returns the unit that a column stores.
func unitIn(column string) spelling.Unit {
	return cmp.Or(storedUnits[keyOf(column).Column.Unit], spelling.Unit{Kind: spelling.KindCount, Factor: 1})
}
