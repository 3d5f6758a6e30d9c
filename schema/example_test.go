package schema_test

import (
	"fmt"
	"log"

	"perfdb/schema"
)

// Work out the metrics of a point from its requests.
func ExampleSummary() {
	var summary schema.Summary
	for _, ttft := range []float64{80, 100, 150} {
		request := schema.Request{Status: schema.StatusOK, TTFT: &ttft, E2E: new(ttft + 900), OutputTokens: new(100)}
		summary.Add(&request, nil)
	}
	var row schema.Result
	summary.Fill(&row, 2)
	fmt.Println(*row.OutputTokS, "tok/s, TTFT p50", *row.TTFTP50, "ms")
	// Output: 150 tok/s, TTFT p50 100 ms
}

// Hold a row to rules, as perfdb check --require does.
func ExampleParseRules() {
	rules, err := schema.ParseRules("ttft_p99_ms<=0.5s,output_tok_s>=9000")
	if err != nil {
		log.Fatal(err)
	}
	var row schema.Result
	row.TTFTP99 = new(620.0)
	row.OutputTokS = new(9400.0)
	for _, rule := range rules {
		value, known := rule.Metric.Of(&row)
		fmt.Println(rule, known && rule.Holds(value))
	}
	// Output:
	// ttft_p99_ms<=500 false
	// output_tok_s>=9000 true
}

// Look up a metric by its column, to treat any of them alike.
func ExampleMetricNamed() {
	var row schema.Result
	row.TTFTP99 = new(620.0)
	for _, name := range []string{"ttft_p99_ms", "output_tok_s"} {
		metric, err := schema.MetricNamed(name)
		if err != nil {
			log.Fatal(err)
		}
		if value, known := metric.Of(&row); known {
			fmt.Println(metric.Name, "is", value, metric.Unit)
		} else {
			fmt.Println(metric.Name, "is unknown")
		}
	}
	// Output:
	// ttft_p99_ms is 620 ms
	// output_tok_s is unknown
}

// Tell whether two servers had the same config, and the same software too.
func ExampleSetup_Identify() {
	before := schema.Setup{Engine: "vllm", EngineVersion: "0.10.1", Flags: map[string]string{"port": "8000"}}
	after := schema.Setup{Engine: "vllm", EngineVersion: "0.10.2", Flags: map[string]string{"port": "9000"}}
	before.Identify()
	after.Identify()
	fmt.Println("same config:", before.ConfigID == after.ConfigID)
	fmt.Println("same setup:", before.SetupID == after.SetupID)
	// Output:
	// same config: true
	// same setup: false
}
