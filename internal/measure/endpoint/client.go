// Package endpoint asks an OpenAI-compatible server about itself. It sends no
// load; the runner and tag discovery share it so that both read one address,
// one key and one /metrics page the same way.
package endpoint

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"perfdb/internal/text/secret"
)

// MaxReply is the limit on one reply, /metrics page or stream event.
const MaxReply = 16 << 20

const askTimeout = 30 * time.Second

// A Client talks to one server. It is safe for concurrent use.
type Client struct {
	base    *url.URL // without /v1, credentials or a trailing slash
	metrics *url.URL
	header  http.Header
	secrets secret.Values
	http    *http.Client
	dial    DialFunc

	movedMetrics atomic.Pointer[url.URL] // set once metrics has turned out to be JSON
}

// A DialFunc opens a connection, as net.Dialer's DialContext does.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// Options are the parts of a Client beyond its address.
type Options struct {
	APIKey     string
	Headers    map[string]string
	MetricsURL string         // default: /metrics on the server
	ExtraBody  map[string]any // what requests add to their bodies, so that Scrub knows its keys
	Dial       DialFunc       // default: the network
}

// New returns a client for address, which may lack its scheme, end in /v1 or a
// completions route, and say 0.0.0.0 for loopback. It does not connect.
func New(address string, options Options) (*Client, error) {
	base, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	for _, suffix := range []string{"/", "/chat/completions", "/completions", "/v1"} {
		base.Path = strings.TrimSuffix(base.Path, suffix)
	}
	dial := options.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	client := &Client{base: base, header: http.Header{}, dial: dial, http: &http.Client{
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: dial},
		// A redirect could lead to a host that the user never named.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	client.authorize(options)
	client.metrics = base.JoinPath("metrics")
	if options.MetricsURL != "" {
		if client.metrics, err = parseAddress(options.MetricsURL); err != nil {
			return nil, err
		}
		if client.metrics.Path == "" {
			client.metrics.Path = "/metrics"
		}
		client.secrets.AddURL(client.metrics)
	}
	return client, nil
}

func parseAddress(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		// The address stays out of the message, since it may hold a password.
		return nil, fmt.Errorf("the URL is not an http or https address such as http://localhost:8000")
	}
	if ip := net.ParseIP(parsed.Hostname()); ip != nil && ip.IsUnspecified() {
		parsed.Host = strings.TrimSuffix(net.JoinHostPort("127.0.0.1", parsed.Port()), ":")
	}
	return parsed, nil
}

// String returns the server's address without credentials or query.
func (c *Client) String() string {
	return printable(c.base)
}

func printable(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

// URL returns the address of a route such as "/v1/completions". Its query may
// hold a secret, so it is for requests and not for messages.
func (c *Client) URL(route string) *url.URL {
	address := *c.base
	address.Path += route
	return &address
}

// Header returns a copy of the headers that every request carries.
func (c *Client) Header() http.Header {
	return c.header.Clone()
}

// Connect opens a connection to the server, with TLS where its address says so.
func (c *Client) Connect(ctx context.Context) (net.Conn, error) {
	port := cmp.Or(c.base.Port(), defaultPorts[c.base.Scheme])
	socket, err := c.dial(ctx, "tcp", net.JoinHostPort(c.base.Hostname(), port))
	if err != nil {
		return nil, c.unreachable(c.base, err)
	}
	if c.base.Scheme == "http" {
		return socket, nil
	}
	secure := tls.Client(socket, &tls.Config{ServerName: c.base.Hostname()})
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = socket.Close() // the handshake's error is the one to report
		return nil, c.unreachable(c.base, err)
	}
	return secure, nil
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// Get returns the body of a route. Any status but 200 is a *StatusError.
func (c *Client) Get(ctx context.Context, route string) ([]byte, error) {
	return c.get(ctx, c.URL(route))
}

// Post sends body as JSON and otherwise behaves as Get.
func (c *Client) Post(ctx context.Context, route string, body any) ([]byte, error) {
	return c.PostWithin(ctx, askTimeout, route, body)
}

// PostWithin is Post for a request that gives the server work.
func (c *Client) PostWithin(ctx context.Context, timeout time.Duration, route string, body any) ([]byte, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return c.ask(ctx, http.MethodPost, c.URL(route), encoded)
}

func (c *Client) get(ctx context.Context, address *url.URL) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	return c.ask(ctx, http.MethodGet, address, nil)
}

func (c *Client) ask(ctx context.Context, method string, address *url.URL, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, c.unreachable(address, err)
	}
	if address.Host == c.base.Host { // the key is for the server, not for a metrics host
		request.Header = c.Header()
		request.Host = c.header.Get("Host")
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(address, err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, MaxReply+1))
	switch {
	case err != nil:
		return nil, c.unreachable(address, err)
	case len(reply) > MaxReply:
		return nil, fmt.Errorf("%s: the reply is over the limit of 16 MiB", printable(address))
	case response.StatusCode != http.StatusOK:
		return nil, c.RefusalOf(response, reply)
	}
	return reply, nil
}
