package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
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

var style = sync.OnceValue(func() string { return chart.CSS() + pageStyle })

// Assets are a style sheet and a script that stand in a page.
type Assets struct{ Style, Script string }

// Policy is the content security policy that lets a page use a report's assets and any further ones, and reach nothing.
func Policy(further ...Assets) string {
	styles, scripts := "style-src", "script-src"
	for _, assets := range append([]Assets{{style(), pageScript}}, further...) {
		styles += " " + hashSource(assets.Style)
		scripts += " " + hashSource(assets.Script)
	}
	return "default-src 'none'; img-src data:; base-uri 'none'; form-action 'self'; " + styles + "; " + scripts
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Templates returns a new copy of the templates, whose "page" takes a Document.
// The dashboard fills that page's blocks.
func Templates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style()) },
		"script": func() template.JS { return template.JS(pageScript) },
		"policy": Policy,
		"count":  view.Count,
		"prose":  prose,
		"whole":  func(t view.Table) block { return block{Block: view.Block{Kind: view.KindTable, Table: t}} },
	}).ParseFS(templateFiles, "templates/*.html"))
}

var fileTemplates = sync.OnceValue(Templates)

// WriteHTML writes the document as one file that needs nothing else.
func (d *Document) WriteHTML(to io.Writer) error {
	return fileTemplates().ExecuteTemplate(to, "page", d)
}

// ChartURL is empty, since a file has no chart to download. The dashboard's page has its own.
func (d *Document) ChartURL(_, _ string) string { return "" }
