package sim

import (
	"context"
	"crypto/subtle"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"perfdb/schema"
)

const chatPath = "/v1/chat/completions"

// A Server is a simulated vLLM as an http.Handler.
type Server struct {
	config   Config
	started  time.Time
	routes   *http.ServeMux
	engines  []*engine
	faults   faultCounter
	answered atomic.Int64

	tokenizer tokenizer
	model     *languageModel
	filler    *filler

	ctx   context.Context // ends at Close
	stop  context.CancelFunc
	loops sync.WaitGroup

	mu       sync.Mutex // guards received, and makes each choice of engine see the last
	received []Request
}

// New starts a server's engines. The caller must Close it.
func New(config Config) *Server {
	s := &Server{config: config.WithDefaults(), started: time.Now(), routes: http.NewServeMux()}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.SetFault(config.Fault)
	s.tokenizer = usualTokenizer
	if config.Dialect.OtherTokenizer {
		s.tokenizer = otherTokenizer
	}
	s.model = newModel(schema.BaseModel(s.config.Model), s.tokenizer, s.config.Answers)
	s.filler = newFiller(s.tokenizer, config.Answers.Break)
	for range s.config.Engines {
		e := newEngine(&s.config, s.started)
		s.engines = append(s.engines, e)
		s.loops.Go(func() { e.run(s.ctx) })
	}

	s.routes.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	s.routes.HandleFunc("GET /version", s.version)
	s.routes.HandleFunc("GET /v1/models", s.models)
	s.routes.HandleFunc("POST /v1/completions", s.generate)
	s.routes.HandleFunc("POST "+chatPath, s.generate)
	s.routes.HandleFunc("GET "+GPUMetricsPath, s.gpuMetrics)
	if !config.Dialect.NoTokenize {
		s.routes.HandleFunc("POST /tokenize", s.tokenize)
		s.routes.HandleFunc("POST /detokenize", s.detokenize)
	}
	if !config.Dialect.NoMetrics {
		s.routes.HandleFunc("GET /metrics", s.metrics)
	}
	s.routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusNotFound, object{"detail": "Not Found"})
	})
	return s
}

// Close stops the engines and cuts the answers in progress.
func (s *Server) Close() {
	s.stop()
	s.loops.Wait()
}

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.config.APIKey != "" && strings.HasPrefix(r.URL.Path, "/v1") &&
		subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.config.APIKey)) != 1 {
		writeJSON(w, http.StatusUnauthorized, object{"error": "Unauthorized"})
		return
	}
	s.routes.ServeHTTP(w, r)
}

func (s *Server) version(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, object{"version": s.config.Version})
}

func (s *Server) models(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, object{"object": "list", "data": []object{{
		"id": s.config.ServedName, "object": "model", "created": s.started.Unix(), "owned_by": Owner,
		"root": s.config.Model, "parent": nil, "max_model_len": s.config.MaxModelLen, "permission": []object{},
	}}})
}

func (s *Server) tokenize(w http.ResponseWriter, r *http.Request) {
	body, err := s.read(w, r)
	if err != nil {
		err.write(w)
		return
	}
	ids := body.promptTokens(s.tokenizer, body.Messages != nil)
	writeJSON(w, http.StatusOK, object{"count": len(ids), "max_model_len": s.config.MaxModelLen, "tokens": ids, "token_strs": nil})
}

func (s *Server) detokenize(w http.ResponseWriter, r *http.Request) {
	body, err := s.read(w, r)
	if err == nil {
		err = s.tokenizer.checkVocabulary(body.Tokens)
	}
	if err != nil {
		err.write(w)
		return
	}
	writeJSON(w, http.StatusOK, object{"prompt": s.tokenizer.decode(body.Tokens...)})
}
