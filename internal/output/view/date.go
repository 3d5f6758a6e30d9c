package view

import (
	"slices"

	"perfdb/schema"
)

// GuessedNote explains the mark before a date.
const GuessedNote = "~ marks a guessed date, the file's time; perfdb tag RUN started_at=… corrects it."

// Started writes when a run began, as "2026-03-04 15:00 CET", after a ~ where that is a guess.
func Started(row *schema.Result) string {
	return MarkGuessed(Timestamp(row.StartedAt), row.DateIsGuessed())
}

// MarkGuessed marks a date or an age if it is a guess.
func MarkGuessed(date string, guessed bool) string {
	if guessed {
		return "~" + date
	}
	return date
}

// AnyDateGuessed reports whether a list of runs needs GuessedNote.
func AnyDateGuessed(runs [][]schema.Result) bool {
	return slices.ContainsFunc(runs, func(run []schema.Result) bool { return run[0].DateIsGuessed() })
}
