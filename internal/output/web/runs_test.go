package web

import (
	"net/http"
	"strings"
	"testing"
)

func TestMarksOfARun(t *testing.T) {
	t.Parallel()
	for notation, want := range map[string]string{
		"output_tok_s=1":                      "",
		"completed=33 failed=31":              "31 of 64 failed",
		"completed= failed=2":                 "2 requests failed",
		"status=failed completed= failed=":    "failed",
		"warnings=withdrawn":                  "withdrawn",
		"run_status=interrupted failed=1":     "1 of 201 failed, interrupted",
		"probe_bad_replies=0.9":               "broken answers",
		"probe_bad_replies=0":                 "",
		"tags.baseline=exclude":               "excluded",
		"| failed=0 | concurrency=2 failed=4": "4 of 404 failed",
	} {
		var got []string
		for _, found := range marksOf(stored(notation)[0].Results) {
			got = append(got, found.Text)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s has the marks %q, want %q", notation, got, want)
		}
	}
}

func TestARunIsFoundByTheStartOfItsID(t *testing.T) {
	t.Parallel()
	warehouse := stored(reference)
	handler := dashboard(warehouse, Options{})
	if got := commandOf(get(handler, "/runs/000002ab").Body.String()); got != "perfdb show "+id(2) {
		t.Errorf("the page is that of %q", got)
	}
	warehouse[0].Results[0].RunID = "000002ab00000000"
	response := get(handler, "/runs/000002ab")
	if wantTexts(t, response.Body.String(), "give more digits"); response.Code != http.StatusNotFound {
		t.Errorf("status %d", response.Code)
	}
}

func TestBrokenAnswersHaveNoThroughputInTheTable(t *testing.T) {
	t.Parallel()
	handler := dashboard(stored("name=garbled output_tok_s=4321 probe_bad_replies=0.9", "name=sound output_tok_s=1234"), Options{})
	page := get(handler, "/").Body.String()
	wantTexts(t, page, "broken answers", "1,234")
	wantNone(t, page, "4,321")
}
