// Package input reads what people hand to perfdb: text of a limited size, however
// their editor saved it, and YAML that cannot exhaust time or memory.
package input

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A TooLargeError is a limit in bytes, a whole number of MiB, that an input passed.
type TooLargeError int64

func (limit TooLargeError) Error() string {
	if limit >= 1<<30 {
		return fmt.Sprintf("over the limit of %d GiB", limit>>30)
	}
	return fmt.Sprintf("over the limit of %d MiB", limit>>20)
}

// Decode turns text into UTF-8. A byte-order mark overrides the encoding, and is dropped.
func Decode(r io.Reader, from encoding.Encoding) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(from.NewDecoder()))
}

// Text reads all of r, which is UTF-8 unless a byte-order mark says otherwise.
// Past limit bytes it returns a TooLargeError.
func Text(r io.Reader, limit int64) ([]byte, error) {
	return io.ReadAll(&LimitedReader{R: Decode(r, unicode.UTF8), Left: limit, Err: TooLargeError(limit)})
}

// File is Text for a file. It refuses a large one without reading it.
func File(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, TooLargeError(limit)
	}
	return Text(file, limit)
}

// A LimitedReader fails with Err after Left bytes, where io.LimitedReader would pass for the end.
type LimitedReader struct {
	R    io.Reader
	Left int64
	Err  error
}

func (l *LimitedReader) Read(p []byte) (int, error) {
	if l.Left < 0 {
		return 0, l.Err
	}
	n, err := l.R.Read(p)
	l.Left -= int64(n)
	if l.Left < 0 {
		return 0, l.Err
	}
	return n, err
}
