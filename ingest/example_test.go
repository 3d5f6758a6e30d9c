package ingest_test

import (
	"errors"
	"fmt"
	"log"
	"strings"

	"perfdb/ingest"
)

// Read a table, and state the hardware that it leaves out.
func ExampleRead() {
	table := `ISL,OSL,Concurrency,Output tok/s,TTFT p99 (s)
1024,128,8,950,0.21
1024,128,64,4100,0.87
`
	file := ingest.Read(strings.NewReader(table), "sweep.csv", ingest.Options{GPU: "H200", GPUs: 2})
	if file.Err != nil {
		log.Fatal(file.Err)
	}
	for _, row := range file.Rows() {
		fmt.Printf("%s: %.0f tok/s a GPU, TTFT p99 %.0f ms\n", row.Label(), *row.OutputTokSPerGPU, *row.TTFTP99)
	}
	// Output:
	// 1024→128 c=8: 475 tok/s a GPU, TTFT p99 210 ms
	// 1024→128 c=64: 2050 tok/s a GPU, TTFT p99 870 ms
}

// Say what a heading means where perfdb cannot tell.
func ExampleRead_map() {
	const table = "Concurrency,Wait\n8,0.21\n"
	file := ingest.Read(strings.NewReader(table), "notes.csv", ingest.Options{})
	fmt.Println("unknown format:", errors.Is(file.Err, ingest.ErrUnknownFormat))

	options := ingest.Options{Map: map[string]string{"Wait": "ttft_p50_ms:s"}}
	file = ingest.Read(strings.NewReader(table), "notes.csv", options)
	if file.Err != nil {
		log.Fatal(file.Err)
	}
	fmt.Println("TTFT p50:", *file.Rows()[0].TTFTP50, "ms")
	// Output:
	// unknown format: true
	// TTFT p50: 210 ms
}

// Read other tools' results. A path may also be a folder or an archive.
func ExampleReadPaths() {
	for _, file := range ingest.ReadPaths([]string{"testdata/vllm.json", "testdata/aiperf.json"}, ingest.Options{}) {
		if file.Err != nil {
			fmt.Println("skipped", file.Path, file.Err)
			continue
		}
		for _, row := range file.Rows() {
			fmt.Printf("%s: %.0f tok/s\n", file.Format, *row.OutputTokS)
		}
	}
	// Output:
	// vllm bench serve JSON: 512 tok/s
	// AIPerf JSON: 480 tok/s
}
