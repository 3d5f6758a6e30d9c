package web

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"

	"perfdb/internal/output/report"
)

// Options are what a dashboard needs besides its warehouse.
type Options struct {
	// Token, if set, must come with every request: as a bearer token, or as the
	// password of basic authentication.
	Token string
	// Hosts are the names, besides localhost, by which the server may be addressed.
	Hosts []string
	// Ask answers a query of the SQL page with at most limit rows. It must confine the query.
	Ask      func(ctx context.Context, sql string, limit int) (Answer, error)
	Examples []Example
	Specs    report.Specs
}

type server struct {
	Options
	warehouse Warehouse
	reading   chan struct{} // holds the one page that reads the warehouse
	asking    chan struct{} // holds the SQL queries under way
}

const mostQueriesAtOnce = 2

// NewHandler returns the dashboard, which changes nothing.
func NewHandler(warehouse Warehouse, options Options) http.Handler {
	s := &server{options, warehouse, make(chan struct{}, 1), make(chan struct{}, mostQueriesAtOnce)}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.page("runs", s.reads(s.runs)))
	mux.Handle("GET /runs/{id}", s.page("run", s.reads(s.run)))
	mux.Handle("GET /charts", s.page("charts", s.reads(s.charts)))
	mux.Handle("GET /compare", s.page("compare", s.reads(s.compare)))
	mux.Handle("GET /history", s.page("history", s.reads(s.history)))
	mux.Handle("GET /sql", s.page("sql", s.sql))
	mux.HandleFunc("GET /sql.csv", s.csv)
	mux.Handle("GET /", s.page("missing", func(_ *http.Request, p *page) error {
		p.Title = "Not found"
		return notFound{errors.New("the dashboard has no such page")}
	}))
	return s.guard(mux)
}

// A filler fills a page for a request. Its error is shown on that page, below the form.
type filler func(*http.Request, *page) error

type notFound struct{ error }

// take waits for a place in slots, and returns the function that frees it.
func take(ctx context.Context, slots chan struct{}) (func(), error) {
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// reads gives fill the warehouse to itself, as it is now.
func (s *server) reads(fill filler) filler {
	return func(r *http.Request, p *page) error {
		free, err := take(r.Context(), s.reading)
		if err != nil {
			return err
		}
		defer free()
		s.warehouse.Refresh()
		err = fill(r, p)
		p.WarnOfSkipped(s.warehouse.Problems())
		return err
	}
}

var downloadTypes = map[string]string{"svg": "image/svg+xml", "png": "image/png", "html": "text/html; charset=utf-8"}

func (s *server) page(name string, fill filler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p := page{Document: &report.Document{}, View: name, URL: r.URL}
		err := fill(r, &p)
		if format := p.Param("download"); err == nil && downloadTypes[format] != "" {
			err = p.download(w, format)
			if err == nil {
				return
			}
		}
		status := http.StatusOK
		if err != nil {
			p.Error = err.Error()
			status = http.StatusBadRequest
		}
		if _, missing := errors.AsType[notFound](err); missing {
			status = http.StatusNotFound
		}
		if err := send(w, status, downloadTypes["html"], "", p.write); err != nil {
			http.Error(w, "write the page: "+err.Error(), http.StatusInternalServerError)
		}
	})
}

func (p page) download(w http.ResponseWriter, format string) error {
	if format == "html" {
		return send(w, http.StatusOK, downloadTypes[format], "report.html", p.WriteHTML)
	}
	name := p.Param("chart")
	return send(w, http.StatusOK, downloadTypes[format], url.PathEscape(name)+"."+format, func(to io.Writer) error {
		return p.WriteChart(to, name, format)
	})
}

// send answers with what write writes, as a file to save if it has a name. After an error it has sent nothing.
func send(w http.ResponseWriter, status int, mediaType, fileName string, write func(io.Writer) error) error {
	var body bytes.Buffer
	if err := write(&body); err != nil {
		return err
	}
	w.Header().Set("Content-Type", mediaType)
	if fileName != "" {
		disposition := mime.FormatMediaType("attachment", map[string]string{"filename": fileName})
		w.Header().Set("Content-Disposition", disposition)
	}
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // the reader has left
	return nil
}
