package table

import (
	"regexp"
	"slices"
	"strings"

	"perfdb/internal/text/spelling"
)

var (
	laterHeadingsOf = spelling.Index(map[string]string{
		"concurrency": `maxrequestconcurrency maximumrequestconcurrency maximumconcurrency numberofconcurrency
			concur concurrencylevel parallelrequests concurrentstreams maxconcurrentrequests`,
		"rate": "requestrateconfigured trafficrequestrate configuredrequestrate",
		"input_tokens": `prompttargettokens targetprompttokens inputtokenlength inlen intokens promptsize
			inputsize prefilltokens prefilllength prefilldepth promptdepth`,
		"output_tokens": `maxnewtokens maxoutputtokens outputtokenlength outlen outtokens gentokens genlen
			generatedtokens newtokens decodetokens`,
		"mean_input_tokens": `islavg avgisl meanisl avgprompttokens averageinputtokensperrequest
			meanprompttokens prompttokensmean prompttokensavg inputtokensmean inputtokensavg`,
		"mean_output_tokens": `oslavg avgosl meanosl avgcompletiontokens averageoutputtokensperrequest
			meancompletiontokens completiontokensmean outputtokensmean outputtokensavg`,
		"duration_s": "totaltime totalduration elapsed elapsedtime walltime dur testduration",
		"completed":  "succeedrequests successrequests successcount numsuccessful numcompleted",
		"failed":     "numfailed numerrors errorcount failedcount errorrequests erroredrequests",
		"gpu_count":  "numtotalgpus totalgpus nrgpus",
		"avg_active": "concurrencymean meanconcurrency avgconcurrency",
	})
	looseHeadingsOf = spelling.Index(map[string]string{
		"concurrency":  "c batch batchsize bs",
		"input_tokens": "depth contextdepth contexttokens",
		"completed":    "requests numrequests totalrequests nrequests numprompts",
	})
	summedHeadingsOf = spelling.Index(map[string]string{
		"mean_input_tokens": "totalinputtokens totalprompttokens totalinput",
		"mean_output_tokens": `totaloutputtokens totalgeneratedtokens totalcompletiontokens
			totaltokensgenerated totaloutput`,
	})

	// Words drops these signs, which make another quantity of a metric.
	derivedSign     = regexp.MustCompile(`[±∆$€£¥]|\+/-`)
	withSpread      = regexp.MustCompile(`(?i)\b(mean|avg|median) ?(±|\+/-) ?\pL*`)
	spreadRemark    = regexp.MustCompile(`(?i)\((cv|std|sd|σ|range|min.max)\W*\)`)
	shortLatency    = regexp.MustCompile(`(?i)(^|[ _])req[ _]latency`)
	longLatency     = regexp.MustCompile(`(?i)e2e[ _]ttft`)
	bareConcurrency = regexp.MustCompile(`\bc (\d+)`)
	cellUnit        = regexp.MustCompile(`(?i)^[~≈]?\s*[\d.,]+\s*[km]?\s*(\pL+/s(?:ec)?(?:/\pL+)?|tps)\b`)
)

// fieldFor works out what a heading means, from its words and a unit in its cells.
func (r *Reader) fieldFor(heading string, cells ...string) field {
	f := r.listedField(heading)
	text := withSpread.ReplaceAllString(spelling.WithoutFootnotes(heading), "$1")
	switch {
	case f.stated || len(heading) > 100:
		return f
	case derivedSign.MatchString(text):
		return f.unread()
	case f.column() == "input_tokens" && strings.HasPrefix(spelling.Squeeze(heading), "context"):
		f.doubt = vague // it may be the server's limit
		return f
	case f.doubt == vague && strings.HasPrefix(spelling.Squeeze(heading), "aggregate"):
		f.doubt = likely
		return f
	case f.column() != "":
		return f
	}
	if len(cells) > 0 && strings.Contains(cells[0], "(") {
		text = spreadRemark.ReplaceAllString(text, "")
	}
	f = r.phraseField(text)
	if unit := sharedUnit(cells); f.column() == "" && unit != "" {
		f = speedField(text + " " + unit)
	}
	f.variant = bareConcurrency.ReplaceAllString(f.variant, "c$1")
	f.heading, f.later, f.stated = heading, true, false
	return f
}

// sharedUnit returns the unit of speed that every figure among cells has, or "".
func sharedUnit(cells []string) (unit string) {
	for _, cell := range cells {
		match := cellUnit.FindStringSubmatch(cell)
		switch {
		case match != nil && (unit == "" || strings.EqualFold(unit, match[1])):
			unit = match[1]
		case match != nil || spelling.IsQuantity(cell):
			return ""
		}
	}
	return unit
}

func (r *Reader) phraseField(text string) field {
	if test := testHeading.FindStringSubmatch(text); test != nil {
		if test[2] == "" {
			return field{key: keyOf("output_tok_s"), variant: test[1], doubt: vague}
		}
		return field{key: keyOf("output_tok_s"), variant: test[1]}
	}
	text = longLatency.ReplaceAllString(shortLatency.ReplaceAllString(text, "${1}request latency"), "ttft")
	words := spelling.Words(text)
	bare, unit := strings.Join(words, ""), spelling.Unit{}
	if last := len(words) - 1; last > 0 && laterHeadingsOf[strings.Join(words[:last], "")] != "" {
		bare, unit = strings.Join(words[:last], ""), spelling.Units[words[last]]
		if unit.Kind != unitIn(laterHeadingsOf[bare]).Kind {
			return field{}
		}
	}
	switch {
	case laterHeadingsOf[bare] != "":
		return field{key: keyOf(laterHeadingsOf[bare]), unit: unit}
	case looseHeadingsOf[bare] != "":
		return field{key: keyOf(looseHeadingsOf[bare]), doubt: loose}
	case summedHeadingsOf[bare] != "":
		return field{key: keyOf(summedHeadingsOf[bare]), summed: true}
	case strings.EqualFold(text, "ms/token") || strings.EqualFold(text, "ms per token"):
		return field{key: keyOf("tpot_p50_ms"), unit: spelling.Units["ms"], doubt: loose}
	}
	if f := r.listedField(text); f.column() != "" && !f.mapped {
		return f
	}
	if f := latencyPhrase(words); f.column() != "" {
		return f
	}
	return speedField(text)
}

// latencyPhrase reads a latency's short name among other words, as in "TTFT cold (ms)".
func latencyPhrase(words []string) field {
	var known, variant []string
	for _, word := range words {
		switch {
		case spelling.Statistics[word] != "" || spelling.Units[word].Kind == spelling.KindTime && word != "min":
			known = append(known, word)
		case latencyFamilies[word] != "" && word != "latency":
			known = append(known, word)
		case roles[word] == filler || word == "latency" || word == "time":
		case roles[word] != other || percentileWord.MatchString(word):
			return field{}
		default:
			variant = append(variant, word)
		}
	}
	f, _ := latencyField(slices.Compact(known)) // a row of units may repeat the heading's
	f.variant = strings.Join(variant, " ")
	return f
}

var percentileWord = regexp.MustCompile(`^p\d`)

// namesMetric reports whether these could be the headings of a table of results.
func (r *Reader) namesMetric(headings []string) bool {
	var fields []field
	for _, heading := range headings {
		if len(heading) >= 100 {
			continue
		}
		heading = spelling.Plain(heading)
		for _, text := range append(alternativesOf(heading), heading) {
			fields = append(fields, r.fieldFor(text))
		}
	}
	settleVariants(fields)
	return slices.ContainsFunc(fields, field.isMetric) || dialectOf(&table{headings: headings}) != nil
}

// isDerived reports whether a label is that of a comparison or a goal, and not of a measurement.
func isDerived(text string) bool {
	return derivedSign.MatchString(text) ||
		slices.ContainsFunc(spelling.Words(text), func(word string) bool { return roles[word] == derived })
}
