package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"perfdb/internal/output/view"
	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
)

const (
	requestFiles = 100
	// As doubles, the values do not fit: DuckDB holds them all, and twice over while it merges threads.
	percentile = "set memory_limit = '1GB'; select round(quantile_cont(ttft_ms::float, 0.99)::double, 3) as p99, count(*) as n from requests"
)

// percentile times an exact percentile over all request rows, and weighs them.
func (b bench) percentile(rows int) error {
	dir, err := b.made("requests-"+strconv.Itoa(rows), func(dir string) error { return fillRequests(dir, rows/requestFiles) })
	if err != nil {
		return err
	}
	ours, err := timeCommand(5, dir, b.perfdb, "sql", percentile, "--format", "csv")
	if err != nil {
		return err
	}
	shell, err := b.sameInShell(5, dir, "requests", percentile, ours)
	if err != nil {
		return err
	}
	files, err := os.ReadDir(filepath.Join(dir, "requests"))
	if err != nil {
		return err
	}
	var size float64
	for _, file := range files {
		info, err := file.Info()
		if err != nil {
			return err
		}
		size += float64(info.Size())
	}
	b.out.Heading("The p99 of " + view.Count(rows, "request row") + ", with memory_limit = 1GB")
	table := view.Table{Columns: []view.Column{{}, {Title: "Time", Right: true}, {Title: "Peak memory", Right: true}}}
	table.Add("perfdb sql", ours.String()+" ("+ours.over(shell)+")", view.Number(ours.peakMB)+" MB")
	table.Add("DuckDB shell", shell.String(), view.Number(shell.peakMB)+" MB")
	b.out.Table(table)
	b.out.Line(view.Plain, "A request row takes "+view.Number(size/float64(rows))+" bytes on disk.")
	return nil
}

func fillRequests(dir string, perRun int) error {
	warehouse, err := store.Open(dir)
	for n := 0; n < requestFiles && err == nil; n++ {
		run := testbed.Run(n)
		run.Requests = testbed.Requests(rand.New(rand.NewPCG(uint64(n), 1)), perRun, 20)
		_, err = warehouse.Put(run)
	}
	return err
}
