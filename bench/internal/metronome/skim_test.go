//go:build linux

package metronome

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestASkimmedBodyIsCountedAndLeavesItsConnectionUsable(t *testing.T) {
	address, stop := serve(t, Timing{Skim: true})
	client := &http.Client{Transport: &http.Transport{MaxConnsPerHost: 1}}
	defer client.CloseIdleConnections()
	const size = 700_001
	for _, c := range []struct{ route, token string }{{"/v1/completions", `"text":" the"`}, {"/v1/chat/completions", `"content":" the"`}} {
		response, err := client.Post("http://"+address+c.route, "application/json", strings.NewReader(strings.Repeat("x", size)))
		if err != nil {
			t.Fatal(err)
		}
		events, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if err != nil || strings.Count(string(events), c.token) != SkimmedReply {
			t.Errorf("%s gave %s, %v", c.route, events, err)
		}
	}
	arrivals := stop().Truth(Load{Tokens: SkimmedReply, Requests: 2, Listed: true}).Arrivals
	if len(arrivals) != 2 || arrivals[0] != (Arrival{Bytes: size}) || arrivals[1].At <= 0 || arrivals[1].Bytes != size {
		t.Errorf("the arrivals are %+v", arrivals)
	}
}
