package bisecting

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"perfdb/internal/judge/bisect"
	"perfdb/internal/plan/spec"
	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

// breaksAt gives a project whose commits are faster, with shorter replies, from the one that breaks the answers.
func breaksAt(first int, broken string) *project {
	answers := new(rowtest.Diary).Select(rowtest.Sound, broken).Rows
	return &project{
		random: rand.New(rand.NewPCG(17, 2)), drops: map[int]float64{first: -30},
		alter: func(commit int, row *schema.Result) {
			row.Answers, row.MeanOutputTokens = answers[0].Answers, new(128.0)
			if commit >= first {
				row.Answers, row.MeanOutputTokens = answers[1].Answers, new(10.0)
			}
		},
	}
}

func TestBrokenAnswersAreBadHoweverFast(t *testing.T) {
	for _, metric := range []string{"output_tok_s", "ttft_p50_ms"} {
		result := breaksAt(77, rowtest.Perplexed).search(t, newBisection(t, spec.Flags{"metric": {metric}}))
		text := fmt.Sprint(result.View())
		if result.Verdict != bisect.Found || *result.Culprit != "v77" || result.ChangePct != nil ||
			!strings.Contains(text, "the answers break: its perplexity") {
			t.Error(text)
		}
	}
}

func TestAGoodEndWithBrokenAnswersIsNone(t *testing.T) {
	result := breaksAt(0, rowtest.Garbled).search(t, newBisection(t, nil))
	if result.Verdict != bisect.Unreadable || !strings.Contains(*result.Reason, "answers are broken") {
		t.Error(result.View())
	}
}
