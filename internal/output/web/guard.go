package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"perfdb/internal/output/report"
)

// guard lets through the requests that come from the dashboard's own readers.
func (s *server) guard(next http.Handler) http.Handler {
	headers := map[string]string{
		"Content-Security-Policy":      report.Policy(assets()) + "; connect-src 'self'; frame-ancestors 'none'",
		"X-Content-Type-Options":       "nosniff",
		"Referrer-Policy":              "no-referrer",
		"Cross-Origin-Resource-Policy": "same-origin",
		"Cache-Control":                "private, no-cache",
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		case !s.answersTo(host):
			message := fmt.Sprintf("perfdb serve does not answer to the name %q; --allow-host adds one", host)
			http.Error(w, message, http.StatusForbidden)
		case isEmbedded(r):
			http.Error(w, "another site may link to the dashboard, but not load it", http.StatusForbidden)
		case s.Token != "" && !s.hasToken(r):
			w.Header().Set("WWW-Authenticate", `Basic realm="perfdb: the token is the password", charset="UTF-8"`)
			message := "give the dashboard's token as the password, with any user name, or as a bearer token"
			http.Error(w, message, http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// answersTo keeps out a site that points its own name at this machine. An
// address cannot be pointed anywhere, so any will do for a server with a token.
func (s *server) answersTo(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil && (address.IsLoopback() || s.Token != "") {
		return true
	}
	matches := func(name string) bool { return strings.EqualFold(name, strings.TrimSuffix(host, ".")) }
	return matches("localhost") || slices.ContainsFunc(s.Hosts, matches)
}

func isEmbedded(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Dest") != "document"
}

func (s *server) hasToken(r *http.Request) bool {
	_, given, isBasic := r.BasicAuth()
	if !isBasic {
		given = r.Header.Get("Authorization")
	}
	if scheme, token, _ := strings.Cut(given, " "); !isBasic && strings.EqualFold(scheme, "Bearer") {
		given = strings.TrimSpace(token)
	}
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(s.Token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
