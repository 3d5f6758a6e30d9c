package probe

import (
	"cmp"
	"hash/fnv"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// A choice is a token with its log probability.
type choice struct {
	id      int
	logprob float64
}

// A place is one token of a text, and what the server expected there.
type place struct {
	choice
	top []choice // best first; nil where the server gave no log probabilities
}

// A reply is what a server generated.
type reply struct {
	places       []place
	prompt       []int // the prompt's ids, where the server gives them
	promptTokens int
	finishReason string
}

const (
	topTokens = 5
	// leastLogprob stands for minus infinity, which vLLM sends as -9999 and others as null.
	leastLogprob = -100
)

// textID stands in for the id of a token that is known only by its text.
func textID(token string) int {
	hash := fnv.New32a()
	hash.Write([]byte(token))
	return -1 - int(hash.Sum32()>>1)
}

func idOf(token string) int {
	if digits, ok := strings.CutPrefix(token, "token_id:"); ok {
		if id, err := strconv.Atoi(digits); err == nil {
			return id
		}
	}
	return textID(token)
}

// logprobOf keeps four decimals. They are finer than any server's noise, and halve the file.
func logprobOf(value gjson.Result) float64 {
	if value.Type != gjson.Number || math.IsNaN(value.Num) {
		return leastLogprob
	}
	return math.Round(max(value.Num, leastLogprob)*1e4) / 1e4
}

func newPlace(token choice, top []choice) place {
	slices.SortFunc(top, func(a, b choice) int {
		return cmp.Or(cmp.Compare(b.logprob, a.logprob), cmp.Compare(a.id, b.id))
	})
	return place{token, top[:min(len(top), topTokens)]}
}

// areLogprobs is false where a server sends logits in their place, or only the chosen token's.
func areLogprobs(places []place) bool {
	const slack = 1.05
	hasRivals := false
	for _, p := range places {
		sum := 0.0
		for _, c := range p.top {
			sum += math.Exp(c.logprob)
		}
		if sum > slack {
			return false
		}
		hasRivals = hasRivals || len(p.top) > 1
	}
	return hasRivals
}

func idsOf(list gjson.Result) []int {
	var ids []int
	for _, id := range list.Array() {
		ids = append(ids, int(id.Int()))
	}
	return ids
}

// readPromptLogprobs reads vLLM's field. An entry has the top tokens and the prompt's own,
// which comes first. The first token has no entry, as in every form of scoring.
func readPromptLogprobs(body gjson.Result) []place {
	first := body.Get("choices.0")
	prompt := idsOf(first.Get("prompt_token_ids"))
	var places []place
	for i, entry := range first.Get("prompt_logprobs").Array() {
		var top []choice
		entry.ForEach(func(id, value gjson.Result) bool {
			top = append(top, choice{int(id.Int()), logprobOf(value.Get("logprob"))})
			return true
		})
		if !entry.IsObject() || len(top) == 0 {
			continue
		}
		own := 0
		if i < len(prompt) {
			own = max(0, slices.IndexFunc(top, func(c choice) bool { return c.id == prompt[i] }))
		}
		places = append(places, newPlace(top[own], top))
	}
	return places
}

// readInputLogprobs reads SGLang's own route, whose entries are [logprob, id, text].
func readInputLogprobs(body gjson.Result) []place {
	read := func(entry gjson.Result) choice { return choice{int(entry.Get("1").Int()), logprobOf(entry.Get("0"))} }
	tops := body.Get("meta_info.input_top_logprobs").Array()
	var places []place
	for i, entry := range body.Get("meta_info.input_token_logprobs").Array() {
		if i >= len(tops) || !tops[i].IsArray() {
			continue
		}
		var top []choice
		for _, rival := range tops[i].Array() {
			top = append(top, read(rival))
		}
		places = append(places, newPlace(read(entry), top))
	}
	return places
}

// readEcho reads the portable form, which ends with the one token that was generated.
func readEcho(body gjson.Result) []place {
	places := readLists(body.Get("choices.0.logprobs"))
	if len(places) < 2 {
		return nil
	}
	return places[1 : len(places)-1]
}

// readLists reads the parallel lists of the completions API.
func readLists(logprobs gjson.Result) []place {
	values, tops := logprobs.Get("token_logprobs").Array(), logprobs.Get("top_logprobs").Array()
	var places []place
	for i, token := range logprobs.Get("tokens").Array() {
		if i >= len(values) {
			break
		}
		var top []choice
		if i < len(tops) && tops[i].IsObject() {
			tops[i].ForEach(func(rival, value gjson.Result) bool {
				top = append(top, choice{idOf(rival.Str), logprobOf(value)})
				return true
			})
		}
		places = append(places, newPlace(choice{idOf(token.Str), logprobOf(values[i])}, top))
	}
	return places
}

// readContent reads the chat API's list, which llama.cpp also sends for a completion, with ids.
func readContent(content gjson.Result) []place {
	read := func(entry gjson.Result) choice {
		if id := entry.Get("id"); id.Type == gjson.Number {
			return choice{int(id.Int()), logprobOf(entry.Get("logprob"))}
		}
		return choice{idOf(entry.Get("token").Str), logprobOf(entry.Get("logprob"))}
	}
	var places []place
	for _, entry := range content.Array() {
		var top []choice
		for _, rival := range entry.Get("top_logprobs").Array() {
			top = append(top, read(rival))
		}
		places = append(places, newPlace(read(entry), top))
	}
	return places
}

// readReply reads a reply of either API, with whatever detail it has.
func readReply(body gjson.Result) reply {
	first := body.Get("choices.0")
	r := reply{
		finishReason: first.Get("finish_reason").Str,
		promptTokens: int(body.Get("usage.prompt_tokens").Int()),
		prompt:       append(idsOf(body.Get("prompt_token_ids")), idsOf(first.Get("prompt_token_ids"))...),
	}
	reasoning := cmp.Or(first.Get("message.reasoning").Str, first.Get("message.reasoning_content").Str)
	said := reasoning + first.Get("message.content").Str + first.Get("text").Str
	if strings.TrimSpace(said) == "" { // tokens that show nothing are no answer
		return r
	}
	r.places = append(readContent(first.Get("logprobs.content")), readLists(first.Get("logprobs"))...)
	if areLogprobs(r.places) {
		return r
	}
	r.places = nil
	for _, piece := range pieces(said) {
		r.places = append(r.places, place{choice: choice{id: textID(piece)}})
	}
	return r
}

// pieces cuts a reply that came without tokens much as a tokenizer would, so that repetition shows.
func pieces(said string) []string {
	const longest, most = 4, 256
	var all []string
	var piece []rune
	for _, r := range said {
		joins := len(piece) > 0 && len(piece) < longest && unicode.IsLetter(r) && unicode.IsLetter(piece[0])
		if len(piece) > 0 && !joins {
			all = append(all, string(piece))
			piece = nil
		}
		if !unicode.IsSpace(r) {
			piece = append(piece, r)
		}
	}
	if len(piece) > 0 {
		all = append(all, string(piece))
	}
	return all[:min(len(all), most)]
}
