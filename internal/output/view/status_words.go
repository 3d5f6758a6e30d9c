package view

import (
	"time"

	"perfdb/internal/judge"
)

// StatusWords are the parts of a series' line in Status, for a page that lays them out by itself. Any may be empty.
type StatusWords struct {
	Setup, Age, Change, Since, Commits, Detail string
	Doubts                                     Blocks // of a failure
}

// WordsOfStatus describes one series.
func WordsOfStatus(s judge.Status, now time.Time) StatusWords {
	machine := s.Series
	machine.Engine = "" // the simulator's name would hide the GPUs, which tell series apart
	words := StatusWords{
		Setup: JoinKnown(", ", seriesSetup(machine), s.Series.Engine), Age: MarkGuessed(shortAge(s.StartedAt, now), s.DateGuessed),
		Change: statusChange(s), Since: sinceText(s), Commits: shortRange(s.CommitRange), Detail: statusDetail(s),
	}
	words.Doubts.throttling(s.Throttling)
	return words
}

// StateMark returns the sign that stands before a state.
func StateMark(state judge.State) Cell { return stateMarks[state] }

// StatusWarnings returns what Status warns of.
func StatusWarnings(statuses []judge.Status) []string { return guessedDates(statuses).Warnings }
