package web

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"time"
)

// Serve answers on socket until ctx ends. It then waits for the pages under
// way, which ctx has cancelled, so that the warehouse can be closed.
func Serve(ctx context.Context, socket net.Listener, handler http.Handler, errorLog io.Writer) error {
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		ErrorLog:          log.New(errorLog, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(socket) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = server.Shutdown(grace) // what remains is a browser's spare connection
	return nil
}
