// Command warehouse times perfdb's reading commands as a warehouse grows, beside
// the DuckDB shell on the same files, and prints Markdown. The runs are synthetic.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/output/render"
)

type bench struct {
	perfdb, duckdb string
	dir            string
	out            *render.Output
}

func main() {
	b := bench{out: render.New(os.Stdout, render.FormatMarkdown)}
	flag.StringVar(&b.perfdb, "perfdb", "perfdb", "the program to time")
	flag.StringVar(&b.duckdb, "duckdb", "duckdb", "the DuckDB shell")
	flag.StringVar(&b.dir, "dir", filepath.Join(os.TempDir(), "perfdb-bench"), "where the warehouses are made and kept for the next run; about 3 GB")
	sizes := flag.String("runs", "100,10000,100000", "the warehouses' sizes, from 20 up")
	requests := flag.Int("requests", 50_000_000, "rows of requests for the percentile")
	imports := flag.Int("imports", 10_000, "runs to import")
	weed := flag.String("weed", "weed", "SeaweedFS")
	shared := flag.Int("shared", 10_000, "the runs in the larger remote of a fresh machine, from 20 up")
	only := flag.String("parts", "", "the parts to run, as growth,importing; the default is all")
	flag.Parse()
	log.SetFlags(0)

	var counts []int
	for size := range strings.SplitSeq(*sizes, ",") {
		count, err := strconv.Atoi(size)
		if err != nil || count < 20 {
			log.Fatalf("-runs: %q is not a number from 20 up", size)
		}
		counts = append(counts, count)
	}
	parts := []part{
		{"growth", func() error { return b.growth(counts) }},
		{"status", b.status},
		{"percentile", func() error { return b.percentile(*requests) }},
		{"fresh", func() error { return b.fresh(*weed, 100, max(20, *shared)) }},
		{"importing", func() error { return b.importing(*imports) }},
		{"memory", b.memory},
	}
	chosen, err := choose(parts, *only)
	if err != nil {
		log.Fatalf("-parts: %v", err)
	}
	for _, part := range chosen {
		if err := part.run(); err != nil {
			log.Fatalf("%s: %v", part.name, err)
		}
	}
}

// A part is one table of the benchmark.
type part struct {
	name string
	run  func() error
}

// choose returns the parts in a list of names, or all for an empty list.
func choose(parts []part, list string) ([]part, error) {
	if list == "" {
		return parts, nil
	}
	var names []string
	for _, part := range parts {
		names = append(names, part.name)
	}
	var chosen []part
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("%q is none of %s", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, parts[i])
	}
	return chosen, nil
}

// verdict says whether a figure is within its target.
func verdict(figure, atMost float64) string {
	if figure <= atMost {
		return "met"
	}
	return "missed"
}

// made returns the warehouse of that name, which fill makes unless an earlier run has.
func (b bench) made(name string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(b.dir, name)
	done := dir + ".done"
	if _, err := os.Stat(done); err == nil {
		return dir, nil
	}
	log.Printf("making %s", dir)
	if err := fill(dir); err != nil {
		return "", fmt.Errorf("make %s: %w", dir, err)
	}
	return dir, os.WriteFile(done, nil, 0o666)
}
