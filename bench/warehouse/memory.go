package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"perfdb/internal/output/view"
	"perfdb/internal/test/testbed"
)

const mostMB = 400

// memory weighs the commands whose input can be large.
func (b bench) memory() error {
	w := weighing{bench: b, table: view.Table{Columns: []view.Column{
		{}, {Title: "CPU", Right: true}, {Title: "Peak memory", Right: true}, {Title: "Target", Right: true}, {},
	}}}
	for _, weigh := range []func() error{w.comparing, w.datasets, w.tables, w.reports} {
		if err := weigh(); err != nil {
			return err
		}
	}
	b.out.Heading("Peak memory on large, synthetic inputs")
	b.out.Table(w.table)
	return nil
}

// A weighing gathers the rows of the table.
type weighing struct {
	bench
	table view.Table
}

func (w *weighing) add(label string, used usage, targetMB float64) {
	w.table.Add(label, view.Number(used.cpu.Seconds())+" s", view.Number(used.peakMB)+" MB",
		view.Number(targetMB)+" MB", verdict(used.peakMB, targetMB))
}

// inEmptyWarehouse weighs a command that stores runs.
func (w *weighing) inEmptyWarehouse(label string, args ...string) error {
	dir, err := os.MkdirTemp(w.dir, "memory-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	used, _, err := w.weigh(dir, args...)
	if err == nil {
		w.add(label, used, mostMB)
	}
	return err
}

// comparing takes points that pair only as near ones, so that each has others to be told from.
func (w *weighing) comparing() error {
	dir, err := w.made("memory-compare", func(dir string) error {
		table := filepath.Join(dir, "points.csv")
		if err := writeFile(table, writeNearPoints); err != nil {
			return err
		}
		_, _, err := w.weigh(dir, "import", table)
		return err
	})
	if err != nil {
		return err
	}
	command, _, err := w.weigh(dir, "compare", "a", "b")
	if err != nil {
		return err
	}
	macro, answer, err := w.weigh(dir, "sql", "from compare('a', 'b')", "--format", "csv")
	if err != nil {
		return err
	}
	if pairs := strings.Count(answer, ",output_tok_s,"); pairs != mostPoints {
		return fmt.Errorf("compare() paired %d points, not %d", pairs, mostPoints)
	}
	w.add("compare() at 10,000 points a side; the target is twice the command's", macro, 2*command.peakMB)
	return nil
}

func (w *weighing) datasets() error {
	dir, err := w.made("memory-datasets", writeDatasets)
	if err != nil {
		return err
	}
	sim, err := w.startServer(dir, "sim", "--ttft", "1ms", "--tpot", "1ms")
	if err != nil {
		return err
	}
	defer sim.stop()
	for _, c := range []struct{ label, file, flags string }{
		{"1 GB of ShareGPT, for 8 requests", shareGPTFile, "--requests 8"},
		{"The same, with every row in reach and --turns all", shareGPTFile, "--duration 1s --turns all"},
		{"1 GB of prompts, with every row in reach and --share-prefixes", promptsFile, "--duration 1s --share-prefixes"},
	} {
		args := []string{"run", "--url", sim.url, "--dataset", filepath.Join(dir, c.file), "--concurrency", "4", "--osl", "4"}
		if err := w.inEmptyWarehouse(c.label, append(args, strings.Fields(c.flags)...)...); err != nil {
			return err
		}
	}
	return nil
}

func (w *weighing) tables() error {
	const flags = "--gpu H100 --gpus 1 --model org/model --tag team=serving"
	for _, c := range []struct {
		runs  int
		flags string
	}{{10, ""}, {10, flags}, {5000, flags}, {100_000, flags + " --dry-run"}} { // storing 100,000 files takes minutes
		runs := c.runs
		dir, err := w.made(fmt.Sprint("memory-table-", runs), func(dir string) error {
			return writeFile(filepath.Join(dir, "runs.csv"), func(out io.Writer) { writeRuns(out, runs, 100_000/runs) })
		})
		if err != nil {
			return err
		}
		label := "A CSV of 100,000 rows, imported as " + view.Count(runs, "run")
		if c.flags != "" {
			label += ", with " + c.flags
		}
		args := append([]string{"import", filepath.Join(dir, "runs.csv")}, strings.Fields(c.flags)...)
		if err := w.inEmptyWarehouse(label, args...); err != nil {
			return err
		}
	}
	return nil
}

func (w *weighing) reports() error {
	dir, err := w.made("memory-report", storeLongRun)
	if err != nil {
		return err
	}
	runID := testbed.Run(0).Results[0].RunID
	used, page, err := w.weigh(dir, "report", runID, "--out", "-")
	if err != nil {
		return err
	}
	if err := checkShowsAll(page); err != nil {
		return err
	}
	w.add("report on 10 million requests and 864,000 samples", used, mostMB)

	dashboard, err := w.startServer(dir, "serve")
	if err != nil {
		return err
	}
	page, err = get(dashboard.url + "/runs/" + runID)
	used = dashboard.stop()
	if err != nil {
		return err
	}
	w.add("That run's page in the dashboard", used, mostMB)
	return checkShowsAll(page)
}

// checkShowsAll is needed because a page leaves out the requests that it cannot read.
func checkShowsAll(page string) error {
	for _, text := range []string{"of " + view.Count(longRunRequests, "request"), "KV cache in use: "} {
		if !strings.Contains(page, text) {
			return fmt.Errorf("the page lacks %q", text)
		}
	}
	return nil
}

func get(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
