package sim

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

// AnyPort is the address of a free port on loopback.
const AnyPort = "127.0.0.1:0"

// A Listener is a Server on a TCP port.
type Listener struct {
	*Server
	URL string // such as http://127.0.0.1:8000

	ports  []*http.Server
	served sync.WaitGroup
}

// Listen serves a new Server at address until Close.
func Listen(address string, config Config) (*Listener, error) {
	l := &Listener{Server: New(config)}
	var err error
	if l.URL, err = l.serve(address, l.Server); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// ExportGPUs gives the GPU exporter a port of its own, as a real one has, and
// returns the URL of its page.
func (l *Listener) ExportGPUs(address string) (string, error) {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", l.gpuMetrics)
	url, err := l.serve(address, routes)
	if err != nil {
		return "", err
	}
	return url + "/metrics", nil
}

func (l *Listener) serve(address string, handler http.Handler) (url string, err error) {
	socket, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if err != nil {
		return "", err
	}
	// vLLM closes an idle connection after 5 s, and clients have to cope.
	port := &http.Server{Handler: handler, IdleTimeout: 5 * time.Second, ReadHeaderTimeout: time.Minute}
	l.ports = append(l.ports, port)
	l.served.Go(func() {
		_ = port.Serve(socket) // it retries what can pass, so this is Close
	})
	return "http://" + socket.Addr().String(), nil
}

// Close frees the ports, closes every connection and stops the Server.
func (l *Listener) Close() {
	for _, port := range l.ports {
		_ = port.Close() // the port is freed either way
	}
	l.served.Wait()
	l.Server.Close()
}
