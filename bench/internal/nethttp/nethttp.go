// Package nethttp is a load client as a Go programmer would first write it, with
// net/http, bufio and encoding/json. It shows what perfdb's own HTTP code earns.
package nethttp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"perfdb/bench/internal/discard"
)

type request struct {
	Prompt        []int           `json:"prompt"`
	MaxTokens     int             `json:"max_tokens"`
	Stream        bool            `json:"stream"`
	StreamOptions map[string]bool `json:"stream_options"`
}

type chunk struct {
	Choices []struct {
		Text string `json:"text"`
	} `json:"choices"`
	Usage struct {
		CompletionTokens int `json:"completion_tokens"`
	} `json:"usage"`
}

// Run sends at least one request. Any failure is an error.
func Run(load discard.Load) (discard.Result, error) {
	// The default keeps two idle connections, and would open a new one for most requests.
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: load.Requests}}
	defer client.CloseIdleConnections()
	return load.Play(func(turn int) (first, last time.Time, err error) {
		body, err := json.Marshal(request{
			Prompt: slices.Repeat([]int{1000}, load.Prompt(turn)), MaxTokens: load.Output,
			Stream: true, StreamOptions: map[string]bool{"include_usage": true},
		})
		if err != nil {
			return first, last, err
		}
		response, err := client.Post("http://"+load.Address+"/v1/completions", "application/json", bytes.NewReader(body))
		if err != nil {
			return first, last, err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return first, last, fmt.Errorf("the server answered %s", response.Status)
		}
		return read(response.Body, load.Output)
	})
}

// read times a stream that should hold so many tokens.
func read(body io.Reader, wanted int) (first, last time.Time, err error) {
	tokens := 0
	lines := bufio.NewScanner(body)
	for lines.Scan() {
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !ok || string(data) == "[DONE]" {
			continue
		}
		now := time.Now()
		var c chunk
		if err := json.Unmarshal(data, &c); err != nil {
			return first, last, err
		}
		tokens = max(tokens, c.Usage.CompletionTokens)
		if len(c.Choices) == 0 || c.Choices[0].Text == "" {
			continue
		}
		if first.IsZero() {
			first = now
		}
		last = now
	}
	if lines.Err() == nil && tokens != wanted {
		return first, last, fmt.Errorf("the reply has %d tokens of %d", tokens, wanted)
	}
	return first, last, lines.Err()
}
