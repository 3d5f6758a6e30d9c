package probe

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"perfdb/internal/measure/endpoint"
	"perfdb/runner/internal/api"
)

// A Server is one endpoint to probe.
type Server struct {
	Client  *endpoint.Client
	Model   string
	Timeout time.Duration // of one request
}

type fields = map[string]any

const (
	completionsRoute = "/v1/completions"
	chatRoute        = "/v1/chat/completions"
	replyTokens      = 40
)

// post tries twice, since a passing fault says nothing of the answers.
func (s Server) post(ctx context.Context, route string, body fields) (gjson.Result, error) {
	const pause = 500 * time.Millisecond
	answer, err := s.Client.PostWithin(ctx, s.Timeout, route, body)
	if err != nil && !api.IsRefusal(err) && !errors.Is(err, context.DeadlineExceeded) {
		select {
		case <-time.After(pause):
			answer, err = s.Client.PostWithin(ctx, s.Timeout, route, body)
		case <-ctx.Done():
		}
	}
	return gjson.ParseBytes(answer), err
}

// isServerError reports a request that the server took and could not finish, as when its logits are NaN.
func isServerError(err error) bool {
	refusal, ok := errors.AsType[*endpoint.StatusError](err)
	return ok && refusal.Code == http.StatusInternalServerError
}

// mayLackForm reports an error that another form of the request may avoid.
func mayLackForm(err error) bool {
	return !api.IsFatal(err) && (api.IsRefusal(err) || api.LacksRoute(err) || isServerError(err))
}

// A scorer asks for the log probabilities of a prompt, which is a text or token ids.
type scorer func(ctx context.Context, prompt any) ([]place, error)

// scorers are the forms that servers know, best first.
func (s Server) scorers() []scorer {
	complete := func(extra fields, read func(gjson.Result) []place) scorer {
		return func(ctx context.Context, prompt any) ([]place, error) {
			body := fields{"model": s.Model, "prompt": prompt, "max_tokens": 1, "temperature": 0}
			maps.Copy(body, extra)
			answer, err := s.post(ctx, completionsRoute, body)
			return read(answer), err
		}
	}
	return []scorer{
		complete(fields{"prompt_logprobs": topTokens, "return_token_ids": true}, readPromptLogprobs),
		s.scoreOnSGLang,
		complete(fields{"echo": true, "logprobs": topTokens}, readEcho),
	}
}

func (s Server) scoreOnSGLang(ctx context.Context, prompt any) ([]place, error) {
	body := fields{
		"sampling_params": fields{"max_new_tokens": 1, "temperature": 0},
		"return_logprob":  true, "logprob_start_len": 0, "top_logprobs_num": topTokens,
	}
	if ids, ok := prompt.([]int); ok {
		body["input_ids"] = ids
	} else {
		body["text"] = prompt
	}
	answer, err := s.post(ctx, "/generate", body)
	return readInputLogprobs(answer), err
}

// findScorer returns the first form that scores a text, or nil.
func (s Server) findScorer(ctx context.Context, sample text) (scorer, error) {
	const leastPlaces = 8
	for i, score := range s.scorers() {
		places, err := score(ctx, sample.plain)
		if err == nil && len(places) >= leastPlaces && areLogprobs(places) {
			return score, nil
		}
		// A gateway may answer anything on a route that it does not have.
		if err != nil && i == 0 && !mayLackForm(err) {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

// A replier asks for a greedy reply.
type replier func(ctx context.Context, question text) (reply, error)

// repliers are the forms of one API, best first.
func (s Server) repliers(route string) []replier {
	logprobs := fields{"logprobs": topTokens}
	if route == chatRoute {
		logprobs = fields{"logprobs": true, "top_logprobs": topTokens}
	}
	limit := fields{"max_tokens": replyTokens}
	// A model's own settings may add a penalty, which would move the greedy choice.
	vllm := fields{"return_token_ids": true, "return_tokens_as_token_ids": true, "repetition_penalty": 1}
	form := func(parts ...fields) replier {
		return func(ctx context.Context, question text) (reply, error) {
			body := fields{"model": s.Model, "temperature": 0}
			if route == chatRoute {
				body["messages"] = question.messages
			} else {
				body["prompt"] = question.plain
			}
			for _, part := range parts {
				maps.Copy(body, part)
			}
			answer, err := s.post(ctx, route, body)
			if err == nil && !answer.Get("choices.0").IsObject() {
				err = errors.New("the reply has no choices")
			}
			return readReply(answer), err
		}
	}
	return []replier{
		form(limit, logprobs, vllm), form(limit, logprobs), form(limit),
		form(fields{"max_completion_tokens": replyTokens}),
	}
}

// findReplier returns the first form of the routes that gets a reply, or the error of the plainest.
func (s Server) findReplier(ctx context.Context, routes ...string) (replier, error) {
	greeting := text{plain: "Hello", messages: []message{{"user", "Hello"}}}
	var err error
	for _, route := range routes {
		for _, ask := range s.repliers(route) {
			if _, err = ask(ctx, greeting); err == nil {
				return ask, nil
			}
			if !mayLackForm(err) {
				return nil, err
			}
		}
	}
	return nil, err
}
