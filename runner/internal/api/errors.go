package api

import (
	"errors"
	"net/http"

	"perfdb/internal/measure/endpoint"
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

// IsUnreachable reports whether no connection could be made.
func IsUnreachable(err error) bool {
	_, ok := errors.AsType[*endpoint.UnreachableError](err)
	return ok
}

// IsFatal reports a failure that no other request would avoid.
func IsFatal(err error) bool {
	return errors.Is(err, wire.ErrStalled) || IsUnreachable(err) || IsDenied(err)
}

// IsRefusal reports whether a server objects to the request itself.
func IsRefusal(err error) bool {
	code := status(err)
	return code >= 300 && code < 500 && code != http.StatusTooManyRequests && code != http.StatusRequestTimeout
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
