package prompt

import (
	"math/rand/v2"
	"testing"
)

func TestSharedBeginningsAreTheLongestWithAnyEarlierText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := make([][]byte, 200)
	for i := range texts {
		for range random.IntN(10) {
			texts[i] = append(texts[i], "ab"[random.IntN(2)])
		}
	}
	for i, got := range SharedBeginnings(texts) {
		want := 0
		for _, earlier := range texts[:i] {
			want = max(want, sharedBytes(texts[i], earlier))
		}
		if got != want {
			t.Errorf("text %d, %q: got %d, want %d", i, texts[i], got, want)
		}
	}
}
