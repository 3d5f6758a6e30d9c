package endpoint

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func connect(t *testing.T, address string, options Options) *Client {
	client, err := New(address, options)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"localhost:8000":                                    "http://localhost:8000",
		"HTTP://localhost:8000/v1/":                         "http://localhost:8000",
		"0.0.0.0:8000/v1/chat/completions":                  "http://127.0.0.1:8000",
		"http://[::]:8000":                                  "http://127.0.0.1:8000",
		"https://me:hush@localhost/team/v1?api-key=hush-it": "https://localhost/team",
	} {
		if got := connect(t, address, Options{}).String(); got != want {
			t.Errorf("%q is %s, want %s", address, got, want)
		}
	}
	if _, err := New("ftp://me:hush@localhost", Options{}); err == nil || strings.Contains(err.Error(), "hush") {
		t.Errorf("got %v", err)
	}
}

func TestErrorBodies(t *testing.T) {
	client := connect(t, "localhost", Options{APIKey: "hush-key"})
	for body, want := range map[string]string{
		`{"error":{"message":"too\nlong"}}`:    "HTTP 400: too long",
		`{"error":"bad key hush-key"}`:         "HTTP 400: bad key <redacted>",
		`{"object":"error","message":"flat"}`:  "HTTP 400: flat",
		`{"detail":"Not Found"}`:               "HTTP 400: Not Found",
		"":                                     "HTTP 400: Bad Request",
		strings.Repeat("x", 295) + " hush-key": "HTTP 400: " + strings.Repeat("x", 295) + " <red…",
	} {
		if got := client.Refusal(400, []byte(body)).Error(); got != want {
			t.Errorf("%q gives %q, want %q", body, got, want)
		}
	}
}

func TestEchoedCredentialsAreRemoved(t *testing.T) {
	client := connect(t, "http://hush-user@localhost?key=hush-query&api-version=2024-06", Options{
		APIKey:    "hush/key+1",
		Headers:   map[string]string{"Authorization": "Token hush-header", "Cookie": "a=hush-one; b=hush-two", "X-Model": "Qwen/Qwen3-8B"},
		ExtraBody: map[string]any{"vendor": map[string]any{"api_key": "hush-body"}},
	})
	echo := `hush-user hush-query hush/key+1 hush\/key+1 hush%2Fkey%2B1 hush-header hush-one hush-two hush-body ` +
		`hf_hushhushhushhushhushhush eyJhushhush1.hushhush2.hushhush3 `
	const plain = "Qwen/Qwen3-8B 2024-06"
	if got := client.ErrorMessage([]byte(echo + plain)); got != strings.Repeat("<redacted> ", 11)+plain {
		t.Errorf("got %s", got)
	}
}

func TestAPlaceholderKeyLeavesNamesAlone(t *testing.T) {
	for key, want := range map[string]string{"test": "test-1234 hush-key", "1234": "test-1234 hush-key", "hush-key": "test-1234 <redacted>"} {
		if got := connect(t, "localhost", Options{APIKey: key}).ScrubName("test-1234 hush-key"); got != want {
			t.Errorf("with the key %q got %q", key, got)
		}
	}
}

func TestUntidyMetricsPages(t *testing.T) {
	for _, page := range []string{"up 2", "up 2\r\n", "\n  up{a=\"b c\"} 2 \n", "# TYPE up gauge\n# TYPE up gauge\nup 2\n", "# TYPE up info\nup 2\n# EOF"} {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) })
		if metrics, err := connect(t, address, Options{}).Metrics(t.Context()); err != nil || len(metrics["up"]) != 1 || metrics["up"][0].Value != 2 {
			t.Errorf("%q gives %v, %v", page, metrics, err)
		}
	}
}

func TestTheKeyStaysWithItsServer(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/metrics" || r.Header.Get("Authorization") != "" {
			t.Errorf("the other host got %s with %v", r.URL, r.Header)
		}
		fmt.Fprint(w, "# TYPE h histogram\nh_bucket{le=\"+Inf\"} 1\nh_count 1\nh_sum 1\n# TYPE up gauge\nup{engine=\"0\"} 2\nup{engine=\"1\"} 3\n")
	})
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other+"/v1/models", http.StatusFound)
	})
	client := connect(t, address, Options{APIKey: "hush-key", MetricsURL: other})
	if _, err := client.Models(t.Context()); err == nil || !strings.Contains(err.Error(), "HTTP 302") {
		t.Errorf("a redirect gives %v", err)
	}
	metrics, err := client.Metrics(t.Context())
	if up := metrics.First("absent", "up"); err != nil || len(metrics) != 1 || len(up) != 2 || up[1].Value != 3 || up[1].Labels["engine"] != "1" {
		t.Errorf("got %v, %v", metrics, err)
	}
}

func TestAnEndlessPageIsRefused(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		var err error
		for block := make([]byte, 1<<20); err == nil; {
			_, err = w.Write(block)
		}
	})
	if _, err := connect(t, address, Options{}).Metrics(t.Context()); err == nil || !strings.Contains(err.Error(), "16 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestTokenizeTriesLlamaCppsForm(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"content"`) {
			fmt.Fprint(w, `{"tokens":[4,2]}`)
		} else {
			fmt.Fprint(w, `{"tokens":[]}`)
		}
	})
	client := connect(t, address, Options{})
	if ids, err := client.Tokenize(t.Context(), "m", "a b"); err != nil || !slices.Equal(ids, []int{4, 2}) {
		t.Errorf("got %v, %v", ids, err)
	}
	if count, err := client.CountTokens(t.Context(), map[string]any{"prompt": "a b"}); err == nil {
		t.Errorf("took an empty list for %d tokens", count)
	}
}
