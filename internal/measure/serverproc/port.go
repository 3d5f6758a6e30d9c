package serverproc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"perfdb/internal/measure/endpoint"
)

// RefuseBusyPorts keeps an old server from being measured under a new name.
func RefuseBusyPorts(ctx context.Context, clients []*endpoint.Client) error {
	for _, client := range clients {
		if answers(ctx, client) {
			return fmt.Errorf("something already answers at %s; stop it, or leave out --start to measure it", client)
		}
	}
	return nil
}

func answers(ctx context.Context, client *endpoint.Client) bool {
	url := client.URL("")
	address := net.JoinHostPort(url.Hostname(), cmp.Or(url.Port(), url.Scheme))
	dialer := net.Dialer{Timeout: 3 * time.Second}
	connection, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return false
	}
	defer connection.Close()
	// A tunnel with nothing behind it accepts, and then hangs up.
	_ = connection.SetReadDeadline(time.Now().Add(3 * pollInterval)) // the connection is open
	_, err = connection.Read(make([]byte, 1))
	if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		return true
	}
	_, err = client.Get(ctx, "/health")
	return err == nil || statusOf(err) != 0
}

func isHealthy(ctx context.Context, client *endpoint.Client) bool {
	_, err := client.Get(ctx, "/health")
	if statusOf(err) == http.StatusNotFound {
		_, err = client.Get(ctx, "/v1/models")
	}
	// A server that refuses the key is up, and the runner will say what is wrong.
	return err == nil || statusOf(err) == http.StatusUnauthorized || statusOf(err) == http.StatusForbidden
}

// statusOf returns the HTTP status with which a server refused, or 0.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*endpoint.StatusError](err); ok {
		return refusal.Code
	}
	return 0
}
