package probe

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"perfdb/internal/measure/endpoint"
	"perfdb/schema"
)

func TestTextsNeverChange(t *testing.T) {
	s := theScript()
	var all []any
	for _, one := range slices.Concat(s.scored, s.rescored, s.asked, s.longAsked, []text{s.long}) {
		all = append(all, one.name, one.kind, one.plain, one.messages)
	}
	if got := schema.HashID(all...); got != "b4ec21e30c7c52bc" {
		t.Errorf("the texts hash to %s; stored probes would seem to have another tokenizer", got)
	}
}

func TestFormsOfScores(t *testing.T) {
	withIDs := []place{{choice{7, -3}, []choice{{8, -0.5}, {9, -1.5}, {7, -3}}}}
	byText := []place{{choice{textID("b"), -3}, []choice{{textID("x"), -0.5}, {textID("b"), -3}}}}
	for name, c := range map[string]struct {
		read func(gjson.Result) []place
		body string
		want []place
	}{
		"vLLM": {readPromptLogprobs, `{"choices": [{"prompt_token_ids": [1, 7], "prompt_logprobs":
			[null, {"8": {"logprob": -0.5}, "7": {"logprob": -3.00001}, "9": {"logprob": -1.5}}]}]}`, withIDs},
		"vLLM without the prompt's ids": {readPromptLogprobs, `{"choices": [{"prompt_logprobs":
			[null, {"7": {"logprob": -3}, "8": {"logprob": -0.5}, "9": {"logprob": -1.5}}]}]}`, withIDs},
		"SGLang": {readInputLogprobs, `{"meta_info": {"input_token_logprobs": [[null, 1, null], [-3, 7, null]],
			"input_top_logprobs": [null, [[-0.5, 8, null], [-1.5, 9, null], [-3, 7, null]]]}}`, withIDs},
		"echo": {readEcho, `{"choices": [{"logprobs": {"tokens": ["a", "b", "c"], "token_logprobs": [null, -3, -1],
			"top_logprobs": [null, {"b": -3, "x": -0.5}, {"c": -1}]}}]}`, byText},
		"echo ignored": {readEcho, `{"choices": [{"logprobs": {"tokens": ["c"], "token_logprobs": [-1]}}]}`, nil},
	} {
		if got := c.read(gjson.Parse(c.body)); fmt.Sprint(got) != fmt.Sprint(c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestFormsOfReplies(t *testing.T) {
	content := func(entry string) string {
		return `"message": {"content": "Hi"}, "logprobs": {"content": [` + entry + `]}`
	}
	words := func(all ...string) (places []place) {
		for _, word := range all {
			places = append(places, place{choice: choice{id: textID(word)}})
		}
		return places
	}
	for name, c := range map[string]struct {
		choice string
		want   []place
	}{
		"llama.cpp": {content(`{"id": 4, "token": "Hi", "logprob": -1, "top_logprobs":
			[{"id": 4, "logprob": -1}, {"id": 5, "logprob": null}]}`), []place{{choice{4, -1}, []choice{{4, -1}, {5, -100}}}}},
		"logits": {content(`{"token": "token_id:4", "logprob": 9, "top_logprobs":
			[{"token": "token_id:4", "logprob": 9}, {"token": "token_id:5", "logprob": 8}]}`), words("Hi")},
		"reasoning":   {`"message": {"content": null, "reasoning_content": "Well, so"}`, words("Well", ",", "so")},
		"no spaces":   {`"text": "!!abcdef"`, words("!", "!", "abcd", "ef")},
		"only spaces": {`"text": " \n\n"`, nil},
	} {
		if got := readReply(gjson.Parse(`{"choices": [{` + c.choice + `}]}`)).places; fmt.Sprint(got) != fmt.Sprint(c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

// gateway serves only the chat API, with the newer name for the limit. status may fail a request.
func gateway(t *testing.T, status func(body string) int) Server {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch {
		case r.URL.Path != chatRoute:
			w.WriteHeader(http.StatusNotFound)
		case gjson.GetBytes(body, "max_tokens").Exists():
			w.WriteHeader(http.StatusBadRequest)
		default:
			w.WriteHeader(status(string(body)))
			_ = json.NewEncoder(w).Encode(fields{"choices": []fields{{"message": message{Content: "Yes."}}}})
		}
	}))
	t.Cleanup(server.Close)
	client, err := endpoint.New(server.URL, endpoint.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return Server{Client: client, Model: "m", Timeout: time.Minute}
}

func TestFailures(t *testing.T) {
	var limited atomic.Bool
	failing := func(code int, word string) func(string) int {
		return func(body string) int {
			if strings.Contains(body, word) {
				return code
			}
			return http.StatusOK
		}
	}
	for name, c := range map[string]struct {
		status     func(body string) int
		badReplies float64 // negative for an error
	}{
		"a passing limit is tried again": {func(body string) int {
			if strings.Contains(body, "France") && !limited.Swap(true) {
				return http.StatusTooManyRequests
			}
			return http.StatusOK
		}, 0},
		"a lasting limit says nothing of the answers": {failing(http.StatusTooManyRequests, "France"), -1},
		"a server that fails on every long prompt":    {failing(http.StatusInternalServerError, "ledger"), 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, err := Run(t.Context(), gateway(t, c.status), func(float64) {})
			if (err != nil) != (c.badReplies < 0) {
				t.Fatalf("error: %v", err)
			}
			if err == nil && *schema.SummarizeProbe(result.Rows).ProbeBadReplies != c.badReplies {
				t.Errorf("bad replies: %v", *schema.SummarizeProbe(result.Rows).ProbeBadReplies)
			}
		})
	}
}
