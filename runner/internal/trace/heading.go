package trace

import (
	"slices"
	"strings"
	"time"

	"perfdb/internal/text/spelling"
)

// A field is something that a row can say.
type field int

const (
	fieldTime field = iota
	fieldInput
	fieldOutput
	fieldDate // beside a time of day
	fieldBlocks
	fieldConversation
	fieldChat // Bailian's id of a request
	fieldParent
	fieldCached
	fieldCacheWrite
	fields
)

var lengthFields = []field{fieldInput, fieldOutput, fieldCached, fieldCacheWrite}

// So many of fieldCached's names are Anthropic's.
const cacheReadNames = 2

// names are each field's headings without their fillers, the surest first.
var names = [fields][]string{
	// Beside a start, a timestamp is when the row was written.
	fieldTime: strings.Fields("arrivaltime arrivaltimestamp arrivedat starttime starttimestamp requeststarttime " +
		"requeststart startedat sendtime sentat receivedat requestedat requesttimestamp timestamp arrival arrived " +
		"start createdat created datetime eventtime loggedat ts offset timeoffset relativetime " +
		"time t requesttime"),
	fieldInput: strings.Fields("input prompt context isl prefill in inputsequence inputseq request"),
	fieldOutput: strings.Fields("output completion generated generation osl decode out outputsequence outputseq " +
		"response gen reply maxcompletion maxoutput maxnew max"),
	fieldDate:         {"date", "day"},
	fieldBlocks:       {"hashids", "blockids", "blockhashes", "blockhashids"},
	fieldConversation: {"sessionid", "conversationid", "session", "conversation", "convid", "threadid"},
	fieldChat:         {"chatid"},
	fieldParent:       {"parentchatid"},
	fieldCached:       {"cachereadinput", "cacheread", "cached", "cachedinput", "cachedprompt", "promptcachehit"},
	fieldCacheWrite:   {"cachecreationinput", "cachecreation", "cachewriteinput", "cachewrite"},
}

var (
	tokenWords  = strings.Fields("tokens token tok toks")
	lengthWords = strings.Fields("length len size count")
	fillers     = strings.Fields("num n number of # total utc unix epoch")
	// Without "tokens", these are as likely to be bytes or numbers of requests.
	needTokens = []string{"request", "max"}
)

// A heading is what a column's title or a key means.
type heading struct {
	title string
	field field
	rank  int           // among the headings for its field, the lowest wins
	unit  time.Duration // of a time, if the title names one
}

// readHeading also takes the end of a path, as in usage.prompt_tokens.
func readHeading(title string) (heading, bool) {
	h, known := readWords(spelling.Words(title))
	if !known {
		h, known = readWords(spelling.Words(title[strings.LastIndex(title, ".")+1:]))
	}
	h.title = strings.TrimSpace(title)
	return h, known
}

// mayBeDuration is true of a time's heading that logs also use for how long a request took.
func (h heading) mayBeDuration() bool { return h.rank >= slices.Index(names[fieldTime], "time") }

// isCap is true of a reply's heading that gives only the most that was allowed.
func (h heading) isCap() bool {
	list := names[fieldOutput]
	return strings.HasPrefix(list[h.rank%len(list)], "max")
}

// admits reports whether a key of another rank holds the same as this one. Another time,
// as "created" for "timestamp", is another clock, and only counts of tokens are alike.
func (h heading) admits(rank int) bool {
	return rank == h.rank || h.field != fieldTime && max(rank, h.rank) < len(names[h.field])
}

func readWords(words []string) (heading, bool) {
	var h heading
	var name string
	var saysTokens, saysLength bool
	for i, word := range words {
		unit := timeUnit(word)
		switch {
		case slices.Contains(tokenWords, word):
			saysTokens = true
		case slices.Contains(lengthWords, word):
			saysLength = true
		case slices.Contains(fillers, word):
		case unit > 0:
			h.unit = unit
		case word == "in" && i > 0 && i+1 < len(words): // as in "time in ms"
		default:
			name += word
		}
	}
	if stem, isGlued := strings.CutSuffix(name, "tokens"); isGlued { // as in CONTEXTTOKENS
		name = stem
		saysTokens = true
	}
	if name == "" && h.unit > 0 { // a column of "seconds"
		name = "t"
	}
	for f, list := range names {
		h.field = field(f)
		h.rank = slices.Index(list, name)
		if h.rank < 0 {
			continue
		}
		if h.field == fieldCached || h.field == fieldCacheWrite {
			return h, saysTokens
		}
		if h.field != fieldInput && h.field != fieldOutput {
			return h, !saysTokens && !saysLength
		}
		// "prompt" may hold text, and "prompt_length" characters.
		switch {
		case saysTokens && !strings.HasPrefix(name, "max"):
		case saysLength || strings.HasSuffix(name, "sl"):
			h.rank += len(list)
		default:
			h.rank += 2 * len(list)
		}
		return h, h.unit == 0 && (saysTokens || !slices.Contains(needTokens, name))
	}
	return h, false
}

// timeUnit is 0 for a word that is none.
func timeUnit(word string) time.Duration {
	return durationOf(spelling.Units[word])
}

func durationOf(unit spelling.Unit) time.Duration {
	if unit.Kind != spelling.KindTime {
		return 0
	}
	return time.Duration(unit.Factor*float64(time.Millisecond) + 0.5)
}

// A layout has the best heading for each field. One without a title is absent.
type layout [fields]heading

// offer reports whether the heading is the best so far for its field.
func (l *layout) offer(h heading) bool {
	if l.has(h.field) && l[h.field].rank <= h.rank {
		return false
	}
	l[h.field] = h
	return true
}

func (l *layout) has(f field) bool { return l[f].title != "" }

func (l *layout) is(f field, squeezed string) bool { return spelling.Squeeze(l[f].title) == squeezed }

// missing names what a trace needs and the layout lacks.
func (l *layout) missing() (lacks []string) {
	if !l.has(fieldTime) && !l.has(fieldDate) {
		lacks = append(lacks, "a time (as timestamp)")
	}
	if !l.has(fieldInput) {
		lacks = append(lacks, "the prompt's length (as input_tokens)")
	}
	if !l.has(fieldOutput) {
		lacks = append(lacks, "the reply's length (as output_tokens)")
	}
	return lacks
}

// A format is what a public trace does not say of itself.
type format struct {
	name        string
	timeUnit    time.Duration
	blockTokens int
}

// format knows the public traces by their headings, however the file was saved.
func (l *layout) format(otherwise string) format {
	hasLengths := l.is(fieldTime, "timestamp") && l.is(fieldInput, "inputlength") && l.is(fieldOutput, "outputlength")
	switch {
	case hasLengths && l.has(fieldChat) && l.has(fieldParent):
		return format{name: bailian, timeUnit: time.Second, blockTokens: 16}
	case hasLengths && l.is(fieldBlocks, "hashids") && !l.has(fieldChat):
		return format{name: mooncake, timeUnit: time.Millisecond, blockTokens: 512}
	case l.is(fieldInput, "contexttokens") && l.is(fieldOutput, "generatedtokens"):
		return format{name: azure}
	case l.is(fieldTime, "timestamp") && l.is(fieldInput, "requesttokens") && l.is(fieldOutput, "responsetokens"):
		return format{name: burstGPT, timeUnit: time.Second}
	}
	return format{name: otherwise}
}
