package runner

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestDynamosContextWindowRefusesAnOverlongPoint(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("/v1/models", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":[{"id":"m","owned_by":"nvidia","context_window":512}]}`)
	})
	server := httptest.NewServer(routes)
	defer server.Close()
	_, err := Prepare(t.Context(), Plan{URLs: []string{server.URL}, Points: []Point{closed(600, 10, 1, 1)}})
	if err == nil || !strings.Contains(err.Error(), "512") {
		t.Errorf("got %v", err)
	}
}
