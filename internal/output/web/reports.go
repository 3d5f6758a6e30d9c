package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/output/report"
	"perfdb/internal/output/view"
	"perfdb/internal/text/lazy"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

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
	options = report.Options{Point: params.Get("point"), Specs: s.Specs, RunPath: "/runs/"}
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

var idPrefix = lazy.MustCompile(`^[0-9a-fA-F]{6,16}$`)

// findRun takes a run's id, or as much of it as a list shows.
func (s *server) findRun(ctx context.Context, id string) (schema.Selection, error) {
	if !idPrefix.MatchString(id) {
		return schema.Selection{}, fmt.Errorf("%q is not a run's id, which has 6 to 16 hex digits", id)
	}
	selection, err := s.warehouse.Select(ctx, "run_id="+id)
	switch runs := selection.Runs(); {
	case err != nil || len(runs) == 0:
		return selection, cmp.Or(err, report.ErrNoRuns)
	case len(runs) > 1:
		return selection, fmt.Errorf("%s starts the ids of %d runs; give more digits", id, len(runs))
	}
	return selection, nil
}

func (s *server) run(r *http.Request, p *page) error {
	p.Title = "Run"
	selection, err := s.findRun(r.Context(), r.PathValue("id"))
	if err != nil {
		return notFound{err}
	}
	id := selection.Rows[0].RunID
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
	document, workloads, err := report.History(r.Context(), s.warehouse, selections[0], options)
	if err != nil {
		return errors.New(report.AdviseFields(err.Error()))
	}
	f.Points = workloads
	p.show(document, slices.Concat([]string{"history", f.Refs[0]}, flags)...)
	return nil
}
