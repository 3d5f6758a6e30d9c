package web

import (
	"context"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"perfdb/internal/output/report"
	"perfdb/internal/plan/spec"
	"perfdb/internal/test/pagetest"
	"perfdb/schema"
)

type memory = pagetest.Memory

var (
	sweepRun  = pagetest.SweepRun
	detailed  = pagetest.Detailed
	wantTexts = pagetest.WantTexts
)

func dashboard(runs Warehouse, options Options) http.Handler {
	options.Specs = report.Specs{SLO: spec.SLOOf, RepeatCommand: spec.RepeatCommand}
	options.Now = time.Now
	options.SpellFlag = func(name string) string { return name }
	return NewHandler(runs, options)
}

func get(handler http.Handler, target string, headers ...string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodGet, "http://localhost:8470"+target, nil), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	handler.ServeHTTP(response, request)
	return response
}

func TestGuard(t *testing.T) {
	t.Parallel()
	open := dashboard(memory{}, Options{})
	shared := dashboard(memory{}, Options{Token: "sesame", Hosts: []string{"perf.example"}})
	const bearer, basic = "Bearer sesame", "Basic dXNlcjpzZXNhbWU=" // user:sesame
	for _, test := range []struct {
		handler http.Handler
		headers []string
		want    int
	}{
		{open, nil, 200},
		{open, []string{"Host", "[::1]:9"}, 200},
		{open, []string{"Host", "127.0.0.1"}, 200},
		{open, []string{"Host", "rebound.example:8470"}, 403},
		{open, []string{"Host", "localhost.rebound.example"}, 403},
		{open, []string{"Host", "192.0.2.1"}, 403},
		{open, []string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "image"}, 403},
		{open, []string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, 200},
		{shared, nil, 401},
		{shared, []string{"Authorization", "bearer sesame"}, 200},
		{shared, []string{"Authorization", "Bearer sesam"}, 401},
		{shared, []string{"Authorization", bearer, "Host", "192.0.2.1:8470"}, 200},
		{shared, []string{"Authorization", basic, "Host", "Perf.Example"}, 200},
		{shared, []string{"Authorization", basic, "Host", "rebound.example"}, 403},
	} {
		response := get(test.handler, "/", test.headers...)
		if policy := response.Header().Get("Content-Security-Policy"); response.Code != test.want || !strings.HasPrefix(policy, "default-src 'none'") {
			t.Errorf("%q: status %d, want %d; policy %q", test.headers, response.Code, test.want, policy)
		}
	}
	response := httptest.NewRecorder()
	if open.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "http://localhost/sql", nil)); response.Code != http.StatusMethodNotAllowed {
		t.Errorf("POST: status %d", response.Code)
	}
}

func TestEveryViewOfAnEmptyWarehouse(t *testing.T) {
	t.Parallel()
	handler := dashboard(memory{}, Options{})
	for target, want := range map[string]struct {
		status int
		text   string
	}{
		"/status": {200, "No runs yet"}, "/status?max-age=soon": {400, "give a time"}, "/status?ref=a": {400, "no run matches"},
		"/": {200, "No runs yet"}, "/charts": {200, "No runs yet"}, "/compare": {200, "No runs yet"}, "/history": {200, "No runs yet"},
		"/sql": {200, "from results"}, "/nothing": {404, "no such page"}, "/runs/0123456789abcdef": {404, "no run matches"}, "/runs/x": {404, "16 hex digits"},
		"/compare?ref=a&ref=b": {400, `no run matches "a"`}, "/history?ref=a&metric=ttft": {400, "unknown metric"},
		"/charts?download=svg&chart=frontier": {400, "no chart"},
	} {
		response := get(handler, target)
		if wantTexts(t, response.Body.String(), want.text); response.Code != want.status {
			t.Errorf("%s: status %d, want %d", target, response.Code, want.status)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	t.Parallel()
	const text = "=1+1\x01\"'></title></text></svg></textarea><marquee onstart=x()>&{{.}}"
	hostile := func(row *schema.Result) {
		row.Model, row.ServedModel, row.GPU, row.Quantization, row.EngineCommit, row.LaunchCmd = "m"+text[:12], text, text, text, text, text
		row.Engine, row.Warnings, row.Tags = text, []string{text}, map[string]string{text: text}
		row.Flags = map[string]string{text: row.Name}
	}
	warehouse := memory{detailed(sweepRun(0, text, hostile)), sweepRun(1, text, hostile), detailed(sweepRun(2, text, hostile)), sweepRun(3, "b"+text, hostile)}
	handler := dashboard(warehouse, Options{Ask: func(_ context.Context, sql string, _ int) (Answer, error) {
		if sql == "fail" {
			return Answer{}, errors.New(text)
		}
		return Answer{Columns: []string{text}, Rows: [][]any{{text}}}, nil
	}})
	quoted := url.QueryEscape(text)
	comparison := "/compare?ref=" + quoted + "&ref=b" + quoted
	for _, target := range []string{
		"/?gpu=" + quoted + "&flag=" + quoted + "&sort=" + quoted, "/runs/" + warehouse[0].Results[0].RunID, "/charts", "/history", "/status", "/status?ref=" + quoted, comparison,
		comparison + "&download=html", "/history?ref=x" + quoted, "/sql?q=" + quoted, "/sql?q=fail",
	} {
		page := get(handler, target).Body.String()
		wantTexts(t, page, "<marquee onstart=x()>")
		tree, _ := html.Parse(strings.NewReader(page)) // it takes anything
		for node := range tree.Descendants() {
			for _, attribute := range node.Attr {
				if node.Data == "marquee" || strings.HasPrefix(attribute.Key, "on") {
					t.Fatalf("%s: the text became <%s %s>", target, node.Data, attribute.Key)
				}
			}
		}
	}
	for name, page := range map[string]string{
		"comparison": comparison, "frontier": comparison, "ttft": comparison, "history": "/history?ref=" + quoted,
	} {
		response := get(handler, page+"&download=svg&chart="+name)
		if kind := response.Header().Get("Content-Type"); kind != "image/svg+xml" {
			t.Fatalf("%s is %s", name, kind)
		}
		for decoder := xml.NewDecoder(response.Body); ; {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				break
			} else if start, _ := token.(xml.StartElement); err != nil || start.Name.Local == "marquee" {
				t.Fatalf("%s: %v, %v", name, token, err)
			}
		}
	}
	if file := get(handler, "/sql.csv?q=x").Body.String(); strings.Count(file, `"'=1+1`) != 2 {
		t.Errorf("a spreadsheet would run %q", file)
	}
}

func TestSQLPageSaysWhenItCuts(t *testing.T) {
	t.Parallel()
	handler := dashboard(memory{}, Options{Ask: func(_ context.Context, _ string, limit int) (Answer, error) {
		answer := Answer{Columns: []string{"n"}}
		for n := range limit {
			answer.Rows = append(answer.Rows, []any{n})
		}
		return answer, nil
	}})
	page := get(handler, "/sql?q=x").Body.String()
	if wantTexts(t, page, "The first 1,000 rows", ">999<"); strings.Contains(page, ">1000<") {
		t.Error("the page has a row too many")
	}
	response := get(handler, "/sql.csv?q=x")
	if wantTexts(t, response.Body.String(), "over 100,000 rows"); response.Code != http.StatusBadRequest {
		t.Errorf("a cut file has status %d", response.Code)
	}
}

func TestSavedReportHasNoLinksToTheDashboard(t *testing.T) {
	t.Parallel()
	handler := dashboard(memory{sweepRun(0, "a"), sweepRun(1, "a")}, Options{})
	wantTexts(t, get(handler, "/charts").Body.String(), `"/runs/`)
	if strings.Contains(get(handler, "/charts?download=html").Body.String(), `/runs/`) {
		t.Error("the file links to pages that it does not have")
	}
}

func TestCSVHasEveryRowOrIsRefused(t *testing.T) {
	t.Parallel()
	answer := Answer{Columns: []string{"gpu"}, Rows: [][]any{{nil}, {"H200"}, {nil}}}
	handler := dashboard(memory{}, Options{Ask: func(context.Context, string, int) (Answer, error) { return answer, nil }})
	if records, err := csv.NewReader(get(handler, "/sql.csv?q=x").Body).ReadAll(); len(records) != 4 || records[2][0] != "H200" {
		t.Errorf("a reader finds %q: %v", records, err)
	}
	answer.Problems = []string{"results/x.parquet: it is cut short"}
	response := get(handler, "/sql.csv?q=x")
	if wantTexts(t, response.Body.String(), "results/x.parquet"); response.Code == http.StatusOK {
		t.Error("part of the rows came with status 200")
	}
}
