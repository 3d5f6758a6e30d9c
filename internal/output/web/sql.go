package web

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

// An Answer is the rows of a query, as in a view.Data.
type Answer struct {
	Columns  []string
	Rows     [][]any
	Problems []string // the files that were skipped
}

// An Example is a query that the SQL page offers.
type Example struct{ Name, Summary, SQL string }

const (
	mostShownRows      = 1000
	mostDownloadedRows = 100_000
	firstQuery         = "select name, concurrency, output_tok_s, ttft_p99_ms\n" +
		"from results\norder by started_at desc\nlimit 20"
)

type sqlView struct {
	Query    string
	Examples []Example
	Tables   map[string][]string
	Result   *view.Table
	Status   string
}

func (s *server) ask(r *http.Request, limit int) (Answer, error) {
	free, err := take(r.Context(), s.asking)
	if err != nil {
		return Answer{}, err
	}
	defer free()
	return s.Ask(r.Context(), r.URL.Query().Get("q"), limit)
}

func (s *server) sql(r *http.Request, p *page) error {
	form := &sqlView{Query: p.Param("q"), Examples: s.Examples, Tables: map[string][]string{
		schema.Results.Name:  schema.Results.Names(),
		schema.Requests.Name: schema.Requests.Names(),
		schema.Samples.Name:  schema.Samples.Names(),
		schema.Probes.Name:   schema.Probes.Names(),
	}}
	p.Title = "SQL"
	p.Data = form
	if strings.TrimSpace(form.Query) == "" {
		form.Query = firstQuery
		return nil
	}
	answer, err := s.ask(r, mostShownRows+1)
	if err != nil {
		return err
	}
	p.WarnOfSkipped(answer.Problems)
	shown := view.First(answer.Rows, mostShownRows)
	for _, row := range shown {
		for i, value := range row { // as a float, a number is rounded as in a terminal
			if number, ok := value.(json.Number); ok && strings.Contains(number.String(), ".") {
				row[i], _ = number.Float64()
			}
		}
	}
	form.Result = new(view.Data{Columns: answer.Columns, Rows: shown}.Table())
	form.Status = view.Count(len(answer.Rows), "row")
	if len(answer.Rows) > mostShownRows {
		form.Status = fmt.Sprintf("The first %s; the download has up to %s",
			view.Count(mostShownRows, "row"), view.Count(mostDownloadedRows, "row"))
	}
	return nil
}

// csv refuses an answer that is too long or lacks rows, since a file cannot say so.
func (s *server) csv(w http.ResponseWriter, r *http.Request) {
	answer, err := s.ask(r, mostDownloadedRows+1)
	if err == nil && len(answer.Rows) > mostDownloadedRows {
		err = fmt.Errorf("the answer has over %s; add a LIMIT, or use perfdb sql --format csv",
			view.Count(mostDownloadedRows, "row"))
	}
	if err == nil && len(answer.Problems) > 0 {
		err = fmt.Errorf("rows would be missing, since files cannot be read; perfdb verify says how to repair them:\n%s",
			strings.Join(answer.Problems, "\n"))
	}
	if err == nil {
		err = send(w, http.StatusOK, "text/csv; charset=utf-8", "query.csv", func(to io.Writer) error {
			out := render.New(to, render.FormatCSV)
			out.Data(answer.Columns, answer.Rows)
			return out.Err()
		})
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}
