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
			texts[i] = append(texts[i], "ab\x00"[random.IntN(3)])
		}
	}
	shared := make([]int, len(texts))
	SharedBeginnings(len(texts), func(i, _ int) []byte { return texts[i] }, func(i, bytes int) { shared[i] = bytes })
	for i, got := range shared {
		want := 0
		for _, earlier := range texts[:i] {
			want = max(want, sharedBytes(texts[i], earlier))
		}
		if got != want {
			t.Errorf("text %d, %q: got %d, want %d", i, texts[i], got, want)
		}
	}
}
