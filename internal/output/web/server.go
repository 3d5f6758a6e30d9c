package web

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"time"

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
	Now      func() time.Time
	// SpellFlag returns the name under which a launch flag is stored, as tensor-parallel-size for tp.
	SpellFlag func(name string) string
}

type server struct {
	Options
	warehouse Warehouse
	reader    chan struct{} // holds the one page that reads the warehouse
	asking    chan struct{} // holds the SQL queries under way
	shelf     shelf
}

const mostQueriesAtOnce = 2

// NewHandler returns the dashboard, which changes nothing.
func NewHandler(warehouse Warehouse, options Options) http.Handler {
	s := &server{
		Options: options, warehouse: warehouse,
		reader: make(chan struct{}, 1), asking: make(chan struct{}, mostQueriesAtOnce),
	}
	mux := http.NewServeMux()
	mux.Handle("GET /status", s.page("status", s.reads(s.status)))
	mux.Handle("GET /{$}", s.page("runs", s.reads(s.runs)))
	mux.HandleFunc("GET /ticks/gone", s.goneTicks)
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

// reading gives read the warehouse to itself, as it is now.
func (s *server) reading(ctx context.Context, read func() error) error {
	free, err := take(ctx, s.reader)
	if err != nil {
		return err
	}
	defer free()
	s.warehouse.Refresh()
	return read()
}

// reads is reading for a page, which then names the files that were skipped.
func (s *server) reads(fill filler) filler {
	return func(r *http.Request, p *page) error {
		return s.reading(r.Context(), func() error {
			err := fill(r, p)
			p.WarnOfSkipped(s.warehouse.Problems())
			return err
		})
	}
}

var errNotKept = errors.New("nothing was saved, since the dashboard has not kept the page that you saw; " +
	"here it is with today's runs, to save again")

func (s *server) page(name string, fill filler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p := page{Document: &report.Document{}, View: name, URL: r.URL}
		var err error
		if kept := s.shelf.get(p.Param("shown")); kept != nil && p.isDownload() {
			p.Document = kept
		} else if err = fill(r, &p); err == nil && p.isDownload() && p.Param("shown") != "" {
			err = errNotKept
		}
		if err == nil && p.isDownload() {
			err = download(w, p.Document, p.Param("download"), p.Param("chart"))
			if err == nil {
				return
			}
		}
		if len(p.Sections) > 0 {
			p.shelfKey = s.shelf.put(p.Document)
		}
		if err != nil {
			p.Error = err.Error()
		}
		if err := send(w, statusOf(err), htmlType, "", p.write); err != nil {
			http.Error(w, "write the page: "+err.Error(), http.StatusInternalServerError)
		}
	})
}

func statusOf(err error) int {
	switch _, missing := errors.AsType[notFound](err); {
	case err == nil:
		return http.StatusOK
	case missing:
		return http.StatusNotFound
	case errors.Is(err, errNotKept):
		return http.StatusGone
	}
	return http.StatusBadRequest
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
