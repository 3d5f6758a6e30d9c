package render

import (
	"encoding/xml"
	"fmt"
	"strings"

	"perfdb/internal/judge"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

// JUnit writes a check as a test report, with a case for each limit.
func (o *Output) JUnit(c *judge.Check) {
	suite := junitSuite{
		Failures: c.Failed() + len(c.Problems),
		Output:   strings.Join(append([]string{checkedRun(c)}, c.Warnings...), "\n"),
	}
	for _, problem := range c.Problems {
		suite.Cases = append(suite.Cases, junitCase{Name: "run", Failure: &junitMessage{problem}})
	}
	if c.NoHistory {
		suite.Skipped = 1
		suite.Cases = append(suite.Cases, junitCase{Name: "history", Skipped: &junitMessage{"no history in " + c.Against + " yet"}})
	}
	for _, row := range c.Rows {
		// The name leaves out the limit, so that CI follows one test as the baseline moves.
		test := junitCase{Name: row.Metric + " at " + row.Label()}
		if test.Output = fmt.Sprintf("%s %s: %s", row.Metric, boundText(row.Bound), valueText(row)); !row.Passed {
			test.Failure = &junitMessage{JoinKnown(", ", test.Output, headroom(row))}
		}
		suite.Cases = append(suite.Cases, test)
	}
	o.junit(suite)
}

// JUnitError writes the report of a check that could not be made.
func (o *Output) JUnitError(message string) {
	o.junit(junitSuite{Errors: 1, Cases: []junitCase{{Name: "check", Error: &junitMessage{message}}}})
}

func (o *Output) junit(suite junitSuite) {
	suite.Name, suite.Tests = "perfdb check", len(suite.Cases)
	for i := range suite.Cases {
		suite.Cases[i].Class = "perfdb.check"
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	o.fail(err)
	fmt.Fprintf(o, "%s%s\n", xml.Header, text)
}
