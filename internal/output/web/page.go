package web

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/url"
	"strconv"
	"sync"

	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
)

var (
	//go:embed templates
	templateFiles embed.FS
	//go:embed assets/style.css
	pageStyle string
	//go:embed assets/page.js
	pageScript string
)

// A page is what the templates see.
type page struct {
	*Document
	View  string // the dashboard's tab, and empty in a file
	URL   *url.URL
	Error string
	Data  any // of the view's own template
}

var style = sync.OnceValue(func() string { return chart.CSS() + pageStyle })

// policy lets a page use its own style and script, and reach nothing.
func policy() string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; img-src data:; base-uri 'none'; form-action 'self'; style-src " + hash(style()) + "; script-src " + hash(pageScript)
}

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style()) },
		"script": func() template.JS { return template.JS(pageScript) },
		"policy": policy,
		"count":  view.Count,
		"number": func(n int) string { return view.OptionalInt(&n) },
	}).ParseFS(templateFiles, "templates/*.html"))
})

// WriteHTML writes the document as one file that needs nothing else.
func (d *Document) WriteHTML(to io.Writer) error {
	return page{Document: d}.write(to)
}

func (p page) write(to io.Writer) error {
	return templates().ExecuteTemplate(to, "page", p)
}

// With returns the page's own address with parameters set, in pairs of name
// and value, or removed where the value is empty.
func (p page) With(pairs ...string) string {
	values := p.URL.Query()
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	for name := range values {
		if len(values[name]) == 1 && values.Get(name) == "" {
			values.Del(name)
		}
	}
	return (&url.URL{Path: p.URL.Path, RawQuery: values.Encode()}).String()
}

// WithPage returns the address of another page of the same list.
func (p page) WithPage(number int) string { return p.With("page", strconv.Itoa(number)) }

// Param returns a parameter of the page's address.
func (p page) Param(name string) string { return p.URL.Query().Get(name) }
