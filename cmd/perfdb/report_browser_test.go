package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// With one of its endings, a name of 60 characters.
const longName = "nightly-llama-3.1-70b-instruct-h200-chunked-prefill-"

// sweepsOfLongNames is a table of three setups. The first has 24 nights, and drops on the 17th.
func sweepsOfLongNames() string {
	table := "name,gpu,gpu_count,flags.max-num-seqs,engine_commit,started_at," +
		"input_tokens,output_tokens,concurrency,output_tok_s,user_tok_s,ttft_p50_ms\n"
	add := func(name string, seqs, night int, commit string, pace float64) {
		for _, users := range []float64{16, 64} {
			speed := pace * 4000 / (40 + users) * (1 + float64(night%3)/200)
			table += fmt.Sprintf("%s,H200,8,%d,%s,2026-03-%02dT02:00:00Z,1024,128,%.0f,%f,%f,%d\n",
				longName+name, seqs, strings.Repeat(commit, 40), night, users, speed*users, speed, 100+night%4)
		}
	}
	for night := 1; night <= 16; night++ {
		add("baseline", 64, night, "a", 1.25)
	}
	for night := 17; night <= 24; night++ {
		add("baseline", 64, night, "b", 1)
	}
	add("bigbatch", 256, 25, "b", 1.3)
	add("midbatch", 128, 25, "b", 1.1)
	return table
}

// Two setups of one name, and a single point at other lengths.
const gridAndLonePoint = `name,gpu,gpu_count,flags.max-num-seqs,input_tokens,output_tokens,concurrency,output_tok_s,user_tok_s
grid,H200,4,64,512,64,8,800,100
grid,H200,4,64,512,64,32,2200,70
grid,H200,8,256,512,64,8,900,112
grid,H200,8,256,512,64,32,2900,90
lone,H200,1,64,77,11,4,300,75
`

// Opens every fold, and lists the cells that lie beyond the screen.
const cellsOutOfSight = `(() => {
	for (const fold of document.querySelectorAll("details")) fold.open = true;
	const hidden = [...document.querySelectorAll("td, th, dd, h1")].filter((cell) =>
		cell.getBoundingClientRect().right > (cell.closest(".scroll") ?? document.documentElement).getBoundingClientRect().right + 1);
	return "scrolls: " + (document.documentElement.scrollWidth > innerWidth) + ", hidden: [" + hidden.map((cell) => cell.innerText) + "]";
})()`

// Counts the colours that a label has in the page's legends.
const inksOfLabel = `new Set([...document.querySelectorAll(".key")].filter((key) => key.textContent.startsWith(%q)).map((key) => key.dataset.series)).size + " inks"`

func TestBrowserReadsAComparison(t *testing.T) {
	dir := t.TempDir()
	page := openTab(t, "file://"+dir)
	t.Setenv("TZ", "Asia/Tokyo")
	d := dashboard{TB: t, dir: filepath.Join(dir, "db")}
	table := filepath.Join(dir, "sweeps.csv")
	page.must(os.WriteFile(table, []byte(sweepsOfLongNames()), 0o600))
	d.command("import", table)
	d.command("import", "--builtin")
	open := func(file string, refs ...string) {
		file = filepath.Join(dir, file)
		d.command(append([]string{"report", "--out", file}, refs...)...)
		page.do(chromedp.Navigate("file://" + file))
	}

	open("long.html", longName+"baseline", longName+"bigbatch", longName+"midbatch")
	page.wants(`[...document.querySelectorAll("section")].map((section) => section.id)`, "comparison,differences,equal-speed")
	page.wants(`document.querySelector("#equal-speed table").checkVisibility()`, "true")
	page.wants(`document.querySelector("[data-chart=comparison] .roomy").textContent`, "max-num-seqs=128")
	page.wants(fmt.Sprintf(inksOfLabel, "max-num-seqs=256"), "1 inks")
	for _, width := range []int64{1280, 390} {
		page.do(chromedp.EmulateViewport(width, 800))
		page.wants(cellsOutOfSight, "scrolls: false, hidden: []")
		page.wants(`document.querySelector("#comparison table").innerText`, "better")
		page.wants(`document.querySelector("#history table").innerText`, "commits aaaaaaaaaaaa..bbbbbbbbbbbb")
	}
	page.wants(`getComputedStyle(document.querySelector("#comparison tbody tr:last-child td:nth-child(5)"), "::before").content`, "95% interval")
	page.wants(`document.querySelector("[data-chart=comparison] .narrow").textContent`, "better")
	page.wants(`[...new Set(main.innerText.match(/(?<=\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d)?)[^:].{0,3}/g))].sort().join("|") + "."`, " JST|+09:.")
	page.wants("'backticks: ' + main.innerText.includes('`')", "backticks: false")

	page.must(os.WriteFile(table, []byte(gridAndLonePoint), 0o600))
	d.command("import", table)
	open("grid.html", "input_tokens<1000,source=table")
	page.wants(`document.querySelectorAll("[data-chart^=frontier]").length + " frontiers"`, "1 frontiers")
	page.wants(`[...document.querySelectorAll("[data-chart=frontier] .key")].map((key) => key.textContent).sort()`, "4 GPUs,8 GPUs")
	page.wants(`"ids: " + [...document.querySelectorAll(".key")].some((key) => /run [0-9a-f]{8}/.test(key.textContent))`, "ids: false")

	open("g4.html", "g4-llama70b-tp8-reference", "g4-llama70b-tp8")
	page.wants(`document.querySelector(".tiles").innerText`, "+13.3% better, provisional\n95% interval: +1.4% to +26.6%")
	page.wants(`[...document.querySelectorAll(".warnings li")].filter((li) => li.checkVisibility()).length + " shown"`, "3 shown")
	page.wants(`(list => (list.append(...[...list.children].map((li) => li.cloneNode(true))), "cut: " + (list.scrollHeight > list.clientHeight)))(
		document.body.appendChild(document.querySelector(".warnings").cloneNode(true)).querySelector("ul"))`, "cut: false") // with twice as many
	page.wants(`main.textContent.match(/withdrew/g).length + " times"`, "1 times")
	page.wants(`differences.querySelectorAll("tbody tr").length + " rows"`, "0 rows")
	page.wants(cellsOutOfSight, "scrolls: false, hidden: []")
}
