package endpoint

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/internal/text/secret"
)

// A StatusError is a reply whose status is not 200.
type StatusError struct {
	Code    int
	Message string // the server's own words, short and without secrets
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("HTTP %d: %s", e.Code, e.Message)
}

// Refusal describes a reply whose status is not 200.
func (c *Client) Refusal(code int, body []byte) *StatusError {
	message := c.ErrorMessage(body)
	if message == "" {
		message = http.StatusText(code)
	}
	return &StatusError{Code: code, Message: message}
}

// RefusalOf is Refusal for a whole response. A redirect says where it leads.
func (c *Client) RefusalOf(response *http.Response, body []byte) *StatusError {
	target, err := url.Parse(response.Header.Get("Location"))
	if response.StatusCode/100 != 3 || err != nil || *target == (url.URL{}) {
		return c.Refusal(response.StatusCode, body)
	}
	// Its query and credentials may be a sign-in's secrets.
	return c.Refusal(response.StatusCode, []byte("redirected to "+printable(c.base.ResolveReference(target))))
}

const longestMessage = 300

// ErrorMessage finds the message in an error body or error event of any of the
// engines, and returns it on one short line without secrets.
func (c *Client) ErrorMessage(body []byte) string {
	message := string(body)
	for _, path := range []string{"error.message", "error", "message", "detail"} {
		if found := gjson.GetBytes(body, path); found.Type == gjson.String {
			message = found.Str
			break
		}
	}
	message = strings.Join(strings.Fields(c.Scrub(message)), " ")
	// The server's own secrets may be there too. One that crosses the cut must be seen whole.
	message = secret.Redact(message[:min(len(message), 2*longestMessage)])
	if len(message) > longestMessage {
		message = message[:longestMessage] + "…"
	}
	return strings.ToValidUTF8(message, "")
}

// An UnreachableError means that no HTTP reply came.
type UnreachableError struct {
	Address string // without secrets
	Cause   error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("no answer from %s: %v", e.Address, e.Cause)
}

func (e *UnreachableError) Unwrap() error { return e.Cause }

func (c *Client) unreachable(address *url.URL, err error) error {
	// A url.Error repeats the whole address, query included.
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return &UnreachableError{Address: printable(address), Cause: err}
}
