package prompt

import (
	"bytes"
	"slices"
)

// SharedBeginnings returns, for each text, the bytes of the longest beginning that an earlier one has too.
func SharedBeginnings(texts [][]byte) []int {
	sorted := make([]int, len(texts))
	for i := range sorted {
		sorted[i] = i
	}
	slices.SortFunc(sorted, func(a, b int) int { return bytes.Compare(texts[a], texts[b]) })

	// The best match is the nearest earlier text in sorted order, on one side or the other.
	shared := make([]int, len(texts))
	for range 2 {
		var earlier []int
		for _, i := range sorted {
			for len(earlier) > 0 && earlier[len(earlier)-1] > i {
				earlier = earlier[:len(earlier)-1]
			}
			if len(earlier) > 0 {
				shared[i] = max(shared[i], sharedBytes(texts[i], texts[earlier[len(earlier)-1]]))
			}
			earlier = append(earlier, i)
		}
		slices.Reverse(sorted)
	}
	return shared
}

func sharedBytes(a, b []byte) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
