package runner_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"

	"perfdb/runner"
	"perfdb/schema"
)

// A collector is a runner.Sink that keeps a row for each point.
type collector struct{ rows []schema.Result }

func (*collector) Request(schema.Request) error { return nil }

func (c *collector) Point(row schema.Result, _ []schema.Sample) error {
	c.rows = append(c.rows, row)
	return nil
}

// Measure a server at two loads.
func Example() {
	server := standInServer()
	defer server.Close()

	plan := runner.Plan{URLs: []string{server.URL}}
	for _, concurrency := range []int{1, 4} {
		plan.Points = append(plan.Points, runner.Point{
			Input:       runner.Length{Tokens: 128},
			Output:      runner.Length{Tokens: 16},
			Concurrency: concurrency,
			Requests:    8,
		})
	}
	ctx := context.Background()
	prepared, err := runner.Prepare(ctx, plan)
	if err != nil {
		fmt.Println(err)
		return
	}
	var sink collector
	if err := prepared.Run(ctx, &sink, runner.Options{}); err != nil {
		fmt.Println(err)
	}
	for _, row := range sink.rows {
		fmt.Println(prepared.Model(), row.Label(), row.Status, *row.Completed, "requests")
	}
	// Output:
	// tiny 128→16 c=1 ok 8 requests
	// tiny 128→16 c=4 ok 8 requests
}

// Check a plan before there is a server.
func ExamplePlan_Validate() {
	plan := runner.Plan{
		URLs:    []string{"http://localhost:8000"},
		Points:  []runner.Point{{Input: runner.Length{Tokens: 128}, Output: runner.Length{Tokens: 16}}},
		FindMax: true,
	}
	fmt.Println(plan.Validate())

	plan.SLO, _ = schema.ParseRules("ttft_p99_ms<=500")
	fmt.Println(plan.Validate())
	// Output:
	// --find-max needs an --slo to hold, as --slo 'ttft_p99_ms<=500'
	// <nil>
}

// standInServer takes the place of any OpenAI-compatible server.
func standInServer() *httptest.Server {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data": [{"id": "tiny"}]}`)
	})
	routes.HandleFunc("POST /v1/completions", func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			MaxTokens int `json:"max_tokens"`
		}
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for range request.MaxTokens {
			fmt.Fprint(w, `data: {"choices": [{"text": " word"}]}`, "\n\n")
		}
		fmt.Fprint(w, `data: {"choices": [{"text": "", "finish_reason": "length"}]}`, "\n\ndata: [DONE]\n\n")
	})
	return httptest.NewServer(routes)
}
