package judge

import (
	"fmt"
	"testing"
)

func TestEveryCandidateIsReadAtTheSameSpeeds(t *testing.T) {
	sweep := func(fastest, slowest int) string {
		return fmt.Sprintf("| concurrency=4 user_tok_s=%d output_tok_s=%d | concurrency=64 user_tok_s=%d output_tok_s=%d",
			fastest, 3000-20*fastest, slowest, 3000-20*slowest)
	}
	for want, sides := range map[string][]string{
		"[b:40 b:56.5 b:80 c:40 c:56.5 c:80]": {sweep(100, 10), sweep(80, 20), sweep(90, 40)},
		"[b:20 c:80]":                         {sweep(100, 10), sweep(40, 10), sweep(100, 64)},
		"[b:20 b:40 b:80]":                    {sweep(100, 10), sweep(80, 20), sweep(140, 110)},
	} {
		var got []string
		for _, at := range mustCompare(t, CompareOptions{}, sides...).EqualSpeed {
			got = append(got, fmt.Sprint(at.Ref, ":", at.UserTokS))
			wantNear(t, "the candidate", at.Candidate, 3000-20*at.UserTokS)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
