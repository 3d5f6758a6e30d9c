package sim

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"time"
)

// A Request is a generation request as the server received it.
type Request struct {
	Arrived   time.Time
	Path      string
	Header    http.Header
	Body      []byte
	Prompt    []int // with the chat template or the first token of a text prompt
	MaxTokens int
	CacheSalt string
	Refused   bool      // it was invalid; the fields after Body may be unset
	Fault     FaultKind // the fault that it was given, if any
}

// Requests returns the generation requests so far that passed the API key, in
// order of arrival. It is empty unless Config.Record is set.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(s.received), func(a, b Request) int { return a.Arrived.Compare(b.Arrived) })
}

func (s *Server) record(req Request) {
	if s.config.Record {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.received = append(s.received, req)
	}
}

// generate serves completions and chat.
func (s *Server) generate(w http.ResponseWriter, r *http.Request) {
	// Time runs from here, so reading a long prompt hides inside its prefill.
	req := Request{Arrived: time.Now(), Path: r.URL.Path, Header: r.Header}
	body, err := s.accept(w, r, &req)
	if req.Refused = err != nil; !req.Refused {
		req.Fault = s.faults.next()
	}
	s.record(req)
	if req.Fault == HTTPError {
		err = errSimulated
	}
	if err != nil {
		err.write(w)
		return
	}

	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	a := s.newAnswer(ctx, &req, body)
	if err := s.tokenizer.checkVocabulary(req.Prompt); err != nil {
		a.refuse(w, err)
		return
	}
	if body.wantsModel() {
		s.askModel(a, &req, body)
	} else {
		s.dispatch(a.sequence)
	}
	if a.streamed {
		a.stream(w)
	} else {
		a.whole(w)
	}
}

// accept reads and checks a request, and fills in req as far as it gets.
func (s *Server) accept(w http.ResponseWriter, r *http.Request, req *Request) (*requestBody, *apiError) {
	chat := req.Path == chatPath
	body, err := s.read(w, r)
	req.Body = body.raw
	if err != nil {
		return nil, err
	}
	if err := body.validate(chat, s.config.Dialect); err != nil {
		return nil, err
	}
	req.Prompt, req.CacheSalt = body.promptTokens(s.tokenizer, chat), body.salt()
	if req.MaxTokens, err = body.tokenLimit(chat, len(req.Prompt), s.config.MaxModelLen); err != nil {
		return nil, err
	}
	// vLLM would not start with such limits. Here the request would wait for ever.
	output, _ := body.answerLength(req.MaxTokens, &s.config)
	if needed, have := len(req.Prompt)+output, s.config.KVTokens/blockSize*blockSize; needed > have {
		return nil, badRequest("This request needs %d tokens of KV cache, and the engine has %d.", needed, have)
	}
	return body, nil
}

func (s *Server) newAnswer(ctx context.Context, req *Request, body *requestBody) *answer {
	q := &sequence{ctx: ctx, arrived: req.Arrived, promptTokens: len(req.Prompt), progress: make(chan struct{}, 1)}
	q.stride = strideOf(s.answered.Add(1), max(s.config.AcceptLength, 1))
	q.outputTokens, q.finishReason = body.answerLength(req.MaxTokens, &s.config)
	if req.Fault != "" {
		q.outputTokens, q.finishReason = q.outputTokens/2, ""
	}
	if !s.config.NoPrefixCaching {
		q.hashes = blockHashes(req.Prompt, req.CacheSalt)
		q.tail = tailOf(req.Prompt, q.hashes, req.CacheSalt, s.filler.ids)
	}
	a := &answer{
		sequence: q, config: &s.config, filler: s.filler, fault: req.Fault, chat: req.Path == chatPath, streamed: body.Stream,
		id: cmp.Or(req.Header.Get("X-Request-Id"), rand.Text()),
	}
	if !a.chat {
		a.promptIDs = req.Prompt
	}
	if options := body.StreamOptions; options != nil && options.IncludeUsage && !s.config.Dialect.NoUsage {
		a.finalUsage, a.continuousUsage = true, options.ContinuousUsage
	}
	return a
}

// dispatch gives q to the engine with the fewest requests.
func (s *Server) dispatch(q *sequence) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leastBusy().submit(q)
}

func (s *Server) leastBusy() *engine {
	return slices.MinFunc(s.engines, func(a, b *engine) int { return a.load() - b.load() })
}

// askModel has the language model answer. That takes no simulated time, since
// such a request is there for its words.
func (s *Server) askModel(a *answer, req *Request, body *requestBody) {
	e := s.leastBusy()
	a.scored = body.PromptLogprobs != nil
	a.reply = s.model.reply(req, body, s.config.Dialect, e.hasCached(a.sequence))
	if req.Fault == "" {
		a.finishReason = a.reply.finishReason
	} else {
		a.reply.generated = a.reply.generated[:len(a.reply.generated)/2]
	}
	a.outputTokens = len(a.reply.generated)
	if a.tail != nil {
		a.tail.answer = a.reply.ids()
	}
	e.runAtOnce(a.sequence)
}
