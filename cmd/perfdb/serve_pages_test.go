package main

import (
	"encoding/csv"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"perfdb/internal/test/pagetest"
	"perfdb/internal/test/rowtest"
	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// A visit is a reader of one dashboard, to which runs are added as the visit goes on.
type visit struct {
	tab
	server dashboard
	diary  *rowtest.Diary
}

// add stores runs in rowtest's notation, and returns their ids.
func (v visit) add(notations ...string) (ids []string) {
	warehouse, err := store.Open(v.server.dir)
	v.must(err)
	var bundles []schema.Bundle
	for _, run := range v.diary.Select(notations...).Runs() {
		bundles = append(bundles, schema.Bundle{Results: run})
		ids = append(ids, run[0].RunID)
	}
	_, err = warehouse.Put(bundles...)
	v.must(err)
	return ids
}

func (v visit) open(target string) {
	v.Helper()
	v.do(chromedp.Navigate(v.server.url + target))
}

func (v visit) tick(ids ...string) {
	v.Helper()
	for _, id := range ids {
		v.wants(fmt.Sprintf(`(box => (box.click(), box.checked))(document.querySelector('[value="%s"]'))`, id), "true")
	}
}

func (v visit) compare(filter string, ids ...string) {
	v.Helper()
	v.open("/?name=" + filter)
	v.tick(ids...)
	v.follow(chromedp.Click(chromedp.CSS("#compare")))
}

// back returns to the page before, which has a part in its address.
func (v visit) back(search string) {
	v.Helper()
	v.wants("setTimeout(() => history.back()) > 0", "true")
	v.awaits(`document.readyState + location.search + "."`, "complete"+search+".")
}

func (v visit) says(texts ...string) {
	v.Helper()
	for _, text := range texts {
		v.wants(`document.querySelector("main").textContent`, text)
	}
}

func (v visit) neverSays(text string) {
	v.Helper()
	v.wants(fmt.Sprintf(`document.querySelector("main").textContent.includes(%q)`, text), "false")
}

// visitPages shares one browser and one server among all that a reader does.
func visitPages(t *testing.T, page tab, server dashboard) {
	diary := &rowtest.Diary{}
	for _, step := range []struct {
		name string
		take func(visit)
	}{
		{"ticks", visit.comparesSetups}, {"download", visit.savesWhatIsShown}, {"stale ticks", visit.forgetsTicks},
		{"caveats", visit.savesCaveats}, {"history", visit.readsHistory}, {"list", visit.findsRuns}, {"back", visit.goesBack},
		{"status", visit.watchesStatus}, {"widths", visit.fitsTheScreen}, {"sql", visit.asksInSQL},
	} {
		t.Run(step.name, func(t *testing.T) {
			page.T, server.TB = t, t
			step.take(visit{page, server, diary})
		})
	}
}

func (v visit) comparesSetups() {
	ids := v.add("name=tp8-ref output_tok_s=1000,1002,998", "name=tp8-tuned flags.n=512 output_tok_s=1044,1046,1042",
		"name=tp8-odd concurrency=2 output_tok_s=9")
	sentence := answerOf[struct{ Summary []string }](v.server, "compare", "tp8-ref", "tp8-tuned").Summary[0]
	for _, ticked := range [][]string{{ids[2], ids[5]}, ids[:6], ids} {
		v.compare("tp8", ticked...)
		v.says(sentence, "+4.4%", "perfdb compare tp8-ref tp8-tuned")
	}
	v.says("tp8-ref and tp8-odd have no workload in common")

	v.compare("loads", v.add("name=loads-a concurrency=1,8 output_tok_s=100,700", "name=loads-b flags.n=2 concurrency=1,8 output_tok_s=150,1050")...)
	v.says("+50.0%", "perfdb compare loads-a loads-b")
}

func (v visit) savesWhatIsShown() {
	const target = "/compare?ref=old&ref=young"
	v.add("name=old output_tok_s=1000,1002,998", "name=young flags.n=512 output_tok_s=1044,1046,1042")
	v.open(target)
	picture := v.server.page(200, target+"&download=png&chart=comparison")
	v.add("name=young flags.n=8 output_tok_s=875")
	v.server.page(200, target, "-12.5%")
	for name, link := range map[string]chromedp.CSS{"young-vs-old.html": `[href*="download=html"]`, "comparison.svg": `[data-chart=comparison] [href*="=svg"]`} {
		if file := v.download(link, name); !strings.Contains(file, "4.4%") || strings.Contains(file, "12.5%") {
			v.Errorf("%s is not what was shown", name)
		}
	}
	if v.download(`[data-chart=comparison] [href*="=png"]`, "comparison.png") != picture {
		v.Error("the picture is not what was shown")
	}
}

// savesCaveats holds the charts that look well at first sight.
func (v visit) savesCaveats() {
	saved := func(chart string) string {
		v.must(os.RemoveAll(filepath.Join(v.downloads, chart+".svg")))
		return v.download(chromedp.CSS(`[data-chart=`+chart+`] [href*="=svg"]`), chart+".svg")
	}
	loads := func(light, heavy string) string {
		return " | concurrency=1 output_tok_s=" + light + " | concurrency=2 output_tok_s=" + light + " | concurrency=8 output_tok_s=" + heavy
	}
	v.add("name=even"+loads("1000,1002,998", "1000,1002,998"), "name=偏斜 flags.n=2"+loads("1250,1252,1248", "705,706,704"),
		"name=partial flags.n=3 concurrency=1 output_tok_s=1100", "name=elsewhere concurrency=3 output_tok_s=10")
	v.open("/compare?ref=even&ref=partial&ref=" + url.QueryEscape("偏斜"))
	pagetest.WantTexts(v.T, saved("comparison"), "偏斜: worse at 1 point", "partial: not measured at 2 points")

	v.open("/compare?ref=even&ref=elsewhere")
	v.says("in the Ignore field")
	v.neverSays("--ignore")

	v.add("name=leaky output_tok_s=1000,1002,998,1000", "name=leaky output_tok_s=1000 completed=33 failed=31")
	v.open("/history?ref=leaky")
	pagetest.WantTexts(v.T, saved("history"), "fails the gate: 31 of 64 requests failed")
}

func (v visit) forgetsTicks() {
	first, second := v.add("name=first-a,first-b output_tok_s=10"), v.add("name=second-a,second-b output_tok_s=10")
	v.compare("first", first...)
	v.back("?name=first")
	v.awaits("compare.textContent", "Tick two")
	v.open("/?name=second")
	v.tick(second...)
	v.wants("compare.textContent", "Compare 2 runs")

	v.server.command("rm", second[0], "--yes")
	v.open("/?name=first")
	v.awaits("elsewhere.textContent", "Also ticked: second-b")
	v.do(chromedp.Click(chromedp.CSS("#elsewhere button")))
	v.wants("elsewhere.hidden + compare.textContent", "trueTick two")
}

func (v visit) readsHistory() {
	steady := strings.Repeat("1000,1002,998,", 7)
	nights := v.add("name=slowed | concurrency=4 output_tok_s=" + steady + strings.Repeat("1000,", 8) + "1000" +
		" | concurrency=8 output_tok_s=" + steady + strings.Repeat("900,", 8) + "900")
	v.compare("slowed", nights[27:]...)
	v.says("The last 9 runs of slowed fail the gate", "Lasting changes in slowed")
	v.neverSays("No lasting change")

	v.add("name=slowed concurrency=8 output_tok_s=900")
	v.open("/history?ref=slowed&point=" + url.QueryEscape("128→128 c=4"))
	v.says("No lasting change in slowed at 128→128 c=4. It has 1 lasting change at other workloads.")
	v.wants(`document.querySelector("[name=point]").value`, "c=4")

	v.add("name=dipped output_tok_s=" + steady + "793")
	v.open("/history?ref=dipped")
	v.says("another will tell whether that lasts")
	v.hover("history", "793")
	v.wants(shownTip, "another run will tell")
}

func (v visit) findsRuns() {
	const listed = `[...document.querySelectorAll(".runs tbody tr")].map((row) => row.textContent.replace(/\s+/g, " ")).join("|")`
	ids := v.add("name=Lossy completed=33 failed=31 flags.tensor-parallel-size=8 engine=sglang", "name=cut run_status=interrupted",
		"name=garbled probe_bad_replies=0.9")
	v.server.command("import", "--builtin")
	for filter, want := range map[string]string{
		"name=lOSSY": "31 of 64 failed", "name=" + ids[1][:8]: "cut " + ids[1][:8] + " interrupted", "name=garbled": "broken answers",
		"name=g4-qwen": "withdrawn", "flag=-tp+8&engine=sglang": "sglang",
	} {
		v.open("/?" + filter)
		v.wants("total.textContent + "+listed, want)
		v.wants(`"=" + total.textContent`, "=1 run")
	}
	v.open("/runs/" + ids[0][:8])
	v.says("perfdb show " + ids[0])
}

func (v visit) goesBack() {
	v.open("/history?ref=setup-0")
	v.follow(chromedp.SendKeys(chromedp.CSS("[name=metric]"), kb.ArrowDown), chromedp.Click(chromedp.CSS(".fields button")))
	v.wants("location.search", "metric=")
	v.back("?ref=setup-0")
	v.awaits(`document.querySelector("[name=metric]").selectedOptions[0].text`, "default")

	v.open("/")
	v.follow(chromedp.SendKeys(chromedp.CSS("[name=gpu]"), kb.ArrowDown), chromedp.SendKeys(chromedp.CSS("[name=name]"), "setup"+kb.Enter))
	v.back("")
	v.awaits(`[...new FormData(document.querySelector(".filters")).keys()].length + " fields"`, "0 fields")
}

func (v visit) watchesStatus() {
	stories := testbed.Team(24)
	for i := range stories {
		stories[i].Name = "team/" + stories[i].Name
	}
	v.must(testbed.Tell(v.server.dir, 1, time.Now().Add(-time.Hour), stories...))
	v.open("/")
	v.follow(chromedp.Click(chromedp.CSS(".bar nav a:first-child")))
	v.follow(chromedp.SendKeys(chromedp.CSS("[name=ref]"), "team"), chromedp.SendKeys(chromedp.CSS("[name=max-age]"), "3d"+kb.Enter))
	v.wants("document.title", "✗ 1 broken, 1 regressed, 1 stale")
	v.wants(`[...document.querySelectorAll(".state")].map((state) => state.textContent)`, "broken,regressed,stale,new,ok,ok")
	v.says("Simulated numbers")

	v.wants(`void (navigator.clipboard.writeText = async (text) => (window.copied = text))`, "undefined")
	v.do(chromedp.Click(chromedp.CSS("article.regressed .copy:last-child button")))
	v.awaits("window.copied", "baseline=accept")
	accept, err := chromedp.Run(v.ctx, chromedp.Evaluate[string]("window.copied"))
	v.must(err)
	v.server.command(strings.Fields(accept)[1:]...)

	// A refresh brings the new state, and keeps what the reader has folded and typed.
	v.do(chromedp.Click(chromedp.CSS("article.broken summary")), chromedp.SendKeys(chromedp.CSS("[name=ref]"), "x"))
	const refresh = `document.dispatchEvent(new Event("visibilitychange"))`
	v.wants(refresh, "true")
	v.awaits("document.title", "✗ 1 broken, 1 stale")
	v.wants(`[document.querySelector("article.broken details").open, document.activeElement.value.length]`, "false,5")

	v.wants(`(window.realFetch = fetch, window.fetch = () => Promise.reject(), `+refresh+`)`, "true")
	v.awaits("document.title + unreachable.hidden", "Out of date · perfdbfalse")
	v.wants(`(window.fetch = realFetch, `+refresh+`)`, "true")
	v.awaits("document.title + unreachable.hidden", "1 stale · perfdbtrue")

	v.follow(chromedp.Click(chromedp.CSS("article.stale h2 a")))
	v.says("History of team/edge")
}

func (v visit) fitsTheScreen() {
	long := strings.Repeat("a-long_name", 8)
	v.add("name=" + long + " model=" + long + " output_tok_s=" + strings.Repeat("123456,", 12) + strings.Repeat("100000,", 6) + "100000")
	const overflow = `location.pathname + " overflows: " + [document.documentElement, ...document.querySelectorAll(".bar nav, #ticks .scroll, #history .scroll")]
		.some((box) => box.scrollWidth > box.clientWidth)`
	for _, width := range []int64{390, 1200, 1920} {
		v.do(chromedp.EmulateViewport(width, 800))
		for _, target := range []string{"/status", "/?sort=output_tok_s", "/history?ref=" + long} {
			v.open(target)
			v.wants(overflow, "overflows: false")
		}
	}
}

// asksInSQL comes last, since it damages a file.
func (v visit) asksInSQL() {
	v.expectRefusals()
	v.open("/sql?q=" + url.QueryEscape("select name, $price from results"))
	v.says("$price has no value here")
	v.open("/sql?q=" + url.QueryEscape("select 'é'\nfrom results where where"))
	v.says("line 2 at column 20:\nfrom results where where\n" + strings.Repeat(" ", 19) + "^")

	v.must(os.RemoveAll(filepath.Join(v.downloads, "query.csv")))
	v.open("/sql?q=" + url.QueryEscape("select null as gpu from range(3)"))
	if records, err := csv.NewReader(strings.NewReader(v.download("#csv", "query.csv"))).ReadAll(); len(records) != 4 {
		v.Errorf("a reader finds %q: %v", records, err)
	}

	v.must(os.WriteFile(filepath.Join(v.server.dir, "results", "0123456789abcdef.parquet"), []byte("PAR1"), 0o600))
	v.open("/sql?q=from+runs+limit+1")
	v.follow(chromedp.Click(chromedp.CSS("#csv")))
	v.wants("document.body.textContent", "rows would be missing")
}
