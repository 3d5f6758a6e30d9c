package main

import (
	"fmt"
	"os"
	"path/filepath"

	"perfdb/internal/output/view"
)

// One result of `vllm bench serve --save-result`, with invented numbers.
const resultFile = `{"date": "20260101-000000", "backend": "vllm", "model_id": "example/Small-8B", "num_prompts": 64,
"request_rate": "inf", "max_concurrency": 16, "duration": %d.5, "completed": 64,
"total_input_tokens": 65536, "total_output_tokens": 8192, "request_throughput": 6.1, "output_throughput": 780.2,
"total_token_throughput": 7021.7, "mean_ttft_ms": 80.1, "median_ttft_ms": 75.3, "p99_ttft_ms": 140.9,
"mean_tpot_ms": 19.8, "median_tpot_ms": 19.7, "p99_tpot_ms": 21.0}`

// importing times the import of a folder with one file for each run.
func (b bench) importing(runs int) error {
	dir, err := os.MkdirTemp(b.dir, "import-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	files := filepath.Join(dir, "files")
	err = os.Mkdir(files, 0o777)
	for n := 0; n < runs && err == nil; n++ {
		err = os.WriteFile(filepath.Join(files, fmt.Sprintf("%d.json", n)), fmt.Appendf(nil, resultFile, 10+n), 0o666)
	}
	if err != nil {
		return err
	}
	took, err := timeCommand(1, dir, b.perfdb, "import", files)
	if err != nil {
		return err
	}
	stored, err := os.ReadDir(filepath.Join(dir, "results"))
	b.out.Line(view.Plain, fmt.Sprintf("Importing %s from as many files takes %s and %s MB.",
		view.Count(len(stored), "run"), took, view.Number(took.peakMB)))
	return err
}
