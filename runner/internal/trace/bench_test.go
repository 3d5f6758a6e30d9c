package trace

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// BenchmarkRead reads conversations of 20 turns, whose prompts have up to so many blocks.
// A million rows without block ids take about 2 seconds and 0.7 GB, and 340 MB of agents' rows take 150 MB.
func BenchmarkRead(b *testing.B) {
	for _, blocks := range []int{20, 200, 2000} {
		b.Run(strconv.Itoa(blocks), func(b *testing.B) {
			const turns = 20
			rows := 2_000_000 / blocks
			var text []byte
			for i := range rows {
				count := blocks - (turns-1-i%turns)*blocks/(2*turns)
				text = fmt.Appendf(text, `{"time_ms":%d,"input_tokens":%d,"output_tokens":9,"hash_ids":[0`, i, 64*count)
				for block := 1; block < count; block++ {
					text = strconv.AppendInt(append(text, ','), int64(i/turns*blocks+block), 10)
				}
				text = append(text, "]}\n"...)
			}
			path := filepath.Join(b.TempDir(), "log")
			if err := os.WriteFile(path, text, 0o600); err != nil {
				b.Fatal(err)
			}
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Read(path, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
