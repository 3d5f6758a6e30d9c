package sim

import (
	"slices"
	"testing"
)

func TestEveryTokenRoundTrips(t *testing.T) {
	for id := int('z' + 1); id < usualTokenizer.size(); id++ {
		want := []int{id}
		if got := usualTokenizer.encode(usualTokenizer.decode(id)); !slices.Equal(got, want) {
			t.Fatalf("token %d came back as %v", id, got)
		}
	}
}

func TestAnswerTokenizesToItsLength(t *testing.T) {
	for _, tok := range []tokenizer{usualTokenizer, otherTokenizer} {
		equal(t, "tokens", len(tok.encode(newFiller(tok, "").text(0, 50))), 50)
	}
}

func FuzzTextRoundTrips(f *testing.F) {
	for _, text := range []string{"", " ", "Hello,  wonderful world \n", "naïve 世界 \xff", "<|im_start|><|im"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, tok := range []tokenizer{usualTokenizer, otherTokenizer} {
			equal(t, "text", tok.decode(tok.encode(text)...), text)
		}
	})
}
