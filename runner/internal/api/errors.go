package api

import (
	"errors"
	"net/http"

	"perfdb/internal/measure/endpoint"
	"perfdb/internal/text/lazy"
	"perfdb/runner/internal/wire"
)

// status returns the HTTP status behind an error, or 0.
func status(err error) int {
	if refusal, ok := errors.AsType[*endpoint.StatusError](err); ok {
		return refusal.Code
	}
	return 0
}

// IsDenied reports whether a server wants another API key.
func IsDenied(err error) bool {
	return status(err) == http.StatusUnauthorized || status(err) == http.StatusForbidden
}

// IsRedirect reports whether a server points to another address.
func IsRedirect(err error) bool { return status(err)/100 == 3 }

// Servers that speak only HTTP/2 have no one way to say so: a TLS alert, a page
// from Node or gRPC, or a frame of settings where a status line should be.
var onlyHTTP2 = lazy.MustCompile(`no application protocol|ALPN|(?i)\bHTTP/?2\b|malformed HTTP.*"\\x00\\x00`)

// WantsHTTP2 reports whether a server seems to refuse HTTP/1.1.
func WantsHTTP2(err error) bool {
	code := status(err)
	return code == http.StatusHTTPVersionNotSupported || code == http.StatusUpgradeRequired ||
		err != nil && onlyHTTP2.MatchString(causeOf(err).Error())
}

// causeOf leaves out the address, which may hold any word.
func causeOf(err error) error {
	if unreachable, ok := errors.AsType[*endpoint.UnreachableError](err); ok {
		return unreachable.Cause
	}
	return err
}

// IsUnreachable reports whether no connection could be made.
func IsUnreachable(err error) bool {
	_, ok := errors.AsType[*endpoint.UnreachableError](err)
	return ok
}

// IsFatal reports a failure that no other request would avoid.
func IsFatal(err error) bool {
	return errors.Is(err, wire.ErrStalled) || IsUnreachable(err) || IsDenied(err) || IsRedirect(err)
}

// IsRefusal reports whether a server objects to the request itself.
func IsRefusal(err error) bool {
	code := status(err)
	return code >= 300 && code < 500 && code != http.StatusTooManyRequests && code != http.StatusRequestTimeout
}

// How vLLM, SGLang, TensorRT-LLM, llama.cpp and OpenAI say so.
var pastContext = lazy.MustCompile(`(?i)context[ _](length|size|window)|maximum model length|` +
	`max_model_len|max_seq_len|max_input_len|max_num_tokens|exceeds the maximum allowed length`)

// IsPastContext reports whether a server refused a request as longer than the model's context.
func IsPastContext(err error) bool {
	if refusal, ok := errors.AsType[*endpoint.StatusError](err); ok {
		return IsRefusal(refusal) && pastContext.MatchString(refusal.Error())
	}
	return err != nil && pastContext.MatchString(err.Error()) // an error in the stream
}

// LacksRoute reports whether a server answered, but as one that has no such route.
func LacksRoute(err error) bool {
	switch status(err) {
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented:
		return true
	case 0: // a page of something else
		return err != nil && !IsUnreachable(err)
	}
	return false
}
