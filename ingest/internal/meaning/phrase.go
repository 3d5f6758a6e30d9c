package meaning

import (
	"slices"
	"strings"

	"perfdb/internal/text/lazy"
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
	derivedSign     = lazy.MustCompile(`[±∆$€£¥]|\+/-`)
	withSpread      = lazy.MustCompile(`(?i)\b(mean|avg|median) ?(±|\+/-) ?\pL*`)
	spreadRemark    = lazy.MustCompile(`(?i)\((cv|std|sd|σ|range|min.max)\W*\)`)
	bareConcurrency = lazy.MustCompile(`\bc (\d+)`)
	cellUnit        = lazy.MustCompile(`(?i)^[~≈]?\s*[\d.,]+\s*[km]?\s*(\pL+/s(?:ec)?(?:/\pL+)?|tps)\b`)
)

// FieldFor works out what a heading means, from its words and a unit in its cells.
func (g Glossary) FieldFor(heading string, cells ...string) Field {
	f := g.ListedField(heading)
	text := withSpread.ReplaceAllString(spelling.WithoutFootnotes(heading), "$1")
	switch {
	case f.Stated || len(heading) > 100:
		return f
	case derivedSign.MatchString(text), timeWeighted.MatchString(text), f.Column() == "" && IsSize(text):
		return f.Unread()
	case f.Column() == "input_tokens" && strings.HasPrefix(spelling.Squeeze(heading), "context"):
		f.Doubt = Vague // it may be the server's limit
		return f
	case f.Doubt == Vague && strings.HasPrefix(spelling.Squeeze(heading), "aggregate"):
		f.Doubt = Likely
		return f
	case f.Column() != "":
		return f
	}
	if len(cells) > 0 && strings.Contains(cells[0], "(") {
		text = spreadRemark.ReplaceAllString(text, "")
	}
	text = fromChinese.Replace(text)
	f = g.phraseField(text)
	if unit := sharedUnit(cells); f.Column() == "" && unit != "" {
		f = speedField(text + " " + unit)
	}
	f.Variant = bareConcurrency.ReplaceAllString(f.Variant, "c$1")
	f.Heading, f.Later, f.Stated = heading, true, false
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

// AIPerf prints these beside its throughputs. They are other averages of the same run, and no setups.
var timeWeighted = lazy.MustCompile(`^(Effective|Active) (Total|Decode|Prefill) Throughput`)

// Other spellings of words in a heading, each with the one that the lists have.
var respellings = []struct {
	pattern *lazy.Regexp
	usual   string
}{
	{lazy.MustCompile(`(?i)\blat\.`), "latency "},
	{lazy.MustCompile(`(?i)(^|[ _])req[ _]latency`), "${1}request latency"},
	{lazy.MustCompile(`(?i)e2e[ _]request[ _]latency`), "e2e"},
	{lazy.MustCompile(`(?i)e2e[ _]ttft`), "ttft"},
	{lazy.MustCompile(`(?i)(token|latency) \((ttft|tpot|itl|e2el?)\)`), "$1"},
	{lazy.MustCompile(`(?i)\bmdn\b|median \(p50\)`), "median"},
	{lazy.MustCompile(`(?i)(throughput) \(per sec\)`), "$1"},
}

func respell(text string) string {
	for _, other := range respellings {
		text = other.pattern.ReplaceAllString(text, other.usual)
	}
	return text
}

func (g Glossary) phraseField(text string) Field {
	if test := testHeading.FindStringSubmatch(text); test != nil {
		if test[2] == "" {
			return Field{Key: KeyOf("output_tok_s"), Variant: test[1], Doubt: Vague}
		}
		return Field{Key: KeyOf("output_tok_s"), Variant: test[1]}
	}
	text = respell(text)
	words := spelling.Words(text)
	bare, unit := strings.Join(words, ""), spelling.Unit{}
	if last := len(words) - 1; last > 0 && laterHeadingsOf[strings.Join(words[:last], "")] != "" {
		bare, unit = strings.Join(words[:last], ""), spelling.Units[words[last]]
		if unit.Kind != UnitIn(laterHeadingsOf[bare]).Kind {
			return Field{}
		}
	}
	switch {
	case laterHeadingsOf[bare] != "":
		return Field{Key: KeyOf(laterHeadingsOf[bare]), Unit: unit}
	case looseHeadingsOf[bare] != "":
		return Field{Key: KeyOf(looseHeadingsOf[bare]), Doubt: Loose}
	case summedHeadingsOf[bare] != "":
		return Field{Key: KeyOf(summedHeadingsOf[bare]), Summed: true}
	case strings.EqualFold(text, "ms/token") || strings.EqualFold(text, "ms per token"):
		return Field{Key: KeyOf("tpot_p50_ms"), Unit: spelling.Units["ms"], Doubt: Loose}
	}
	if f := g.ListedField(text); f.Column() != "" && !f.Mapped {
		return f
	}
	if f := latencyPhrase(words); f.Column() != "" {
		return f
	}
	return speedField(text)
}

// latencyPhrase reads a latency's short name among other words, as in "TTFT cold (ms)".
func latencyPhrase(words []string) Field {
	var known, variant []string
	for _, word := range words {
		switch {
		case spelling.Statistics[word] != "" || spelling.Units[word].Kind == spelling.KindTime && word != "min":
			known = append(known, word)
		case latencyFamilies[word] != "" && word != "latency":
			known = append(known, word)
		case roles[word] == filler || word == "latency" || word == "time":
		case roles[word] != other || percentileWord.MatchString(word):
			return Field{}
		default:
			variant = append(variant, word)
		}
	}
	f, _ := LatencyField(slices.Compact(known)) // a row of units may repeat the heading's
	f.Variant = strings.Join(variant, " ")
	return f
}

var percentileWord = lazy.MustCompile(`^p\d`)

// IsDerived reports whether a label is that of a comparison or a goal, and not of a measurement.
func IsDerived(text string) bool {
	return derivedSign.MatchString(text) ||
		slices.ContainsFunc(spelling.Words(text), func(word string) bool { return roles[word] == derived })
}

var dataUnit = lazy.MustCompile(`(?i)\b(bytes?|bits|[kmgt]i?b) ?(/|per\b)|\((bytes|[kmgt]i?b)\)|^bytes$`)

// IsSize reports whether a heading counts bytes, as "Bytes/token" does, which is neither a speed nor a length.
func IsSize(heading string) bool { return dataUnit.MatchString(strings.ReplaceAll(heading, "_", " ")) }

// NamesMetric reports whether these could be the headings of a table of results.
func (g Glossary) NamesMetric(headings []string) bool {
	var fields []Field
	for _, heading := range headings {
		if len(heading) >= 100 {
			continue
		}
		heading = spelling.Plain(heading)
		for _, text := range append(AlternativesOf(heading), heading) {
			fields = append(fields, g.FieldFor(text))
		}
	}
	SettleVariants(fields)
	return slices.ContainsFunc(fields, Field.IsMetric)
}

// Words between slashes, as in "TTFT p50/p99 (ms)" and "Chat / Code TPS".
var alternatives = lazy.MustCompile(
	`(?i)\b(p\d\d|mean|avg|median)(/(p\d\d|mean|avg|median|max))+\b|[\w.]+( / [\w.]+)+`)

// AlternativesOf returns a heading once with each of its alternatives, or nil.
func AlternativesOf(heading string) (headings []string) {
	span := alternatives.FindStringIndex(heading)
	if span == nil {
		return nil
	}
	for word := range strings.SplitSeq(heading[span[0]:span[1]], "/") {
		headings = append(headings, heading[:span[0]]+strings.TrimSpace(word)+heading[span[1]:])
	}
	return headings
}

// IsMeasured reports whether a heading has the unit of something that varies from one repeat to the next.
func IsMeasured(heading string) bool {
	return slices.ContainsFunc(spelling.Words(heading), func(word string) bool {
		kind := spelling.Units[word].Kind
		return kind == spelling.KindTime || kind == spelling.KindTokens || latencyFamilies[word] != "" ||
			spelling.Statistics[word] != ""
	})
}

// UnderTitle reads a heading whose metric is in the title. It names a statistic or a variant.
func (g Glossary) UnderTitle(title, heading string) Field {
	f := g.FieldFor(title)
	f.Variant = heading
	if spelling.Statistics[spelling.Squeeze(heading)] != "" {
		f = g.FieldFor(title + " " + heading)
		f.Variant = ""
	} else if IsDerived(heading) || IsSize(heading) || slices.Contains(extremes, spelling.Squeeze(heading)) {
		f = Field{}
	}
	f.Heading, f.Doubt = heading, max(f.Doubt, Likely)
	f.Later, f.Stated = true, false
	return f
}

var extremes = strings.Fields("max maximum peak best worst count n")
