package sim

import (
	"slices"
	"testing"
)

func TestEveryTokenRoundTrips(t *testing.T) {
	for id := 'z' + 1; id < vocabSize; id++ {
		want := []int{int(id)}
		if got := tokenize(detokenize(want)); !slices.Equal(got, want) {
			t.Fatalf("token %d came back as %v", id, got)
		}
	}
}

func TestAnswerTokenizesToItsLength(t *testing.T) {
	equal(t, "tokens", len(tokenize(answerText(0, 50))), 50)
}

func FuzzTextRoundTrips(f *testing.F) {
	for _, text := range []string{"", " ", "Hello,  wonderful world \n", "naïve 世界 \xff", "<|im_start|><|im"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		equal(t, "text", detokenize(tokenize(text)), text)
	})
}
