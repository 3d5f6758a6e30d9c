package runner

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"perfdb/internal/measure/endpoint"
	"perfdb/internal/sim"
	"perfdb/runner/internal/api"
	"perfdb/schema"
)

func TestValidate(t *testing.T) {
	for want, spoil := range map[string]func(*Plan, *Point){
		"--concurrency must":      func(_ *Plan, p *Point) { p.Concurrency = 0 },
		"limit of 100,000":        func(_ *Plan, p *Point) { p.Concurrency = MaxConcurrency + 1 },
		"limit of 10,000":         func(plan *Plan, _ *Point) { plan.Points = make([]Point, MaxPoints+1) },
		"--rate NaN":              func(_ *Plan, p *Point) { p.Rate = math.NaN() },
		"--input-tokens: a len":   func(_ *Plan, p *Point) { p.Input.Tokens = 0 },
		"--output-tokens: the mi": func(_ *Plan, p *Point) { p.Output = Length{Shape: ShapeUniform, Min: 9, Max: 3} },
		"unknown --phase":         func(_ *Plan, p *Point) { p.Phase = "encode" },
		"not --rate":              func(_ *Plan, p *Point) { p.Phase, p.Rate = schema.PhaseDecode, 2 },
		"part of the prompt":      func(_ *Plan, p *Point) { p.PrefixTokens = 32 },
		"is a file":               func(_ *Plan, p *Point) { p.Dataset = "a.jsonl" },
		"unknown --api":           func(plan *Plan, _ *Point) { plan.API = "embeddings" },
		"not an http":             func(plan *Plan, _ *Point) { plan.URLs = []string{"ftp://localhost"} },
		"HTTP forbids":            func(plan *Plan, _ *Point) { plan.Headers = map[string]string{"A": "b\r\nC: d"} },
		"use --output-tokens":     func(plan *Plan, _ *Point) { plan.ExtraBody = map[string]any{"max_tokens": 3} },
		"needs an --slo":          func(plan *Plan, _ *Point) { plan.FindMax = true },
		"does not break":          func(plan *Plan, _ *Point) { plan.FindMax, plan.SLO = true, mustRules(t, "output_tok_s>=5") },
	} {
		plan := Plan{URLs: []string{"localhost:8000"}, Points: []Point{closed(32, 8, 1, 0)}}
		if err := plan.Validate(); err != nil {
			t.Fatal(err)
		}
		spoil(&plan, &plan.Points[0])
		wantError(t, plan.Validate(), want)
	}
}

func TestRequestCounts(t *testing.T) {
	for want, point := range map[int]Point{
		32: {Concurrency: 1}, 35: {Concurrency: 5}, 3840: {Concurrency: 960}, 7: {Concurrency: 2, Requests: 7},
		0: {Concurrency: 2, Duration: time.Second}, 1000: {Rate: 100}, 21: {Rate: 0.7, Duration: 30 * time.Second},
		3: {Phase: schema.PhasePrefill},
	} {
		if got := point.WithDefaults().Requests; got != want {
			t.Errorf("%+v sends %d requests, want %d", point, got, want)
		}
	}
}

func TestWhatChangesAWorkloadsID(t *testing.T) {
	base := Point{Input: Length{Tokens: 64}, Output: Length{Tokens: 8}, Rate: 2}
	id := func(change func(*Plan, *Point)) string {
		plan, point := Plan{}, base
		change(&plan, &point)
		return point.Workload(plan).WorkloadID
	}
	seen := map[string]bool{id(func(*Plan, *Point) {}): true}
	if !seen[id(func(plan *Plan, p *Point) {
		plan.API, plan.Seed, p.Requests, p.Arrival, p.Burstiness, p.Dataset = schema.APICompletions, 3, 99, ArrivalGamma, 1, DatasetRandom
	})] {
		t.Error("spelling out the defaults changed the id")
	}
	for i, change := range []func(*Plan, *Point){
		func(plan *Plan, _ *Point) { plan.API = schema.APIChat },
		func(plan *Plan, _ *Point) { plan.ExtraBody = map[string]any{"temperature": 0} },
		func(_ *Plan, p *Point) { p.Arrival = ArrivalConstant },
		func(_ *Plan, p *Point) { p.Arrival, p.Burstiness = ArrivalGamma, 0.5 },
		func(_ *Plan, p *Point) { p.Dataset = DatasetText },
		func(_ *Plan, p *Point) { p.PrefixTokens = 16 },
		func(_ *Plan, p *Point) { p.Input.Shape, p.Input.StdDev = ShapeNormal, 4 },
	} {
		if seen[id(change)] {
			t.Errorf("change %d gives no new id", i)
		}
		seen[id(change)] = true
	}
}

func TestChecksBeforeLoad(t *testing.T) {
	for want, change := range map[string]func(*site, *Plan){
		"start the server":            func(s *site, _ *Plan) { s.kill() },
		"wants an API key":            func(_ *site, p *Plan) { p.APIKey = "" },
		"refused the API key":         func(_ *site, p *Plan) { p.APIKey = "wrong-key" },
		`"big" but "sim-model"`:       func(_ *site, p *Plan) { p.Model = "big" },
		"which is 1024":               func(_ *site, p *Plan) { p.Points[0].Input.Tokens = 1017 },
		"read --metrics-url":          func(_ *site, p *Plan) { p.MetricsURL = "localhost:8000/absent" },
		"absent.jsonl: no such file;": func(_ *site, p *Plan) { p.Points = []Point{{Dataset: "absent.jsonl", Concurrency: 1}} },
	} {
		onFakeClock(t, want, func(t *testing.T) {
			server := simulate(t, sim.Config{APIKey: "right-key", MaxModelLen: 1024, Record: true})
			plan := Plan{APIKey: "right-key", Points: []Point{closed(1016, 8, 1, 1)}}
			if model := server.mustPrepare(plan).Model(); model != "sim-model" {
				t.Errorf("chose the model %q", model)
			}
			change(server, &plan)
			_, err := server.prepare(plan)
			wantError(t, err, want)
			if sent := len(server.Requests()); sent != 1 {
				t.Errorf("%d requests were sent besides the first plan's probe", sent-1)
			}
		})
	}
}

func TestAnUntrustedCertificateNamesTheWayOut(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := Prepare(t.Context(), Plan{URLs: []string{server.URL}, Points: []Point{closed(8, 8, 1, 1)}})
	wantError(t, err, "SSL_CERT_FILE")
}

func TestChooseModel(t *testing.T) {
	base, alias, adapter := endpoint.Model{ID: "a", Root: "r", MaxLen: 9}, endpoint.Model{ID: "b", Root: "r"}, endpoint.Model{ID: "c", Parent: "a"}
	for name, want := range map[string]string{"": "a", "c": "c"} {
		if got, err := chooseModel([]endpoint.Model{adapter, base, alias}, name); err != nil || got.ID != want || got.MaxLen != 9 {
			t.Errorf("for %q got %+v, %v", name, got, err)
		}
	}
	_, err := chooseModel([]endpoint.Model{base, {ID: "z"}}, "")
	wantError(t, err, `several models: "a", "z"`)
}

// refusing answers 400, with the whole request, to any that holds a text.
func refusing(path, text string) func(http.Handler) http.Handler {
	return intercept(path, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(text)) {
			http.Error(w, fmt.Sprintf("%s %s", r.Header.Get("Authorization"), body), http.StatusBadRequest)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func TestOtherServers(t *testing.T) {
	for name, test := range map[string]struct {
		api      string
		dialect  sim.Dialect
		refuses  string
		fallback string
		warning  string
	}{
		"no token ids":        {dialect: sim.Dialect{NoTokenIDs: true}, fallback: `"prompt":"text"`},
		"no tokenize":         {dialect: sim.Dialect{NoTokenize: true, NoMetrics: true}},
		"no tokenize, chat":   {api: schema.APIChat, dialect: sim.Dialect{NoTokenize: true}, fallback: "estimated"},
		"no usage":            {api: schema.APIChat, dialect: sim.Dialect{NoUsage: true}, warning: "each chunk counts"},
		"no ignore_eos":       {dialect: sim.Dialect{NoIgnoreEOS: true}, warning: "20.0 tokens on average, not the 40"},
		"only OpenAI's":       {dialect: sim.Dialect{RefuseUnknownFields: true}, fallback: "not forced", warning: "replies had"},
		"refuses ignore_eos":  {refuses: "ignore_eos", fallback: "min_tokens"},
		"refuses running use": {refuses: "continuous_usage_stats", fallback: `"usage":"final"`},
		"refuses max_tokens":  {api: schema.APIChat, refuses: `"max_tokens"`, fallback: "max_completion_tokens"},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			plan := Plan{API: test.api, Points: []Point{closed(500, 40, 2, 8)}}.withDefaults()
			var wrappers []func(http.Handler) http.Handler
			if test.refuses != "" {
				protocol, _ := api.Find(plan.API)
				wrappers = append(wrappers, refusing(protocol.Route(), test.refuses))
			}
			server := simulate(t, sim.Config{Fixed: fixed(), Dialect: test.dialect, Record: true}, wrappers...)
			r := server.mustPrepare(plan)
			for _, probe := range server.Requests() {
				if probe.MaxTokens > 8 {
					t.Errorf("a probe asked for %d tokens", probe.MaxTokens)
				}
			}
			row := mustRun(t, r).Results[0]
			near(t, "TPOT", row.TPOTP50, 10, 0.001)
			if exact := len(promptsOf(server, 500)); exact != 8 || !strings.Contains(row.Extra, test.fallback) {
				t.Errorf("%d prompts are exact; extra is %s", exact, row.Extra)
			}
			if (row.Warnings == nil) != (test.warning == "") || test.warning != "" && !mentions(row.Warnings, test.warning) {
				t.Errorf("got the warnings %q, want %q", row.Warnings, test.warning)
			}
		})
	}
}

func TestProseIsNearItsLengthWithoutATokenizer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		point := closed(2000, 4, 2, 16)
		point.Dataset = DatasetText
		got := simulate(t, sim.Config{Dialect: sim.Dialect{NoTokenize: true}}).run(planOf(point))
		near(t, "length", got.Results[0].MeanInputTokens, 2000, 0.05)
		wantMention(t, got.notes, "estimated")
	})
}

func TestAPassingFaultCostsNoField(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := true
		server := simulate(t, sim.Config{}, intercept("/v1/completions", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if first {
				first = false
				_, _ = io.Copy(io.Discard, r.Body)
				http.Error(w, "busy", http.StatusServiceUnavailable)
				return
			}
			next.ServeHTTP(w, r)
		}))
		if got := server.run(planOf(closed(32, 40, 1, 1))); got.notes != nil || got.Results[0].Extra != "" {
			t.Errorf("got the notes %q and the extra %s", got.notes, got.Results[0].Extra)
		}
	})
}

func TestARefusalOfEverySecondRequestCostsNoField(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requests := 0
		server := simulate(t, sim.Config{}, intercept("/v1/completions", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if requests++; requests%2 == 0 {
				next.ServeHTTP(w, r)
				return
			}
			_, _ = io.Copy(io.Discard, r.Body)
			http.Error(w, "no", http.StatusBadRequest)
		}))
		if got := server.run(planOf(closed(32, 40, 1, 4))); got.notes != nil || got.Results[0].Extra != "" || *got.Results[0].Failed != 2 {
			t.Errorf("got the notes %q and %+v", got.notes, got.Results[0])
		}
	})
}

func answering(path string, code int, page string) func(http.Handler) http.Handler {
	return intercept(path, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { http.Error(w, page, code) })
}

func TestANamedModelNeedsNoList(t *testing.T) {
	for _, code := range []int{http.StatusOK, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented} {
		onFakeClock(t, fmt.Sprint(code), func(t *testing.T) {
			server := simulate(t, sim.Config{}, answering("/v1/models", code, "<html>"))
			wantMention(t, server.mustPrepare(Plan{Model: "sim-model", Points: []Point{closed(8, 8, 1, 1)}}).Notes(), "does not list its models")
		})
	}
}

func TestExtrasAreSentAndSecretsAreNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := simulate(t, sim.Config{Record: true}, refusing("/v1/completions", `"max_tokens":40`))
		got := server.run(Plan{
			APIKey: "hush-key", Headers: map[string]string{"X-Team": "blue"}, Points: []Point{closed(8, 40, 1, 1)},
			ExtraBody: map[string]any{"temperature": 0.5, "api_key": "hush-body", "ignore_eos": nil},
		})
		sent := server.Requests()[0]
		if body := gjson.ParseBytes(sent.Body); sent.Header.Get("X-Team") != "blue" || body.Get("temperature").Num != 0.5 || body.Get("ignore_eos").Exists() {
			t.Errorf("sent %v %s", sent.Header, sent.Body)
		}
		if kept := fmt.Sprint(got); strings.Contains(kept, "hush") || !strings.Contains(got.Requests[0].Error, "<redacted>") {
			t.Errorf("kept %s", kept)
		}
	})
}
