package ingest

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// A largeFile writes about size bytes of per-request data, and returns the number of requests.
type largeFile func(w io.Writer, size int) int

var reply = strings.Repeat(`Some words, with \"quotes\" and a break.\n`, 25)

// numbers returns 256 times in seconds, with all their digits.
func numbers(from, step float64, rising bool) string {
	random, parts := rand.New(rand.NewPCG(1, 2)), make([]string, 256)
	for i := range parts {
		at := from + step*(1+random.Float64())
		if parts[i] = fmt.Sprint(at); rising {
			from = at
		}
	}
	return strings.Join(parts, ", ")
}

func repeat(w io.Writer, n int, item, separator string) {
	for i := range n {
		if i > 0 {
			fmt.Fprint(w, separator)
		}
		fmt.Fprint(w, item)
	}
}

var largeFiles = map[string]largeFile{
	"vllm": func(w io.Writer, size int) int {
		gaps := "[" + numbers(0, 0.01, false) + "]"
		n := size / (len(gaps) + len(reply) + 40)
		fmt.Fprintf(w, `{"model_id": "m", "duration": 9.5, "completed": %d, "output_throughput": 5.5`, n)
		for name, item := range map[string]string{
			"input_lens": "1024", "output_lens": "257", "ttfts": "0.05123456789012345", "itls": gaps, "generated_texts": `"` + reply + `"`, "errors": `""`,
		} {
			fmt.Fprintf(w, `, %q: [`, name)
			repeat(w, n, item, ", ")
			fmt.Fprint(w, "]")
		}
		fmt.Fprint(w, "}")
		return n
	},
	"inference-perf": func(w io.Writer, size int) int {
		times := numbers(1000, 0.01, true)
		item := fmt.Sprintf(`{"start_time": 1000.0, "end_time": 1006.0, "request": "%s", "response": "%[1]s", "info": {"input_tokens": 1024,
			"response_metrics": {"output_tokens": 256, "chunk_times": [%s], "output_token_times": [%[2]s]}}, "error": null}`, reply, times)
		fmt.Fprint(w, "[")
		repeat(w, size/len(item), item, ",\n")
		fmt.Fprint(w, "]")
		return size / len(item)
	},
	"aiperf": func(w io.Writer, size int) int {
		item := `{"metadata": {"request_start_ns": 1772619300000000000}, "metrics": {"request_latency": {"value": 2500.5, "unit": "ms"}, ` +
			`"time_to_first_token": {"value": 50.5, "unit": "ms"}, "inter_chunk_latency": {"value": [` + numbers(0, 10, false) + `], "unit": "ms"}}}`
		repeat(w, size/len(item), item, "\n")
		return size / len(item)
	},
	"guidellm": func(w io.Writer, size int) int {
		item := fmt.Sprintf(`{"request_args": "%s", "output": "%[1]s", "request_start_time": 1772619301.5, "request_latency": 1.25,
			"prompt_tokens": 260, "output_tokens": 128, "time_to_first_token_ms": 40.5, "inter_token_latency_ms": 9.5}`, reply)
		fmt.Fprint(w, `{"benchmarks": [{"metrics": {"time_to_first_token_ms": {"successful": {"mean": 40.5}}}, "requests": {"successful": [`)
		repeat(w, size/len(item), item, ",\n")
		fmt.Fprint(w, "]}}]}")
		return size / len(item)
	},
}

// Run with -cpu 1. With PERFDB_KEEP set to a folder, the files stay there.
func BenchmarkPerRequestFile(b *testing.B) {
	for name, write := range largeFiles {
		for _, megabytes := range []int{20, 200} {
			b.Run(fmt.Sprintf("%s/%dMB", name, megabytes), func(b *testing.B) {
				folder := os.Getenv("PERFDB_KEEP")
				if folder == "" {
					folder = b.TempDir()
				}
				path := filepath.Join(folder, fmt.Sprintf("%s-%dMB.json", name, megabytes))
				requests := writeLarge(b, path, write, megabytes*1e6)
				peak := watchMemory(b)
				for b.Loop() {
					if file := ReadPaths([]string{path}, Options{})[0]; file.Err != nil || len(file.Runs[0].Requests) != requests {
						b.Fatalf("want %d requests: %v", requests, file.Err)
					}
				}
				b.ReportMetric(peak(), "peak-MB")
			})
		}
	}
}

func writeLarge(b *testing.B, path string, write largeFile, size int) (requests int) {
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	buffered := bufio.NewWriter(file)
	requests = write(buffered, size)
	if err := buffered.Flush(); err != nil {
		b.Fatal(err)
	}
	written, _ := file.Seek(0, io.SeekCurrent)
	b.SetBytes(written)
	return requests
}

// watchMemory samples the heap until the function that it returns is called.
func watchMemory(b *testing.B) (peakMB func() float64) {
	runtime.GC()
	result := make(chan float64)
	go func() {
		for peak := 0.0; ; {
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			peak = max(peak, float64(stats.HeapInuse)/1e6)
			select {
			case result <- peak:
				return
			case <-b.Context().Done():
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return func() float64 { return <-result }
}
