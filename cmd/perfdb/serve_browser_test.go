package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"perfdb/internal/test/testbed"
)

// A tab is a page in headless Chromium.
type tab struct {
	*testing.T
	ctx       context.Context
	downloads string
	refusals  *atomic.Bool // are expected
}

// chromium returns the browser's name or path.
func chromium(t *testing.T) string {
	switch path := os.Getenv("PERFDB_CHROMIUM"); path {
	case "":
		t.Skip("PERFDB_CHROMIUM is not set; set it to the path of Chromium, or to 1 for the one on PATH")
	case "1":
	default:
		return path
	}
	return "chromium"
}

// openTab fails the test on any message in the console, and on any request that does not start with origin.
func openTab(t *testing.T, origin string) tab {
	path := chromium(t)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.StartTimeout(2*time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	page := tab{t, ctx, t.TempDir(), new(atomic.Bool)}
	page.watch(origin)
	_, err := chromedp.CallBrowser(ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: page.downloads})
	page.must(err)
	return page
}

func (t tab) watch(origin string) {
	var lock sync.Mutex
	var faults []string
	requests := 0
	t.must(chromedp.Listen(t.ctx, func(event any) {
		lock.Lock()
		defer lock.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			if requests++; !strings.HasPrefix(event.Request.URL, origin) && !strings.HasPrefix(event.Request.URL, "data:") {
				faults = append(faults, "a request to "+event.Request.URL)
			}
		case *log.EventEntryAdded:
			if !t.refusals.Load() || !strings.Contains(event.Entry.Text, "status of 400") {
				faults = append(faults, event.Entry.Text)
			}
		case *runtime.EventExceptionThrown:
			faults = append(faults, fmt.Sprint(event.ExceptionDetails.Exception))
		case *runtime.EventConsoleAPICalled:
			faults = append(faults, "console."+string(event.Type))
		}
	}))
	t.Cleanup(func() {
		lock.Lock()
		defer lock.Unlock()
		if len(faults) > 0 || requests == 0 {
			t.Errorf("in %d requests: %q", requests, faults)
		}
	})
}

func (t tab) expectRefusals() { t.refusals.Store(true) }

func (t tab) must(err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func (t tab) do(steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	t.must(chromedp.Do(t.ctx, steps...))
}

// follow takes steps that lead to another page, and waits for it.
func (t tab) follow(steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	_, err := chromedp.RunResponse(t.ctx, steps...)
	t.must(err)
}

// wants holds the value of an expression to a text that it must contain.
func (t tab) wants(expression, part string) {
	t.Helper()
	got, err := chromedp.Run(t.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if t.must(err); !strings.Contains(got, part) {
		t.Errorf("%s is %.400q, want %q in it", expression, got, part)
	}
}

// awaits is wants for what a page does in its own time, perhaps while another is loaded.
func (t tab) awaits(expression, part string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if got, _ := chromedp.Run(t.ctx, chromedp.Evaluate[string]("String("+expression+")")); strings.Contains(got, part) {
			return
		}
	}
	t.wants(expression, part)
}

const shownTip = `tip.hidden ? "none" : tip.textContent`

// hover moves the mouse to a mark of a chart, once the page has scrolled there.
func (t tab) hover(chart, label string) {
	t.Helper()
	at, err := chromedp.Run(t.ctx, chromedp.Evaluate[[2]float64](fmt.Sprintf(`(async () => {
		const mark = document.querySelector('[data-chart=%s] .roomy .mark[aria-label*="%s"]');
		mark.scrollIntoView({block: "center"});
		await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
		const box = mark.lastElementChild.getBoundingClientRect();
		return [box.left + box.width / 2, box.top + box.height / 2];
	})()`, chart, label), chromedp.EvalAwaitPromise))
	t.must(err)
	t.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at[0], at[1]))
}

func (t tab) download(selector chromedp.CSS, name string) string {
	t.Helper()
	for t.do(chromedp.Click(selector)); t.ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if content, err := os.ReadFile(filepath.Join(t.downloads, name)); err == nil && len(content) > 0 {
			return string(content)
		}
	}
	t.Fatalf("%s was not saved", name)
	return ""
}

func TestBrowserOnTheDashboard(t *testing.T) {
	chromium(t)
	d := startDashboard(t, 60)
	page := openTab(t, d.url+"/")
	tick := func(n int) chromedp.Action[chromedp.Void] {
		return chromedp.Click(chromedp.CSS(`[value="` + testbed.Run(n).Results[0].RunID + `"]`))
	}

	// Tick a run under one filter, and another under the next.
	page.do(chromedp.Navigate(d.url + "/"))
	page.follow(chromedp.SendKeys(chromedp.CSS("[name=flag]"), "max-num-seqs=512"+kb.Enter))
	page.wants(`location.search + " " + total.textContent + " " + compare.disabled`, "?flag=max-num-seqs%3D512 10 runs true")
	page.do(tick(33))
	page.follow(chromedp.Click(chromedp.CSS(".toolbar p a")))
	page.follow(chromedp.SendKeys(chromedp.CSS("[name=gpu]"), kb.ArrowDown), chromedp.Click(chromedp.CSS(".filters button")))
	page.wants("total.textContent", "50 runs")
	page.do(tick(4))
	page.follow(chromedp.Click(chromedp.CSS("#compare")))
	page.wants(`document.querySelector("h1").textContent`, "setup-3 vs setup-0")
	page.wants(`document.querySelector("#differences table").innerText`, "flags.max-num-seqs\t64\t512")

	page.wants(shownTip, "none")
	page.hover("frontier", "c=16")
	page.wants(shownTip, "1024→128 c=16")
	page.wants(shownTip, "output throughput per GPU: ")
	if file := page.download(`[data-chart=frontier] figcaption a`, "frontier.svg"); !strings.HasPrefix(file, "<svg xmlns") {
		t.Errorf("frontier.svg is %.100q", file)
	}

	// The keys walk a chart's points, and Enter opens a point's run.
	page.do(chromedp.Focus(chromedp.CSS("[data-chart=latency] .roomy svg")), chromedp.KeyEvent(kb.Home), chromedp.KeyEvent(kb.ArrowRight))
	page.wants(shownTip, "setup-0\n1024→128 c=16")
	page.follow(chromedp.KeyEvent(kb.Enter))
	page.wants("location.pathname", "/runs/"+testbed.Run(9).Results[0].RunID) // the setup's newest launch
	page.follow(chromedp.Click(chromedp.CSS(`.fields [href^="/history"]`)))
	page.wants(`document.querySelector("[data-chart=history]").textContent`, "today's baseline")

	page.follow(chromedp.Click(chromedp.CSS(`nav [href="/sql"]`)))
	page.do(chromedp.SetValue(chromedp.CSS("textarea"), "select count(*) as runs, '=x' as text from runs"))
	page.follow(chromedp.Click(chromedp.CSS("#run")))
	page.wants(`answer.querySelector("tbody").innerText`, "60\t=x")
	if file := page.download("#csv", "query.csv"); file != "runs,text\n60,'=x\n" {
		t.Errorf("query.csv is %q", file)
	}

	page.do(chromedp.EmulateViewport(375, 700), chromedp.Navigate(d.url+"/"))
	page.wants(`(({width, right}) => width > 0 && right <= 375)(document.querySelector(".runs tbody td:nth-last-child(2)").getBoundingClientRect())`, "true")
	for _, target := range []string{"/", "/charts", "/compare?ref=setup-0&ref=setup-3", "/history", "/sql?q=from+results"} {
		page.do(chromedp.Navigate(d.url + target))
		page.wants(`location.pathname + " fits: " + (document.documentElement.scrollWidth <= 375)`, "true")
	}
	page.do(chromedp.EmulateViewport(1280, 900))
	visitPages(t, page, d)
}

func TestBrowserOnAReport(t *testing.T) {
	file := filepath.Join(t.TempDir(), "report.html")
	page := openTab(t, "file://"+file)
	d := dashboard{TB: t, dir: t.TempDir()}
	d.command("import", "--builtin")
	d.command("report", "h200-gemma4-31b", "--out", file)
	page.do(chromedp.Navigate("file://" + file))
	page.hover("heatmap", "8K context, 128 at once")
	page.wants(shownTip, "over capacity")
	for theme, ink := range map[string]string{"light": "rgb(91, 102, 118)", "dark": "rgb(155, 166, 182)"} {
		_, err := chromedp.Call(page.ctx, emulation.SetEmulatedMedia,
			emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}})
		page.must(err)
		page.wants(`getComputedStyle(document.querySelector(".chart text.f1")).fill`, ink)
	}
}
