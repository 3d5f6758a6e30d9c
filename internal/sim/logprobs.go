package sim

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"unicode/utf8"
)

const maxLogprobs = 20

// A detail has the fields by which a request asks for more than the reply's text.
type detail struct {
	Logprobs       json.RawMessage `json:"logprobs"` // a number, or in chat true
	TopLogprobs    int             `json:"top_logprobs"`
	PromptLogprobs *int            `json:"prompt_logprobs"`
	Echo           bool            `json:"echo"`
	ReturnTokenIDs bool            `json:"return_token_ids"`
	TokensAsIDs    bool            `json:"return_tokens_as_token_ids"`

	replyLogprobs *int // how many choices to list for each token of the reply
}

// settle checks the fields, and works out what they imply.
func (d *detail) settle(chat, streamed bool, dialect Dialect) *apiError {
	var err error
	switch {
	case d.Logprobs == nil:
	case chat:
		var wanted bool
		if err = json.Unmarshal(d.Logprobs, &wanted); wanted {
			d.replyLogprobs = &d.TopLogprobs
		}
	default:
		err = json.Unmarshal(d.Logprobs, &d.replyLogprobs)
	}
	ofReply, ofPrompt := *cmp.Or(d.replyLogprobs, new(0)), *cmp.Or(d.PromptLogprobs, new(0))
	switch {
	case err != nil:
		return invalidBody("`logprobs` must be a boolean in a chat, and otherwise an integer.")
	case dialect.NoLogprobs && (d.replyLogprobs != nil || d.PromptLogprobs != nil):
		return badRequest("Log probabilities are not supported by this server.")
	case chat && d.TopLogprobs != 0 && d.replyLogprobs == nil:
		return invalidBody("when using `top_logprobs`, `logprobs` must be set to true.")
	case streamed && ofPrompt != 0:
		return invalidBody("`prompt_logprobs` are not available when `stream=True`.")
	case min(ofReply, ofPrompt) < 0:
		return invalidBody("The number of log probabilities must not be negative.")
	case ofReply > maxLogprobs:
		return badRequest("Requested sample logprobs of %d, which is greater than max allowed: %d", ofReply, maxLogprobs)
	case ofPrompt > maxLogprobs:
		return badRequest("Requested prompt logprobs of %d, which is greater than max allowed: %d", ofPrompt, maxLogprobs)
	}
	d.Echo = d.Echo && !chat && !streamed
	if d.Echo {
		d.PromptLogprobs = cmp.Or(d.PromptLogprobs, d.replyLogprobs)
	}
	return nil
}

func (d *detail) isWanted() bool {
	return d.replyLogprobs != nil || d.PromptLogprobs != nil || d.Echo || d.ReturnTokenIDs
}

// A logprobWriter puts positions into vLLM's three shapes.
type logprobWriter struct {
	tokenizer   tokenizer
	tokensAsIDs bool
}

func (w logprobWriter) name(token int) string {
	if w.tokensAsIDs {
		return "token_id:" + strconv.Itoa(token)
	}
	// Go's conversion turns a byte that is no character into U+FFFD, as a tokenizer does.
	return string([]rune(w.tokenizer.decode(token)))
}

// listed returns the position's own token, then the others of its first n choices.
func (p position) listed(n int) []choice {
	others := slices.DeleteFunc(slices.Clone(p.choices[:n]), func(c choice) bool { return c.token == p.token })
	return append([]choice{p.choice}, others...)
}

// prompt returns prompt_logprobs. It is formatted as text, since a long prompt
// has tens of thousands of entries.
func (w logprobWriter) prompt(positions []position, n int) json.RawMessage {
	out := []byte("[null")
	for _, p := range positions[1:] {
		out = append(out, ",{"...)
		for i, c := range p.listed(n) {
			rank := p.rank
			if i > 0 {
				rank = 1 + slices.Index(p.choices, c)
				out = append(out, ',')
			}
			out = strconv.AppendInt(append(out, '"'), int64(c.token), 10)
			out = strconv.AppendFloat(append(out, `":{"logprob":`...), c.logprob, 'g', -1, 32)
			out = strconv.AppendInt(append(out, `,"rank":`...), int64(rank), 10)
			out = append(append(out, `,"decoded_token":`...), marshal(w.tokenizer.decode(c.token))...)
			out = append(out, '}')
		}
		out = append(out, '}')
	}
	return append(out, ']')
}

func (w logprobWriter) completion(positions []position, n int) object {
	count := len(positions)
	offsets, tokens := make([]int, count), make([]string, count)
	logprobs, tops := make([]*float32, count), make([]map[string]float32, count)
	offset := 0
	for i, p := range positions {
		offsets[i], tokens[i] = offset, w.name(p.token)
		offset += utf8.RuneCountInString(tokens[i])
		if p.choices == nil {
			continue
		}
		logprobs[i], tops[i] = new(float32(p.logprob)), map[string]float32{}
		for _, c := range p.listed(n) {
			tops[i][w.name(c.token)] = float32(c.logprob)
		}
	}
	return object{"text_offset": offsets, "tokens": tokens, "token_logprobs": logprobs, "top_logprobs": tops}
}

type chatChoice struct {
	Token   string  `json:"token"`
	Logprob float32 `json:"logprob"`
	Bytes   []int   `json:"bytes"`
}

type chatPosition struct {
	chatChoice
	Top []chatChoice `json:"top_logprobs"`
}

func (w logprobWriter) chat(positions []position, n int) object {
	content := make([]chatPosition, len(positions))
	for i, p := range positions {
		content[i].chatChoice = chatChoice{w.name(p.token), float32(p.logprob), bytesOf(w.tokenizer.decode(p.token))}
		content[i].Top = make([]chatChoice, n)
		for j, c := range p.listed(n)[:n] {
			// As in vLLM, these are the bytes of the name, even where that is an id.
			name := w.name(c.token)
			content[i].Top[j] = chatChoice{name, float32(c.logprob), bytesOf(name)}
		}
	}
	return object{"content": content}
}

func bytesOf(text string) []int {
	values := make([]int, len(text))
	for i := range values {
		values[i] = int(text[i])
	}
	return values
}
