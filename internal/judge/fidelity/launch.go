package fidelity

import (
	"fmt"
	"slices"

	"perfdb/schema"
)

// A launch is the probe of one life of a server.
type launch struct {
	answers schema.Answers
	texts   map[textKey][]schema.Probe
	id      string
}

type textKey struct{ name, pass string }

// SplitLaunches cuts rows that are in their stored order into one slice for each launch of each run.
func SplitLaunches(rows []schema.Probe) [][]schema.Probe {
	var launches [][]schema.Probe
	for len(rows) > 0 {
		end := slices.IndexFunc(rows, func(row schema.Probe) bool {
			return row.RunID != rows[0].RunID || row.LaunchID != rows[0].LaunchID
		})
		if end < 0 {
			end = len(rows)
		}
		launches = append(launches, rows[:end])
		rows = rows[end:]
	}
	return launches
}

// launchesOf counts a launch that two runs probed twice, under one id.
func launchesOf(all []schema.Probe) []launch {
	var launches []launch
	for _, rows := range SplitLaunches(all) {
		l := launch{answers: schema.SummarizeProbe(rows), texts: map[textKey][]schema.Probe{}, id: rows[0].LaunchID}
		for _, text := range schema.SplitProbe(rows) {
			l.texts[textKey{text[0].Text, text[0].Pass}] = text
		}
		launches = append(launches, l)
	}
	return launches
}

// A section is a part of the probe that is judged by itself.
type section struct {
	passes []string
	// again holds two passes that differ only by noise.
	again [2]string
	has   func(kind string) bool
	// block, if set, is the number of tokens that are resampled together in place of a whole text.
	block int
}

var (
	shortTexts = section{
		passes: []string{schema.PassScore}, again: [2]string{schema.PassScore, schema.PassRescore},
		has: func(kind string) bool { return kind != schema.TextLong },
	}
	longText = section{
		passes: []string{schema.PassScore}, block: 20,
		has: func(kind string) bool { return kind == schema.TextLong },
	}
	replies = section{
		passes: []string{schema.PassReply, schema.PassWarm}, again: [2]string{schema.PassReply, schema.PassWarm},
		has: func(string) bool { return true },
	}
)

// between adds the differences of two launches to a sample.
func (s section) between(a, b launch, into sample) {
	for _, pass := range s.passes {
		s.add(a, pass, b, pass, into)
	}
}

// add compares each text for as long as both have the same tokens before it.
func (s section) add(a launch, passA string, b launch, passB string, into sample) {
	for key, x := range a.texts {
		y := b.texts[textKey{key.name, passB}]
		if key.pass != passA || !s.has(x[0].Kind) || len(y) == 0 || x[0].PromptID != y[0].PromptID {
			continue
		}
		for i := 0; i < min(len(x), len(y)) && canCompare(&x[i], &y[i]); i++ {
			unit := key.name
			if s.block > 0 {
				unit = fmt.Sprint(unit, " ", i/s.block)
			}
			into.add(unit, at(&x[i], &y[i]))
			if *x[i].TokenID != *y[i].TokenID {
				break
			}
		}
	}
}

func canCompare(a, b *schema.Probe) bool {
	return hasLogprobs(a) && hasLogprobs(b) && (*a.TokenID < 0) == (*b.TokenID < 0)
}

func hasLogprobs(row *schema.Probe) bool {
	return row.TokenID != nil && row.Logprob != nil &&
		len(row.TopTokenIDs) > 0 && len(row.TopTokenIDs) == len(row.TopLogprobs)
}

// obstacle says why two launches' scores cannot be compared, or is empty.
func obstacle(reference, candidate launch) string {
	reason := ""
	for key, x := range reference.texts {
		y := candidate.texts[key]
		switch {
		case key.pass != schema.PassScore || len(y) == 0 || !hasLogprobs(&x[0]) || !hasLogprobs(&y[0]):
		case !canCompare(&x[0], &y[0]):
			return "only one of the servers gives token ids"
		case !slices.EqualFunc(x, y, sameToken):
			reason = "they have different tokenizers"
		}
	}
	return reason
}

func sameToken(a, b schema.Probe) bool {
	return a.TokenID != nil && b.TokenID != nil && *a.TokenID == *b.TokenID
}

// failedScores counts the fixed texts on which the server failed.
func (l launch) failedScores() (count int) {
	for key, text := range l.texts {
		if key.pass == schema.PassScore && text[0].Error != "" {
			count++
		}
	}
	return count
}
