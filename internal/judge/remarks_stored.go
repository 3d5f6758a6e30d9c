package judge

import (
	"slices"
	"strings"

	"perfdb/schema"
)

// A row stores its warnings as plain text, written by any release, so their rank goes by a phrase.
// A warning with none of these is ordinary.
var (
	seriousPhrases = []string{
		"withdrew", "requests failed", "contradict each other", "cut short", "was interrupted",
		"the client may have", "the client, not the server", "other traffic shares", "flatters",
		"was never reached", "the load fell behind", "did not count its tokens", "may not honour ignore_eos",
		"a failed turn ended", "a full context ended", "another setup than is recorded", "this launch differs",
		"was throttled", noLoadHolds,
	}
	minorPhrases = []string{
		"the KV cache was", "the server had a queue", "no ITL", "no TPOT:", "no TPOT or ITL:", "measured once",
		"GPU power and energy are not recorded",
	}
)

// StoredDoubts ranks the warnings of a row.
func StoredDoubts(row *schema.Result, place Place) []Doubt {
	var doubts []Doubt
	for _, warning := range row.Warnings {
		has := func(phrase string) bool { return strings.Contains(warning, phrase) }
		doubt := Doubt{Text: warning, Places: []Place{place}}
		if slices.ContainsFunc(seriousPhrases, has) {
			doubt.Rank = Serious
		} else if slices.ContainsFunc(minorPhrases, has) {
			doubt.Rank = Minor
		}
		doubts = append(doubts, doubt)
	}
	return doubts
}

// addWarnings passes on what the rows say about themselves.
func (p point) addWarnings(to *digest, place Place) {
	for _, row := range p.rows {
		*to = append(*to, StoredDoubts(row, place)...)
	}
}
