package schema_test

import (
	"fmt"
	"log"

	"perfdb/schema"
)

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
