package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/output/report"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

const mostSides = 16

// A form is what the pages with a report need for their fields and links.
type form struct {
	Refs    []string
	Names   []warehouse.Value
	Metrics []schema.Metric
	Points  []string
	Links   []link
}

type link struct{ Text, URL string }

func refLink(text, path string, refs ...string) link {
	return link{text, path + "?" + url.Values{"ref": refs}.Encode()}
}

// words returns a parameter's values, without the empty ones that a form sends.
func words(r *http.Request, name string) (words []string) {
	for _, word := range r.URL.Query()[name] {
		word = strings.TrimSpace(word)
		if word != "" {
			words = append(words, word)
		}
	}
	return words
}

// readOptions takes the parameters that are named as the flags of compare, and returns those flags too.
func (s *server) readOptions(r *http.Request) (options report.Options, flags []string, err error) {
	params := r.URL.Query()
	options = report.Options{Point: params.Get("point"), Specs: s.Specs}
	if params.Get("download") == "" {
		options.RunPath = "/runs/"
	}
	for _, name := range words(r, "metric") {
		metric, err := schema.MetricNamed(name)
		if err != nil {
			return options, nil, err
		}
		options.Compare.Metrics = append(options.Compare.Metrics, metric)
		flags = append(flags, "--metric", metric.Name)
	}
	ignored := strings.FieldsFunc(params.Get("ignore"), func(r rune) bool { return r == ',' || r == ' ' })
	if len(ignored) > 0 {
		options.Compare.Ignore, err = judge.ParseIgnore(ignored)
		if err != nil {
			return options, nil, err
		}
		flags = append(flags, "--ignore", strings.Join(ignored, ","))
	}
	if len(words(r, "per-gpu")) > 0 {
		options.Compare.PerGPU = true
		flags = append(flags, "--per-gpu")
	}
	return options, flags, nil
}

func (s *server) newForm(r *http.Request, p *page, title string) (*form, error) {
	f := &form{Refs: words(r, "ref"), Metrics: slices.Concat(schema.Metrics(), schema.SLOMetrics())}
	p.Title = title
	p.Data = f
	values, err := s.warehouse.Values(r.Context(), "name")
	f.Names = values["name"]
	return f, err
}

func workloadLabels(rows []schema.Result) (labels []string) {
	for _, profile := range judge.Profiles(rows) {
		labels = append(labels, profile.Label())
	}
	return slices.Compact(labels)
}

func (s *server) run(r *http.Request, p *page) error {
	p.Title = "Run"
	id := r.PathValue("id")
	if !schema.ValidRunID(id) {
		return notFound{fmt.Errorf("%q is not a run's id of 16 hex digits", id)}
	}
	selection, err := s.warehouse.Select(r.Context(), "run_id="+id)
	if err != nil || len(selection.Rows) == 0 {
		return notFound{cmp.Or(err, report.ErrNoRuns)}
	}
	options := report.Options{Point: p.Param("point"), Specs: s.Specs}
	document, err := report.New(r.Context(), s.warehouse, []schema.Selection{selection}, options)
	if err != nil {
		return err
	}
	f := &form{Points: workloadLabels(selection.Rows), Links: []link{refLink("Compare with…", "/compare", id)}}
	if name := selection.Rows[0].Name; name != "" {
		f.Links = append(f.Links, refLink("History of this name", "/history", name))
	}
	if !document.ShowsRequests() && options.Point == "" {
		f.Points = nil
	}
	p.Data = f
	p.show(document, "show", id)
	return nil
}

func (s *server) charts(r *http.Request, p *page) error {
	f, err := s.newForm(r, p, "Charts")
	if err != nil {
		return err
	}
	options, flags, err := s.readOptions(r)
	if err != nil {
		return err
	}
	refs := view.First(f.Refs, 1)
	selections, err := report.Select(r.Context(), s.warehouse, refs)
	if errors.Is(err, report.ErrNoRuns) {
		return nil
	} else if err != nil {
		return err
	}
	document, err := report.New(r.Context(), s.warehouse, selections, options)
	if err != nil {
		return err
	}
	p.show(document, slices.Concat([]string{"report"}, refs, flags)...)
	return nil
}

// compare takes REFs, of which the first is the reference, or the ticked runs, of which the oldest is.
func (s *server) compare(r *http.Request, p *page) error {
	f, err := s.newForm(r, p, "Compare")
	ticked := slices.Compact(slices.Sorted(slices.Values(words(r, "run"))))
	f.Refs = append(f.Refs, ticked...)
	if err != nil || len(f.Refs) < 2 {
		return err
	}
	if len(f.Refs) > mostSides {
		return fmt.Errorf("that is %d sides, and the page compares at most %d; perfdb compare takes any number",
			len(f.Refs), mostSides)
	}
	options, flags, err := s.readOptions(r)
	if err != nil {
		return err
	}
	selections, err := report.Select(r.Context(), s.warehouse, f.Refs)
	if err != nil {
		return err
	}
	if len(ticked) == len(selections) {
		slices.SortStableFunc(selections, func(a, b schema.Selection) int {
			return a.Rows[0].StartedAt.Compare(b.Rows[0].StartedAt)
		})
		for i, selection := range selections {
			f.Refs[i] = selection.Ref
		}
	}
	nameByRuns(selections)
	document, err := report.New(r.Context(), s.warehouse, selections, options)
	if err != nil {
		return err
	}
	rotated := p.URL.Query()
	rotated["ref"] = append(slices.Clone(f.Refs[1:]), f.Refs[0])
	rotated.Del("run")
	f.Links = []link{{"Take the next as the reference", "/compare?" + rotated.Encode()}}
	p.show(document, slices.Concat([]string{"compare"}, f.Refs, flags)...)
	return nil
}

// nameByRuns calls a side that is a run's id by that run's name, with the id where names repeat.
func nameByRuns(selections []schema.Selection) {
	uses := map[string]int{}
	for _, selection := range selections {
		uses[selection.Newest()[0].Name]++
	}
	for i, selection := range selections {
		switch run := selection.Rows[0]; {
		case selection.Ref != run.RunID:
		case uses[run.Name] > 1 && run.Name != "":
			selections[i].Ref = run.Name + " " + view.ShortID(run.RunID)
		default:
			selections[i].Ref = view.RunName(run)
		}
	}
}

// history follows a REF, by default the name that has the most runs.
func (s *server) history(r *http.Request, p *page) error {
	f, err := s.newForm(r, p, "History")
	if len(f.Refs) == 0 && len(f.Names) > 0 {
		f.Refs = []string{f.Names[0].Text}
	}
	if err != nil || len(f.Refs) == 0 {
		return err
	}
	for _, name := range view.First(f.Names, 7) {
		if name.Runs > 1 && name.Text != f.Refs[0] {
			f.Links = append(f.Links, refLink(name.Text, "/history", name.Text))
		}
	}
	options, flags, err := s.readOptions(r)
	if err != nil {
		return err
	}
	selections, err := report.Select(r.Context(), s.warehouse, f.Refs[:1])
	if err != nil {
		return err
	}
	f.Points = workloadLabels(selections[0].Newest())
	if !slices.Contains(f.Points, options.Point) {
		options.Point = "" // the form's choice for another REF
	}
	document, err := report.History(selections[0], options)
	if err != nil {
		return err
	}
	p.show(document, slices.Concat([]string{"history", f.Refs[0]}, flags)...)
	return nil
}

// Sides returns the REFs for the fields of a comparison, of which there are at least two.
func (f *form) Sides() []string {
	return append(slices.Clone(f.Refs), make([]string, max(2-len(f.Refs), 0))...)
}
