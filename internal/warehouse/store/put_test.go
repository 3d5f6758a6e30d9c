package store_test

import (
	"testing"

	"perfdb/internal/test/testbed"
)

func BenchmarkPutThousandRuns(b *testing.B) {
	for b.Loop() {
		if err := testbed.Fill(b.TempDir(), 1000); err != nil {
			b.Fatal(err)
		}
	}
}
