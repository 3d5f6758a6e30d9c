package sim

import (
	"context"
	"net"
	"net/http"
	"time"
)

// AnyPort is the address of a free port on loopback.
const AnyPort = "127.0.0.1:0"

// A Listener is a Server on a TCP port.
type Listener struct {
	*Server
	URL string // such as http://127.0.0.1:8000

	http   *http.Server
	served chan struct{}
}

// Listen serves a new Server at address until Close.
func Listen(address string, config Config) (*Listener, error) {
	socket, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if err != nil {
		return nil, err
	}
	l := &Listener{Server: New(config), URL: "http://" + socket.Addr().String(), served: make(chan struct{})}
	// vLLM closes an idle connection after 5 s, and clients have to cope.
	l.http = &http.Server{Handler: l.Server, IdleTimeout: 5 * time.Second, ReadHeaderTimeout: time.Minute}
	go func() {
		defer close(l.served)
		_ = l.http.Serve(socket) // it retries what can pass, so this is Close
	}()
	return l, nil
}

// Close frees the port, closes every connection and stops the Server.
func (l *Listener) Close() {
	_ = l.http.Close() // the port is freed either way
	<-l.served
	l.Server.Close()
}
