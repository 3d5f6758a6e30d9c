package view

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/schema"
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
	suite := junitSuite{Failures: c.Failed() + len(c.Problems)}
	var output []string
	if len(c.Runs) > 0 {
		output = c.Notes
	}
	for _, member := range c.Members() {
		// The names of cases leave out limits and run ids, so that CI follows one test from night to night.
		prefix := ""
		if len(c.Runs) > 0 {
			prefix = JoinKnown(", ", member.Name, seriesSetup(judge.SeriesOf(&schema.Result{Setup: member.Setup}))) + ": "
		}
		suite.add(prefix, member)
		output = slices.Concat(output, []string{checkedRun(member)}, onsetLines(member), member.Warnings)
	}
	suite.Output = strings.Join(output, "\n")
	return newJUnit(suite)
}

func (s *junitSuite) add(prefix string, c *judge.Check) {
	for _, problem := range c.Problems {
		if !c.Fidelity.Fails() || problem != c.Fidelity.Failure {
			s.Cases = append(s.Cases, junitCase{Name: prefix + "run", Failure: &junitMessage{problem}})
		}
	}
	s.Cases = append(s.Cases, fidelityCase(prefix, c.Fidelity)...)
	if c.NoHistory {
		s.Skipped++
		reason := &junitMessage{"no history in " + c.Against + " yet"}
		s.Cases = append(s.Cases, junitCase{Name: prefix + "history", Skipped: reason})
	}
	for _, row := range c.Rows {
		test := junitCase{Name: prefix + row.Metric + " at " + row.Label()}
		test.Output = fmt.Sprintf("%s %s: %s", row.Metric, boundText(row.Bound), valueText(row))
		if !row.Passed {
			test.Failure = &junitMessage{JoinKnown(", ", test.Output, headroom(row))}
		}
		s.Cases = append(s.Cases, test)
	}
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
