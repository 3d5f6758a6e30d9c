package view

import (
	"encoding/xml"
	"fmt"
	"strings"

	"perfdb/internal/judge"
)

// A JUnit is a test report, for encoding/xml.
type JUnit struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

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

// CheckJUnit shows a check as a test report, with a case for each limit.
func CheckJUnit(c *judge.Check) JUnit {
	suite := junitSuite{
		Failures: c.Failed() + len(c.Problems),
		Output:   strings.Join(append([]string{checkedRun(c)}, c.Warnings...), "\n"),
	}
	for _, problem := range c.Problems {
		suite.Cases = append(suite.Cases, junitCase{Name: "run", Failure: &junitMessage{problem}})
	}
	if c.NoHistory {
		suite.Skipped = 1
		reason := &junitMessage{"no history in " + c.Against + " yet"}
		suite.Cases = append(suite.Cases, junitCase{Name: "history", Skipped: reason})
	}
	for _, row := range c.Rows {
		// The name leaves out the limit, so that CI follows one test as the baseline moves.
		test := junitCase{Name: row.Metric + " at " + row.Label()}
		test.Output = fmt.Sprintf("%s %s: %s", row.Metric, boundText(row.Bound), valueText(row))
		if !row.Passed {
			test.Failure = &junitMessage{JoinKnown(", ", test.Output, headroom(row))}
		}
		suite.Cases = append(suite.Cases, test)
	}
	return newJUnit(suite)
}

// ErrorJUnit is the report of a check that could not be made.
func ErrorJUnit(message string) JUnit {
	return newJUnit(junitSuite{Errors: 1, Cases: []junitCase{{Name: "check", Error: &junitMessage{message}}}})
}

func newJUnit(suite junitSuite) JUnit {
	suite.Name = "perfdb check"
	suite.Tests = len(suite.Cases)
	for i := range suite.Cases {
		suite.Cases[i].Class = "perfdb.check"
	}
	return JUnit{Suite: suite}
}
