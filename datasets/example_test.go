package datasets_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"log"

	"perfdb/datasets"
)

// Print a preset, as the start of a spec of your own.
func ExamplePreset() {
	yaml, ok := datasets.Preset("chat-1k-1k")
	if !ok {
		log.Fatal("choose one of ", datasets.PresetNames())
	}
	fmt.Printf("%s", yaml)
	// Output:
	// # A chat-sized exchange, from one user to a full server.
	// input_tokens: 1024
	// output_tokens: 1024
	// concurrency: [1, 4, 16, 64, 256]
}

// Read the setup of a published result. For whole rows, use ingest.Builtin.
func ExamplePublished() {
	text, err := fs.ReadFile(datasets.Published(), "gb200-qwen3-0.6b.json")
	if err != nil {
		log.Fatal(err)
	}
	var published struct {
		Run struct{ Model, GPU string }
	}
	if err := json.Unmarshal(text, &published); err != nil {
		log.Fatal(err)
	}
	fmt.Println(published.Run.Model, "on", published.Run.GPU)
	// Output: Qwen/Qwen3-0.6B on NVIDIA GB200
}
