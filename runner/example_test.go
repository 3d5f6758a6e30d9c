package runner_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"perfdb/internal/sim"
	"perfdb/runner"
	"perfdb/schema"
)

// A printer is a runner.Sink.
type printer struct{}

func (printer) Request(schema.Request) error { return nil }

func (printer) Point(row schema.Result, _ []schema.Sample) error {
	_, err := fmt.Println(row.Label(), row.Status, *row.Completed, "requests")
	return err
}

func Example() {
	// Any OpenAI-compatible server will do. This one is simulated.
	server, err := sim.Listen(sim.AnyPort, sim.Config{Fixed: &sim.Fixed{TTFT: time.Millisecond}})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()

	ctx := context.Background()
	point := runner.Point{Input: runner.Length{Tokens: 128}, Output: runner.Length{Tokens: 16}, Concurrency: 4, Requests: 8}
	prepared, err := runner.Prepare(ctx, runner.Plan{URLs: []string{server.URL}, Points: []runner.Point{point}})
	if err == nil {
		err = prepared.Run(ctx, printer{}, runner.Options{})
	}
	if err != nil {
		fmt.Println(err)
	}
	// Output: 128→16 c=4 ok 8 requests
}
