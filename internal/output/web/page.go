package web

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"strconv"
	"sync"

	"perfdb/internal/judge"
	"perfdb/internal/output/report"
	"perfdb/internal/output/view"
)

//go:embed templates
var templateFiles embed.FS

var templates = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{
		"number":    func(n int) string { return view.OptionalInt(&n) },
		"shortID":   view.ShortID,
		"stateMark": func(state judge.State) string { return view.StateMark(state).Text },
		"ownStyle":  func() template.CSS { return template.CSS(assets().Style) },
		"ownScript": func() template.JS { return template.JS(assets().Script) },
	}
	return template.Must(report.Templates().Funcs(functions).ParseFS(templateFiles, "templates/*.html"))
})

// A page is what the templates see.
type page struct {
	*report.Document
	View    string // the dashboard's tab
	URL     *url.URL
	Tab     string // the browser's, where it says more than the title
	Error   string
	Notices []string // how the request was understood
	Data    any      // of the view's own template

	shelfKey string
}

func (p *page) notef(format string, args ...any) {
	p.Notices = append(p.Notices, fmt.Sprintf(format, args...))
}

func (p page) isDownload() bool { return downloadTypes[p.Param("download")] != "" }

// show puts a document on the page, with the command that gives its numbers.
func (p *page) show(document *report.Document, words ...string) {
	p.Document = document
	p.Command = command(words...)
}

func (p page) write(to io.Writer) error {
	return templates().ExecuteTemplate(to, "page", p)
}

// ChartURL returns where one of the document's charts is downloaded, as it is shown.
func (p page) ChartURL(name, format string) string {
	return p.With("download", format, "chart", name, "shown", p.shelfKey)
}

// ReportURL returns where the document is downloaded, as it is shown.
func (p page) ReportURL() string { return p.ChartURL("", "html") }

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
