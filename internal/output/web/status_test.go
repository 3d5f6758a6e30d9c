package web

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/internal/warehouse"
)

var (
	tabTitle    = regexp.MustCompile(`<title>(.*) · perfdb</title>`)
	seriesState = regexp.MustCompile(`<article class="(\w+)" data-series="(\S+)`)
)

func TestStatusPageSumsUpWorstFirst(t *testing.T) {
	t.Parallel()
	handler := dashboard(stored(
		"name=fine output_tok_s="+nights(5, 1000),
		"name=slow engine_commit=aaaaaaa output_tok_s="+nights(5, 1000),
		"name=slow engine_commit=bbbbbbb,ccccccc output_tok_s=700",
		"name=first output_tok_s=10",
		"name=dead status=ok,failed output_tok_s=10,",
		"name=stillborn status=failed",
	), Options{})
	for target, want := range map[string]string{
		"/status":                      "✗ 2 broken, 1 regressed: dead broken, stillborn broken, slow regressed, first new, fine ok",
		"/status?state=new":            "✗ 2 broken, 1 regressed: first new",
		"/status?ref=fine":             "✓ 1 ok: fine ok",
		"/status?ref=first":            "· 1 new: first new",
		"/status?ref=fine&max-age=36h": "? 1 stale: fine stale",
		"/status?state=fine":           "⚠ No status: ",
	} {
		page := get(handler, target).Body.String()
		var series []string
		for _, match := range seriesState.FindAllStringSubmatch(page, -1) {
			series = append(series, match[2]+" "+match[1])
		}
		if got := tabTitle.FindStringSubmatch(page)[1] + ": " + strings.Join(series, ", "); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", target, got, want)
		}
	}
	wantTexts(t, get(handler, "/status?ref=slow").Body.String(),
		"-30.0% output", "since 2025-01-1", "for 2 runs", "<b>700</b>", "<code>aaaaaaa..bbbbbbb</code>", `class="onset"`,
		"perfdb bisect "+id(12)+" --good aaaaaaa --bad bbbbbbb", "perfdb tag "+id(12)+" baseline=accept", `href="/runs/`+id(11))
	wantNone(t, get(handler, "/status?ref=dead").Body.String(), "baseline=accept", "perfdb bisect")
}

type damaged struct{ memory }

func (d damaged) Whole() (warehouse.Reader, error) { return d, nil }

func (damaged) Problems() []string { return []string{"results/x.parquet: it is cut short"} }

func TestNoStateIsShownBesideADamagedFile(t *testing.T) {
	t.Parallel()
	response := get(dashboard(damaged{stored(reference)}, Options{}), "/status")
	wantTexts(t, response.Body.String(), "⚠ No status", "results/x.parquet")
	if wantNone(t, response.Body.String(), "<article"); response.Code == http.StatusOK {
		t.Error("the status is 200")
	}
}

func TestStatusPageSaysWhatIsNotTheCode(t *testing.T) {
	t.Parallel()
	handler := dashboard(stored(
		"name=hot throttled_share=0 output_tok_s="+nights(5, 1000), "name=hot throttled_share=0.8 output_tok_s=700",
	), Options{})
	wantTexts(t, get(handler, "/status").Body.String(), "1 regressed", "The hardware may be the cause")
}

func TestStatusPageOfBrokenAnswers(t *testing.T) {
	t.Parallel()
	handler := dashboard(stored("name=garbled output_tok_s=1000 probe_bad_replies=0,0,0.9"), Options{})
	page := get(handler, "/status").Body.String()
	wantTexts(t, page, "✗ 1 broken", "90% of its replies")
	wantNone(t, page, "baseline=accept")
}

func TestPagesFindAFaultThatOnlyTheTokensShow(t *testing.T) {
	t.Parallel()
	sound := "name=derailed output_tok_s=1000" + rowtest.Sound
	warehouse := stored(sound, sound, sound, sound+"tags.shift=80 probe_loss=2.5")
	for i := range warehouse {
		warehouse[i].Probes = rowtest.Probes(warehouse[i].Results)
	}
	handler := dashboard(warehouse, Options{})
	wantTexts(t, get(handler, "/status").Body.String(), "✗ 1 broken")
	wantTexts(t, get(handler, "/history?ref=derailed").Body.String(), "fails the gate")
}

func TestTheListMarksARunWithOneBrokenLaunch(t *testing.T) {
	t.Parallel()
	handler := dashboard(stored("output_tok_s=1000 | launch_id=a"+rowtest.Perplexed+"| launch_id=b"+rowtest.Sound), Options{})
	wantTexts(t, get(handler, "/").Body.String(), "broken answers")
}
