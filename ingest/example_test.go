package ingest_test

import (
	"fmt"
	"log"
	"strings"

	"perfdb/ingest"
)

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
