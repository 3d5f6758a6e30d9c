package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// writeFile gives write a writer that keeps its first error.
func writeFile(path string, write func(io.Writer)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	write(out)
	return errors.Join(out.Flush(), file.Close())
}

const (
	mostPoints = 10_000
	headings   = "name,isl,osl,concurrency,output_tok_s,ttft_p50_ms,ttft_p99_ms,tpot_p50_ms"
)

func writePoint(out io.Writer, name string, input, concurrency int) {
	fmt.Fprintf(out, "%s,%d,128,%d,%d.5,100.25,200.75,10.1\n", name, input, concurrency, 80*concurrency)
}

func writeRuns(out io.Writer, runs, points int) {
	fmt.Fprintln(out, headings)
	for run := range runs {
		for point := range points {
			writePoint(out, fmt.Sprint("run-", run), 128*(1+point/100), 1+point%100)
		}
	}
}

// writeNearPoints gives each point hundreds of the other side's within 5% of its length, and one closest.
func writeNearPoints(out io.Writer) {
	fmt.Fprintln(out, headings)
	for side, name := range []string{"a", "b"} {
		for point := range mostPoints {
			writePoint(out, name, 100_000+3*(point/10)+side, 1+point%10)
		}
	}
}

const (
	shareGPTFile = "sharegpt.json"
	promptsFile  = "prompts.jsonl"
	datasetBytes = 1_000_000_000
)

func writeDatasets(dir string) error {
	random := rand.New(rand.NewPCG(1, 1))
	words := strings.Fields(`the a cache serves each request in order \"quickly\" while tokens stream back\n café of and to`)
	// Texts are cut from one long one, since drawing every word of 2 GB is slow.
	var all strings.Builder
	starts := make([]int, 1_000_000)
	for i := range starts {
		starts[i] = all.Len()
		all.WriteString(words[random.IntN(len(words))] + " ")
	}
	text := func(mostWords int) string {
		first := random.IntN(len(starts) - mostWords)
		return all.String()[starts[first]:starts[first+1+random.IntN(mostWords)]]
	}
	writeShareGPT := func(out io.Writer) {
		separator := "["
		for size := 0; size < datasetBytes; separator = "," {
			var turns []string
			for range 1 + random.IntN(6) {
				turns = append(turns, fmt.Sprintf(`{"from": "human", "value": "%s"}, {"from": "gpt", "value": "%s"}`, text(150), text(500)))
			}
			n, _ := fmt.Fprintf(out, "%s\n{\"id\": \"%d\", \"conversations\": [%s]}", separator, size, strings.Join(turns, ", "))
			size += max(n, 1)
		}
		fmt.Fprintln(out, "]")
	}
	writePrompts := func(out io.Writer) {
		beginnings := []string{text(400), text(400), text(400)}
		for size := 0; size < datasetBytes; {
			n, _ := fmt.Fprintf(out, "{\"prompt\": \"%s%s\"}\n", beginnings[random.IntN(len(beginnings))], text(800))
			size += max(n, 1)
		}
	}
	return errors.Join(
		writeFile(filepath.Join(dir, shareGPTFile), writeShareGPT),
		writeFile(filepath.Join(dir, promptsFile), writePrompts))
}

const (
	longRunRequests = 10_000_000
	longRunSamples  = 864_000 // ten a second, for a day
)

// storeLongRun stores one point of conversations, which have every chart of requests.
func storeLongRun(dir string) error {
	warehouse, err := store.Open(dir)
	if err != nil {
		return err
	}
	row := testbed.Run(0).Results[0]
	staged, err := warehouse.Begin(row.RunID)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 1))
	for index := range longRunRequests {
		request := testbed.Requests(random, 1, 20)[0]
		request.Index = index
		request.StartMS = new(float64(index) * 8.64)
		request.Turn = new(1 + index%8)
		request.InputTokens = new(500**request.Turn + random.IntN(500))
		if err := staged.AddRequest(request); err != nil {
			return err
		}
	}
	samples := make([]schema.Sample, longRunSamples)
	for i := range samples {
		elapsed := time.Duration(i) * 100 * time.Millisecond
		samples[i] = schema.Sample{
			SampledAt: row.StartedAt.Add(elapsed), ElapsedS: elapsed.Seconds(),
			Running: new(280 + random.IntN(20)), Waiting: new(random.IntN(10)), KVUsage: new(0.6 + random.Float64()/10),
			GPUPowerW: new(1200 + 100*random.Float64()), GPUsThrottled: new(i / 50_000 % 2), GPUsPowerCapped: new(0),
		}
	}
	if err := staged.AddPoint(row, samples); err != nil {
		return err
	}
	_, err = staged.Publish(schema.RunComplete)
	return err
}
