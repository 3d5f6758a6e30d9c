package web

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

// nights writes a list of values: so many at a level, with a little noise.
func nights(count int, level float64) string {
	var values []string
	for night := range count {
		values = append(values, fmt.Sprint(level*(1+0.002*float64(night%3-1))))
	}
	return strings.Join(values, ",")
}

func TestAStatementAboutANameRestsOnAllItsRuns(t *testing.T) {
	t.Parallel()
	handler := dashboard(stored("name=nightly output_tok_s="+nights(20, 1000)+","+nights(10, 800)), Options{})
	page := get(handler, ticks(28, 29, 30)).Body.String()
	wantTexts(t, page, "The last 10 runs of nightly fail the gate", "Lasting changes in nightly", "today's baseline: 1,000", "all its 30 runs")
	wantNone(t, page, "No lasting change")
}

func TestTheNewestRunIsNotYetASpike(t *testing.T) {
	t.Parallel()
	night := "name=nightly output_tok_s=" + nights(39, 1000) + ",793"
	page := get(dashboard(stored(night), Options{}), "/history").Body.String()
	wantTexts(t, page, "another will tell whether that lasts")
	wantNone(t, page, "spike")

	page = get(dashboard(stored(night+",1000,1000"), Options{}), "/history").Body.String()
	wantTexts(t, page, "a single spike, not a change")
	wantNone(t, page, "will tell")
}

func TestHistoryOfOneWorkload(t *testing.T) {
	t.Parallel()
	steady, dropping := "output_tok_s="+nights(30, 1000), "output_tok_s="+nights(20, 500)+","+nights(10, 450)
	handler := dashboard(stored(
		"name=three | concurrency=4 "+steady+" | concurrency=8 "+dropping,
		"name=three concurrency=4 output_tok_s=1000",
	), Options{})
	at := func(load string) string {
		return get(handler, "/history?ref=three&point="+url.QueryEscape("128→128 "+load)).Body.String()
	}
	wantTexts(t, at("c=4"), "No lasting change in three at 128→128 c=4. It has 1 lasting change at other workloads.", ">128→128 c=8</option>")
	wantTexts(t, at("c=8"), "Lasting changes in three at 128→128 c=8", "-10.0%")
	wantNone(t, at("c=8"), "throughput at 128→128 c=4")
	wantTexts(t, at("c=9"), "three has no history at 128→128 c=9", "throughput at 128→128 c=4")
}

func TestASavedChartSaysThatAFileWasSkipped(t *testing.T) {
	t.Parallel()
	const target = "/history?download=svg&chart=history"
	warehouse := stored("name=nightly output_tok_s=" + nights(5, 1000))
	wantTexts(t, get(dashboard(damaged{warehouse}, Options{}), target).Body.String(), ">runs may be missing: 1 file of the warehouse")
	wantNone(t, get(dashboard(warehouse, Options{}), target).Body.String(), "missing")
}
