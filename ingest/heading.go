package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"perfdb/schema"
)

// A field says what a table's column holds.
type field struct {
	heading string
	key     schema.Key // its Column has no name where the cells go to extra
	unit    unit       // of bare numbers; zero if the heading gives none
	stated  bool       // the heading is a column's name, or was mapped
	guess   string     // what was assumed, for a note
	lengths bool       // holds both lengths, as "128/2048"
	secret  bool       // is dropped
	clock   bool       // holds the time of day of the date in another column
}

func (f field) column() string { return f.key.Column.Name }

var (
	wordBreak     = regexp.MustCompile(`([a-z0-9])([A-Z][a-z])`)
	perSecond     = `\s*(/|\bper\b)\s*s(ec|econd)?\b`
	tokenRate     = regexp.MustCompile(`\b((tokens?|toks?|t)` + perSecond + `|tps\b|(tokens|tok) s\b)`)
	requestRate   = regexp.MustCompile(`\b((requests?|reqs?|queries)` + perSecond + `|rps\b|qps\b|req s\b)`)
	perToken      = regexp.MustCompile(`\b(m?s)\s*(/|per\b)\s*tok(ens?)?\b`)
	shortTokens   = regexp.MustCompile(`\b([Tt]oks|TOKS)\b`)
	shortRequests = regexp.MustCompile(`\b([Rr]eqs|REQS)\b`)
	percentile    = regexp.MustCompile(`\b(\d\d)(th)? ?(percentile|pctl|%)`)
	headingWords  = regexp.MustCompile(`[\pL\pN]+(\.\d+)?|[%#]`)
)

// words splits a heading, and spells rates and percentiles one way.
func words(heading string) []string {
	text := strings.ReplaceAll(wordBreak.ReplaceAllString(plainText(heading), "$1 $2"), "_", " ")
	// "Output toks" is a count, unlike outputTokS.
	text = shortRequests.ReplaceAllString(shortTokens.ReplaceAllString(text, "tokens"), "requests")
	text = perToken.ReplaceAllString(strings.ToLower(text), "$1")
	text = tokenRate.ReplaceAllString(text, " toks ")
	text = requestRate.ReplaceAllString(text, " reqs ")
	return headingWords.FindAllString(percentile.ReplaceAllString(text, "p$1"), -1)
}

// squeeze keeps letters and digits, in lower case.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '%' {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// Headings as people and scripts write them: the words joined, without a unit.
var (
	headingsOf = spellings(map[string]string{
		"name":                 "run runname label experiment scenario config configuration setup variant",
		"started_at":           "date datetime timestamp started starttime rundate",
		"model":                "modelid modelname checkpoint",
		"engine":               "framework inferenceengine",
		"engine_version":       "vllmversion",
		"engine_commit":        "commit vllmcommit gitsha",
		"quantization":         "quant precision",
		"gpu":                  "hardware hw accelerator gputype gpumodel gpuname",
		"gpu_count":            "gpus numgpus ngpus #gpus #gpu #ofgpus numberofgpus",
		"gpu_memory_gb":        "vram",
		"tp":                   "tensorparallel tensorparallelsize tpsize",
		"dp":                   "dataparallel dataparallelsize dpsize",
		"pp":                   "pipelineparallel pipelineparallelsize ppsize",
		"launch_cmd":           "launchcommand servercommand",
		"dataset":              "datasetname",
		"input_tokens":         "isl input inputlen inputlength inputsequencelength context contextlength prompt prompttokens promptlen promptlength randominputlen",
		"output_tokens":        "osl output completiontokens outputlen outputlength outputsequencelength maxtokens maxoutput randomoutputlen",
		"concurrency":          "conc maxconcurrency requestsatonce concurrent concurrentrequests concurrentusers simultaneousrequests users numusers streams clients",
		"rate":                 "requestrate offeredrate arrivalrate targetreqs offeredreqs",
		"duration_s":           "duration measuredfor benchmarkduration",
		"completed":            "completedrequests successful successfulrequests succeeded",
		"failed":               "failedrequests failures errors",
		"output_tok_s":         "outputtoks outtoks outputthroughput outputtokenthroughput outputtokensthroughput generationthroughput generationtoks generatedtoks gentoks completiontoks",
		"input_tok_s":          "inputtoks prompttoks prefilltoks inputthroughput inputtokenthroughput promptthroughput prefillthroughput",
		"total_tok_s":          "totaltoks totalthroughput totaltokenthroughput",
		"request_per_s":        "requestthroughput reqthroughput throughputreqs achievedreqs",
		"user_tok_s":           "perrequesttoks perusertoks toksuser toksperuser toksperrequest outputtoksperuser outputtoksuser speedperuser",
		"output_tok_s_per_gpu": "outputtoksgpu outputtokspergpu outputthroughputgpu outputthroughputpergpu",
		"goodput_per_s":        "goodput requestgoodput",
		"mean_input_tokens":    "avginputtokens averageinputtokens",
		"mean_output_tokens":   "avgoutputtokens averageoutputtokens",
		"avg_active":           "averageactiverequests avgactiverequests",
	})
	// Headings that could mean something else; a note says how they were read.
	likelyHeadingsOf = spellings(map[string]string{
		"output_tok_s":  "toks throughputtoks tokenthroughput tokenthroughputtoks aggregatetoks aggregatethroughputtoks",
		"request_per_s": "reqs",
	})
	latencyFamilies = spellings(map[string]string{
		"ttft": "ttft timetofirsttoken firsttokenlatency",
		"tpot": "tpot timeperoutputtoken timebetweentokens tbt",
		"itl":  "itl intertokenlatency",
		"e2e":  "e2e e2el e2elatency endtoend endtoendlatency requestlatency latency",
	})
	statistics = spellings(map[string]string{
		"mean": "mean avg average", "p50": "p50 median med", "p90": "p90", "p95": "p95", "p99": "p99",
	})
	bothLengths = strings.Fields("islosl inout inputoutput inputoutputtokens inputoutputlength")

	squeezedColumns = func() map[string]string {
		columns := map[string]string{}
		for _, name := range schema.Results.Names() {
			columns[squeeze(name)] = name
		}
		return columns
	}()
)

func keyOf(column string) schema.Key {
	found, _ := schema.Results.Column(column) // no name is no column
	return schema.Key{Column: found}
}

// fieldFor works out what a heading means.
func (s *settings) fieldFor(heading string) field {
	if f, ok := s.mapped[squeeze(heading)]; ok {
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
	f := fieldInWords(words(heading))
	if statistic, ok := strings.CutPrefix(f.column(), "e2e_"); ok && perToken.MatchString(strings.ToLower(heading)) {
		f.key = keyOf("tpot_" + statistic) // "Latency (ms/token)"
		f.guess = f.column()
	}
	f.heading = heading
	return f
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
		if u, ok := units[words[last]]; ok && column != "" && u.kind == unitIn(column).kind {
			return field{key: keyOf(column), unit: u}
		}
	}
	if column := likelyHeadingsOf[whole]; column != "" {
		return field{key: keyOf(column), guess: column}
	}
	return field{}
}

// latencyField reads a family, a statistic and a unit in any order.
func latencyField(words []string) (f field, ok bool) {
	var statistic, rest string
	for _, word := range words {
		switch u := units[word]; {
		case statistics[word] != "" && statistic == "":
			statistic = statistics[word]
		case u.kind == kindTime && f.unit.kind == "" && u.factor <= inSeconds: // "min" is a statistic here
			f.unit = u
		default:
			rest += word
		}
	}
	family := latencyFamilies[rest]
	if family == "" {
		return field{}, false
	}
	f.key = keyOf(family + "_" + cmp.Or(statistic, "p50") + "_ms")
	if statistic == "" {
		f.guess = f.column()
	}
	return f, true
}

// mappedField reads a value of Options.Map.
func mappedField(heading, target string) (field, error) {
	if squeeze(heading) == "" {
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
		if f.unit, _ = unitNamed(unitName); f.unit.kind != stored.kind {
			return field{}, fmt.Errorf("%s holds %s, which %q does not measure", f.column(), stored.kind, unitName)
		}
		return f, nil
	}
	for _, word := range words(heading) {
		if u := units[word]; u.kind == stored.kind && (word != "min" || f.column() == "duration_s") {
			f.unit = u
		}
	}
	return f, nil
}
