package meaning

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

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

// KeyOf returns the key of a column.
func KeyOf(column string) schema.Key {
	found, _ := schema.Results.Column(column) // no name is no column
	return schema.Key{Column: found}
}

// A Glossary reads headings. Its entries are those that the user mapped, by squeezed heading.
type Glossary map[string]Field

// ListedField knows the headings that are mapped, name a column, or are in the lists above.
func (g Glossary) ListedField(heading string) Field {
	if f, ok := g[spelling.Squeeze(heading)]; ok {
		f.Heading = heading
		return f
	}
	if _, ok := schema.Results.Column(strings.ToLower(heading)); ok {
		return Field{Heading: heading, Key: KeyOf(strings.ToLower(heading)), Stated: true}
	}
	if strings.Contains(heading, ".") && len(heading) < 100 {
		if key, err := schema.ParseKey(heading); err == nil {
			return Field{Heading: heading, Key: key, Stated: true}
		}
	}
	f := fieldInWords(spelling.Words(heading))
	statistic, ok := strings.CutPrefix(f.Column(), "e2e_")
	if ok && spelling.PerToken.MatchString(strings.ToLower(heading)) {
		f.Key = KeyOf("tpot_" + statistic) // "Latency (ms/token)"
		f.Doubt = Vague
	}
	f.Heading = heading
	return f
}

// ListsMetric reports whether the words of some heading are in the lists of metrics, whatever signs it has.
func (g Glossary) ListsMetric(headings []string) bool {
	return slices.ContainsFunc(headings, func(heading string) bool {
		return len(heading) < 100 && g.ListedField(spelling.Plain(heading)).IsMetric()
	})
}

func fieldInWords(words []string) Field {
	whole := strings.Join(words, "")
	if slices.Contains(bothLengths, whole) {
		return Field{Key: KeyOf("input_tokens"), Lengths: true}
	}
	if f, ok := LatencyField(words); ok {
		return f
	}
	if column := cmp.Or(squeezedColumns[whole], headingsOf[whole]); column != "" {
		return Field{Key: KeyOf(column), Unit: UnitIn(column)}
	}
	if last := len(words) - 1; last > 0 {
		bare := strings.Join(words[:last], "")
		column := cmp.Or(squeezedColumns[bare], headingsOf[bare])
		if u, ok := spelling.Units[words[last]]; ok && column != "" && u.Kind == UnitIn(column).Kind {
			return Field{Key: KeyOf(column), Unit: u}
		}
	}
	if column := likelyHeadingsOf[whole]; column != "" {
		return Field{Key: KeyOf(column), Doubt: Vague}
	}
	return Field{}
}

// LatencyField reads a family, a statistic and a unit in any order.
func LatencyField(words []string) (f Field, ok bool) {
	var statistic, rest string
	for _, word := range words {
		switch u := spelling.Units[word]; {
		case spelling.Statistics[word] != "" && statistic == "":
			statistic = spelling.Statistics[word]
		case u.Kind == spelling.KindTime && f.Unit.Kind == "" && u.Factor <= 1000: // "min" is a statistic here
			f.Unit = u
		default:
			rest += word
		}
	}
	metric, ok := schema.MetricOf(latencyFamilies[rest], cmp.Or(statistic, "p50"))
	if !ok {
		return Field{}, false
	}
	f.Key = KeyOf(metric.Name)
	if statistic == "" {
		f.Doubt = Vague
	}
	return f, true
}

// MappedField reads a value of Options.Map.
func MappedField(heading, target string) (Field, error) {
	if spelling.Squeeze(heading) == "" {
		return Field{}, errors.New("the heading has no letter or digit")
	}
	name, unitName, hasUnit := strings.Cut(target, ":")
	if strings.EqualFold(strings.TrimSpace(name), "extra") {
		return Field{Stated: true}, nil
	}
	key, err := schema.ParseKey(name)
	if err != nil {
		return Field{}, err
	}
	f := Field{Key: key, Stated: true}
	stored := UnitIn(f.Column())
	if hasUnit {
		f.Unit, _ = spelling.UnitNamed(unitName)
		if f.Unit.Kind != stored.Kind {
			return Field{}, fmt.Errorf("%s holds %s, which %q does not measure", f.Column(), stored.Kind, unitName)
		}
		return f, nil
	}
	for _, word := range spelling.Words(heading) {
		if u := spelling.Units[word]; u.Kind == stored.Kind && (word != "min" || f.Column() == "duration_s") {
			f.Unit = u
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

// UnitIn returns the unit that a column stores.
func UnitIn(column string) spelling.Unit {
	return cmp.Or(storedUnits[KeyOf(column).Column.Unit], spelling.Unit{Kind: spelling.KindCount, Factor: 1})
}

// WithUnit adds a unit from another cell to a heading.
func WithUnit(heading, name string) string {
	name = strings.Trim(name, " ()[]")
	if spelling.IsBlank(name) || strings.Contains(heading, "("+name+")") {
		return heading
	}
	return heading + " (" + name + ")"
}
