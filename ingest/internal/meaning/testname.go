package meaning

import (
	"strconv"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// llama.cpp's names for tests: "pp512" reads a prompt, "tg128" generates, "pp512+tg128" does
// both, and "@ d4096" is the context before. llama-benchy adds "(c8)", and "ctx_pp" for filling it.
var (
	testName = lazy.MustCompile(`(?i)^(?:(ctx_pp|ctx_tg)|pp ?(\d+)(?: ?\+ ?tg ?(\d+))?|tg ?(\d+))` +
		`(?: ?@ ?d(\d+))?(?: \(c(\d+)\))?$`)
	testWithin  = lazy.MustCompile(`(?i)\b(?:pp|tg) ?\d\d+(?: ?\+ ?tg ?\d+)?(?: ?@ ?d\d+)?\b`)
	testHeading = lazy.MustCompile(`^(` + testWithin.String() + `)[ _,(]*((?i:(?:t|tok|tokens)[/_]s|tps))?\)?$`)
)

// IsTest reports whether a variant is one of llama.cpp's tests.
func IsTest(variant string) bool { return testHeading.MatchString(variant) }

// HoldsTests reports whether a column names such tests.
func HoldsTests(heading string, cells []string) bool {
	matches := testName.MatchString
	if spelling.Squeeze(heading) != "test" {
		matches = IsTest // "PP2" is a pipeline size
	}
	return len(cells) > 0 && matches(cells[0])
}

// ReadTest returns the load of a test.
func ReadTest(text string) (test Label, ok bool) {
	match := testName.FindStringSubmatch(text)
	if match == nil {
		return test, false
	}
	number := func(i int) *int {
		n, _ := strconv.Atoi(match[i]) // 0 where there is none
		return record.Positive(&n)
	}
	load, depth := &test.Load, number(5)
	load.Concurrency, test.Alone = number(6), true
	switch {
	case strings.EqualFold(match[1], "ctx_pp"):
		load.Phase, load.InputTokens = schema.PhasePrefill, depth
	case match[2] == "":
		load.Phase, load.InputTokens, load.OutputTokens = schema.PhaseDecode, depth, number(4)
	default:
		load.Phase, load.InputTokens, load.OutputTokens = schema.PhasePrefill, number(2), number(3)
		if match[3] != "" {
			load.Phase, test.Mixed = schema.PhaseServe, true
		}
		if depth != nil {
			load.Options = map[string]string{"depth": match[5]}
		}
	}
	return test, true
}

// VariantLabel reads the words that set a column apart, as "at c=8" or "before".
func VariantLabel(variant string) Label {
	name := testWithin.FindString(variant)
	test, _ := ReadTest(name)
	return test.With(ReadLabel(strings.Replace(variant, name, "", 1)))
}
