package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/output/view"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

const runsPerPage = 50

type runsView struct {
	Filters       []filter
	Ref           string
	Headers       []header
	Rows          []runRow
	Total         int
	Number, Pages int
	GuessedNote   string
}

// A filter is a field of the form, which becomes one term of a REF.
type filter struct {
	Param, Label, Column string
	Hint                 string // makes it a text field, with the values as suggestions
	Value                string
	Values               []warehouse.Value
}

var filters = []filter{
	{Param: "name", Label: "Name or id", Column: "name", Hint: "any"},
	{Param: "model", Label: "Model", Column: "base_model"},
	{Param: "engine", Label: "Engine", Column: "engine"},
	{Param: "gpu", Label: "GPU", Column: "gpu"},
	{Param: "quantization", Label: "Quantization", Column: "quantization"},
	{Param: "commit", Label: "Commit", Column: "engine_commit", Hint: "any"},
	{Param: "flag", Label: "Flag", Column: "flags", Hint: "max-num-seqs=512"},
}

func (f filter) term(spellFlag func(string) string) string {
	switch {
	case f.Value == "":
		return ""
	case f.Column == "name":
		pattern := f.Value
		if strings.Contains(pattern, ",") && !strings.Contains(pattern, "*") {
			pattern = "*" + pattern + "*"
		}
		return "search=" + strings.ReplaceAll(pattern, ",", "*") // the comma of NAME/a=1,b=2 would start another term
	case f.Column != "flags":
		return f.Column + "=" + f.Value
	}
	flag, value := f.Value, "" // as "--max-num-seqs 512", "max-num-seqs=512", "-tp 8" or a name alone
	if at := strings.IndexAny(flag, "= "); at >= 0 {
		flag, value = flag[:at], strings.TrimLeft(flag[at:], "= ")
	}
	name := strings.TrimLeft(flag, "-")
	isShort := flag == "-"+name
	if isShort || !f.lists(name) { // another engine may have a long flag of that name
		name = spellFlag(name)
	}
	return "flags." + name + "=" + cmp.Or(value, "*")
}

func (f filter) lists(text string) bool {
	return slices.ContainsFunc(f.Values, func(v warehouse.Value) bool { return v.Text == text })
}

// A runColumn is a column of the table that the server can sort by.
type runColumn struct {
	title, sortBy string
	right         bool
	text          func(run []schema.Result) string
}

func peakColumn(title, name string) runColumn {
	metric, _ := schema.MetricNamed(name) // it is in the catalogue
	text := func(run []schema.Result) string {
		if view.HasBrokenAnswers(run) { // its mark says why
			return view.Unknown
		}
		return view.Optional(view.Peak(run, metric))
	}
	return runColumn{title, name, true, text}
}

var runColumns = []runColumn{
	{"started", "started_at", false, func(run []schema.Result) string { return view.Started(&run[0]) }},
	{"model", "base_model", false, func(run []schema.Result) string { return view.Model(run[0].Setup) }},
	{"engine", "engine", false, func(run []schema.Result) string { return run[0].Engine }},
	{"hardware", "gpu", false, func(run []schema.Result) string { return view.Hardware(run[0].Setup) }},
	{"quant", "quantization", false, func(run []schema.Result) string { return run[0].Quantization }},
	{"commit", "engine_commit", false, func(run []schema.Result) string { return view.ShortID(run[0].EngineCommit) }},
	{"workload", "", false, view.Workloads},
	peakColumn("tok/s", "output_tok_s"),
	peakColumn("per GPU", "output_tok_s_per_gpu"),
}

type header struct {
	Title, Link, Order string
	Right              bool
}

type runRow struct {
	ID, ShortID, Name string
	Marks             []mark
	Cells             []string
}

func (s *server) runs(r *http.Request, p *page) error {
	list := &runsView{Filters: slices.Clone(filters)}
	p.Title = "Runs"
	p.Data = list
	if err := s.fillFilters(r, list); err != nil {
		return err
	}
	number, _ := strconv.Atoi(p.Param("page")) // anything else is the first
	list.Number = min(max(number, 1), 1e6)
	part := warehouse.Page{SortBy: p.Param("sort"), Ascending: p.Param("order") == "asc", Limit: runsPerPage}
	part.GuessLast = part.SortBy == "" || part.SortBy == "started_at"
	runs, err := list.read(r.Context(), s.warehouse, part)
	if view.AnyDateGuessed(runs) {
		list.GuessedNote = view.GuessedNote
	}
	for _, column := range slices.Insert(slices.Clone(runColumns), 0, runColumn{title: "name", sortBy: "name"}) {
		list.Headers = append(list.Headers, p.header(column, part))
	}
	for _, run := range runs {
		list.Rows = append(list.Rows, newRunRow(run))
	}
	p.Command = command("list", list.Ref)
	return err
}

// read returns the runs on the page asked for, or on the last if there are fewer.
func (v *runsView) read(ctx context.Context, reader warehouse.Reader, part warehouse.Page) ([][]schema.Result, error) {
	part.Skip = (v.Number - 1) * runsPerPage
	runs, total, err := reader.List(ctx, v.Ref, part)
	if errors.Is(err, warehouse.ErrNoMatch) {
		return nil, nil
	}
	v.Total = total
	v.Pages = (total + runsPerPage - 1) / runsPerPage
	if err == nil && total > 0 && v.Number > v.Pages {
		v.Number = v.Pages
		return v.read(ctx, reader, part)
	}
	return runs, err
}

func (s *server) fillFilters(r *http.Request, list *runsView) error {
	var columns, terms []string
	for _, f := range filters {
		columns = append(columns, f.Column)
	}
	values, err := s.warehouse.Values(r.Context(), columns...)
	for i := range list.Filters {
		f := &list.Filters[i]
		f.Value = strings.TrimSpace(r.URL.Query().Get(f.Param))
		f.Values = values[f.Column]
		if f.Hint == "" && f.Value != "" && !f.lists(f.Value) {
			f.Values = append(f.Values, warehouse.Value{Text: f.Value})
		}
		slices.SortFunc(f.Values, func(a, b warehouse.Value) int {
			return cmp.Compare(strings.ToLower(a.Text), strings.ToLower(b.Text))
		})
		terms = append(terms, f.term(s.SpellFlag))
	}
	list.Ref = view.JoinKnown(",", terms...)
	return err
}

func (p page) header(column runColumn, part warehouse.Page) header {
	h := header{Title: column.title, Right: column.right}
	if column.sortBy == "" {
		return h
	}
	order := "asc" // of a click
	switch sorted := column.sortBy == cmp.Or(part.SortBy, "started_at"); {
	case sorted && part.Ascending && part.SortBy != "":
		h.Order = "ascending"
		order = ""
	case sorted:
		h.Order = "descending"
	case column.right || column.sortBy == "started_at":
		order = ""
	}
	h.Link = p.With("sort", column.sortBy, "order", order, "page", "")
	return h
}

func newRunRow(run []schema.Result) runRow {
	row := runRow{ID: run[0].RunID, ShortID: view.ShortID(run[0].RunID), Name: view.RunName(run[0])}
	row.Marks = marksOf(run)
	for _, column := range runColumns {
		row.Cells = append(row.Cells, cmp.Or(column.text(run), view.Unknown))
	}
	return row
}

// ChartsLink leads to the charts of every run that passes the filters.
func (v *runsView) ChartsLink() string {
	if v.Ref == "" {
		return "/charts"
	}
	return "/charts?" + url.Values{"ref": {v.Ref}}.Encode()
}

func (v *runsView) PeakNote() string { return view.PeakNote }
func (v *runsView) Previous() int    { return v.Number - 1 }
func (v *runsView) Next() int        { return v.Number + 1 }
