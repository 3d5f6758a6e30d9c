package web

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"perfdb/internal/output/report"
	"perfdb/internal/output/view"
	"perfdb/internal/text/lazy"
)

const htmlType = "text/html; charset=utf-8"

var downloadTypes = map[string]string{"svg": "image/svg+xml", "png": "image/png", "html": htmlType}

// A shelf keeps the documents that were shown last, so that a download holds what was on the screen.
// To work one out again would not do: a new run changes what a name selects, and also the noise.
type shelf struct {
	lock  sync.Mutex
	shown []shelved // oldest first
}

type shelved struct {
	key      string
	document *report.Document
}

const shelfRoom = 100

// put returns the key of a document, which must not change afterwards.
func (s *shelf) put(document *report.Document) string {
	s.lock.Lock()
	defer s.lock.Unlock()
	if len(s.shown) == shelfRoom {
		s.shown = slices.Delete(s.shown, 0, 1)
	}
	key := rand.Text() // a count would start again with the server
	s.shown = append(s.shown, shelved{key, document})
	return key
}

// get is nil for a document that is not there.
func (s *shelf) get(key string) *report.Document {
	s.lock.Lock()
	defer s.lock.Unlock()
	at := slices.IndexFunc(s.shown, func(one shelved) bool { return one.key == key })
	if at < 0 {
		return nil
	}
	return s.shown[at].document
}

// download sends a document as a report, or one of its charts.
func download(w http.ResponseWriter, document *report.Document, format, chart string) error {
	if format == "html" {
		return send(w, http.StatusOK, htmlType, fileName(document.Title)+".html", func(to io.Writer) error {
			return writeUnlinked(to, document)
		})
	}
	return send(w, http.StatusOK, downloadTypes[format], url.PathEscape(chart)+"."+format, func(to io.Writer) error {
		return document.WriteChart(to, chart, format)
	})
}

// These match only markup, since users' text has its quotes and brackets escaped.
var (
	runAnchor    = lazy.MustCompile(`<a href="/runs/\w+">([^<]*)</a>`)
	runAttribute = lazy.MustCompile(` data-link="/runs/\w+"`)
)

// writeUnlinked leaves out the links to runs' pages, which a file does not have.
func writeUnlinked(to io.Writer, document *report.Document) error {
	var file bytes.Buffer
	if err := document.WriteHTML(&file); err != nil {
		return err
	}
	text := runAnchor.ReplaceAll(file.Bytes(), []byte("$1"))
	_, err := to.Write(runAttribute.ReplaceAll(text, nil))
	return err
}

var notInFileName = lazy.MustCompile(`[^\pL\pN_.]+`)

// fileName makes "tuned-vs-tp8-ref" of a title.
func fileName(title string) string {
	const longest = 60 // characters, of up to four bytes
	name := []rune(notInFileName.ReplaceAllString(strings.ToLower(title), "-"))
	return cmp.Or(strings.Trim(string(view.First(name, longest)), "-."), "report")
}
