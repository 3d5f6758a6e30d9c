// Command warehouse times perfdb's reading commands as a warehouse grows, beside
// the DuckDB shell on the same files, and prints Markdown. The runs are synthetic.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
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
	for _, part := range []func() error{
		func() error { return b.growth(counts) },
		func() error { return b.percentile(*requests) },
		func() error { return b.importing(*imports) },
	} {
		if err := part(); err != nil {
			log.Fatal(err)
		}
	}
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
