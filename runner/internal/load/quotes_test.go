package load

import (
	"errors"
	"strings"
	"testing"
)

func TestErrorsDoNotQuotePrivateText(t *testing.T) {
	private := [][]byte{[]byte(`[{"role":"user","content":"`), []byte(`my salary is 90,000 a year"}]`)}
	for message, want := range map[string]string{
		"HTTP 400: 1 validation error: {'type': 'missing', 'input': 'hi'}": "HTTP 400: 1 validation error: {'type': 'missing',…",
		"HTTP 400: the filter refused <my salary is 90,000 a year>":        "HTTP 400: the filter refused <…",
		`a stream event is not JSON: {"delta":{"content":"you earn`:        `a stream event is not JSON: {"delta":{…`,
		`HTTP 400: cannot read \u6211\u7684`:                               "HTTP 400: cannot read…",
		"HTTP 503: the engine is restarting":                               "HTTP 503: the engine is restarting",
	} {
		cause := errors.New(message)
		err := withoutQuotes(cause, private)
		got, _, _ := strings.Cut(err.Error(), " (the rest")
		if got != want || !errors.Is(err, cause) {
			t.Errorf("%s became %q", message, err)
		}
	}
}
