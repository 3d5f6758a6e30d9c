package sim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxBodyBytes = 64 << 20

	finishStop   = "stop"
	finishLength = "length"
)

// A requestBody has the fields of every POST route that the server acts on.
type requestBody struct {
	detail
	Temperature         *float64  `json:"temperature"`
	Model               string    `json:"model"`
	Prompt              prompt    `json:"prompt"`
	Messages            []message `json:"messages"`
	Tokens              []int     `json:"tokens"`
	AddSpecialTokens    *bool     `json:"add_special_tokens"`
	MaxTokens           *int      `json:"max_tokens"`
	MaxCompletionTokens *int      `json:"max_completion_tokens"`
	MinTokens           int       `json:"min_tokens"`
	IgnoreEOS           bool      `json:"ignore_eos"`
	CacheSalt           *string   `json:"cache_salt"`
	Stream              bool      `json:"stream"`
	StreamOptions       *struct {
		IncludeUsage    bool `json:"include_usage"`
		ContinuousUsage bool `json:"continuous_usage_stats"`
	} `json:"stream_options"`

	raw []byte
}

// A prompt is text or token ids.
type prompt struct {
	text string
	ids  []int
}

// UnmarshalJSON also takes a batch of one prompt, which some clients send.
func (p *prompt) UnmarshalJSON(data []byte) error {
	list, isList := bytes.CutPrefix(data, []byte("["))
	if !isList {
		return json.Unmarshal(data, &p.text)
	}
	list = bytes.TrimSpace(list[:len(list)-1])
	if len(list) == 0 {
		return nil
	}
	if (list[0] == '"' || list[0] == '[') && json.Valid(list) {
		return p.UnmarshalJSON(list)
	}
	// Reflection over 250,000 ids would take long enough to show in TTFT.
	p.ids = make([]int, 0, bytes.Count(list, []byte(","))+1)
	for field := range bytes.SplitSeq(list, []byte(",")) {
		id, err := strconv.Atoi(string(bytes.TrimSpace(field)))
		if err != nil {
			return errors.New("prompt must be one string or one list of token ids")
		}
		p.ids = append(p.ids, id)
	}
	return nil
}

type message struct {
	Role    string  `json:"role"`
	Content content `json:"content"`
}

// A content is a message's text, sent as a string or as a list of parts.
type content string

// UnmarshalJSON joins parts with newlines, as vLLM does.
func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var texts []string
	for _, part := range gjson.GetBytes(data, "#.text").Array() {
		texts = append(texts, part.String())
	}
	*c = content(strings.Join(texts, "\n"))
	return nil
}

// read decodes a POST and checks its model. The body is never nil.
func (s *Server) read(w http.ResponseWriter, r *http.Request) (*requestBody, *apiError) {
	body := &requestBody{}
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType != "application/json" {
		return body, invalidBody("Unsupported Media Type: Only 'application/json' is allowed")
	}
	var err error
	if body.raw, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes)); err == nil {
		err = json.Unmarshal(body.raw, body)
	}
	if err != nil {
		return body, invalidBody(err.Error())
	}
	if body.Model != "" && body.Model != s.config.ServedName {
		return body, &apiError{Message: fmt.Sprintf("The model `%s` does not exist.", body.Model), Type: "NotFoundError", Code: http.StatusNotFound}
	}
	return body, nil
}

// promptTokens returns what the model would see. As with Llama, a plain text
// prompt gains a first token unless add_special_tokens is false.
func (b *requestBody) promptTokens(t tokenizer, chat bool) []int {
	switch {
	case chat:
		return t.encode(chatTemplate(b.Messages))
	case b.Prompt.ids != nil:
		return b.Prompt.ids
	case b.AddSpecialTokens == nil || *b.AddSpecialTokens:
		return t.encode(beginOfText + b.Prompt.text)
	}
	return t.encode(b.Prompt.text)
}

func (b *requestBody) salt() string { return *cmp.Or(b.CacheSalt, new("")) }

func (b *requestBody) validate(chat bool, dialect Dialect) *apiError {
	switch {
	case chat && len(b.Messages) == 0:
		return invalidBody("Field messages is required and must not be empty.")
	case !chat && b.Prompt.text == "" && b.Prompt.ids == nil:
		return invalidBody("Either prompt or prompt_embeds must be provided and non-empty.")
	case b.StreamOptions != nil && !b.Stream:
		return invalidBody("Stream options can only be defined when `stream=True`.")
	case b.CacheSalt != nil && *b.CacheSalt == "":
		return invalidBody("Parameter 'cache_salt' must be a non-empty string if provided.")
	case dialect.NoTokenIDs && b.Prompt.ids != nil:
		return badRequest("prompt must be a string")
	case dialect.RefuseUnknownFields:
		if unknown := unknownFields(b.raw); unknown != nil {
			return badRequest("Unsupported parameter(s): `%s`", strings.Join(unknown, "`, `"))
		}
	}
	return b.settle(chat, b.Stream, dialect)
}

var openAIFields = strings.Fields(`model prompt messages max_tokens max_completion_tokens stream stream_options
	include_usage temperature top_p n stop seed user logprobs top_logprobs echo
	logit_bias presence_penalty frequency_penalty tools tool_choice`)

func unknownFields(raw []byte) (unknown []string) {
	for _, keys := range gjson.GetManyBytes(raw, "@keys", "stream_options.@keys") {
		for _, key := range keys.Array() {
			if key.Type == gjson.String && !slices.Contains(openAIFields, key.Str) {
				unknown = append(unknown, key.Str)
			}
		}
	}
	return unknown
}

// tokenLimit returns the most tokens that the answer may have.
func (b *requestBody) tokenLimit(chat bool, promptTokens, maxModelLen int) (int, *apiError) {
	room := maxModelLen - promptTokens
	limit := *cmp.Or(b.MaxTokens, new(16))
	if chat {
		limit = *cmp.Or(b.MaxCompletionTokens, b.MaxTokens, new(max(room, 1)))
	}
	switch {
	case limit < 0, limit == 0 && !b.Echo:
		return 0, badRequest("max_tokens must be at least 1, got %d.", limit)
	case limit <= room:
		return limit, nil
	case chat:
		return 0, badRequest("'max_tokens' or 'max_completion_tokens' is too large: %d. This model's maximum context length is %d tokens "+
			"and your request has %d input tokens (%[1]d > %[2]d - %[3]d). None", limit, maxModelLen, promptTokens)
	}
	return 0, badRequest("This maximum context length is %d tokens. However, your request has %d input tokens. "+
		"Please reduce the length of the input messages.", maxModelLen-limit, promptTokens)
}

// answerLength returns how many tokens the answer has and why it ends there.
func (b *requestBody) answerLength(limit int, config *Config) (tokens int, finishReason string) {
	eos := config.EOSAfter
	if !config.Dialect.NoIgnoreEOS {
		if b.IgnoreEOS {
			return limit, finishLength
		}
		eos = max(eos, b.MinTokens)
	}
	if eos < limit {
		return eos, finishStop
	}
	return limit, finishLength
}
