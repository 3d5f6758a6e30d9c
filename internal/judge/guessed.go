package judge

import (
	"fmt"
	"strings"

	"perfdb/schema"
)

// GuessedNewest is the warning for a run that counts as the newest only by the time of its
// file, which a copy or a checkout resets. It is "" for a run that has a date of its own.
func GuessedNewest(row *schema.Result) string {
	if !row.DateIsGuessed() {
		return ""
	}
	return fmt.Sprintf("run %s (%s) counts as the newest by a guessed date, the time of its file, "+
		"which a copy or a checkout resets; `perfdb tag %[1]s started_at=DATE` corrects a stored run, "+
		"and `perfdb import --started-at` avoids the guess", row.RunID, row.Name)
}

// ChosenByDate reports whether dates decide which run of a selection is judged.
func ChosenByDate(selection schema.Selection) bool {
	rows := selection.Rows
	several := len(rows) > 0 && rows[0].RunID != rows[len(rows)-1].RunID
	return several || selection.Ref == "latest" || strings.Contains(selection.Ref, "~")
}

func (c *Comparison) doubtDates(selections []schema.Selection) {
	for i, side := range c.Sides {
		doubt := GuessedNewest(&side.runs[len(side.runs)-1][0])
		if doubt != "" && ChosenByDate(selections[i]) {
			c.Warn(Doubt{Rank: Serious, Text: doubt}.Of(side.Ref))
		}
	}
}
