package prompt

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"math"
	"os"

	"golang.org/x/text/encoding/unicode"

	"perfdb/internal/text/input"
	"perfdb/runner/internal/spool"
)

const maxFileBytes = 2 << 30

var (
	errTooLarge = input.TooLargeError(maxFileBytes)
	errChanged  = errors.New("it changed while it was read; try again once it is written")
)

// A source is a file's bytes, which can be read more than once.
type source struct {
	file   *os.File
	opened os.FileInfo
	piped  *spool.Spool // what a pipe held; nil for a plain file
}

func openSource(path string) (*source, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := &source{file: file}
	s.opened, err = file.Stat()
	switch {
	case err != nil:
	case s.opened.Size() > maxFileBytes:
		err = errTooLarge
	case !s.opened.Mode().IsRegular():
		s.piped = &spool.Spool{}
		_, err = io.Copy(s.piped, &input.LimitedReader{R: file, Left: maxFileBytes, Err: errTooLarge})
		err = cmp.Or(err, s.piped.Flush())
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *source) close() {
	_ = s.file.Close() // it was only read
	if s.piped != nil {
		s.piped.Close()
	}
}

const (
	gzipMark   = "\x1f\x8b"
	bufferSize = 64 << 10
)

// text begins another reading of the file as UTF-8.
func (s *source) text() (*bufio.Reader, error) {
	var stored io.ReaderAt = s.file
	if s.piped != nil {
		stored = s.piped
	}
	raw := bufio.NewReaderSize(io.NewSectionReader(stored, 0, math.MaxInt64), bufferSize)
	var plain io.Reader = raw
	if mark, _ := raw.Peek(len(gzipMark)); string(mark) == gzipMark { // an error comes again with the next read
		var err error
		plain, err = gzip.NewReader(raw)
		if err != nil {
			return nil, err
		}
	}
	limited := &input.LimitedReader{R: input.Decode(plain, unicode.UTF8), Left: maxFileBytes, Err: errTooLarge}
	return bufio.NewReaderSize(limited, bufferSize), nil
}

// checkUnchanged fails if two readings may have seen different bytes.
func (s *source) checkUnchanged() error {
	if s.piped != nil {
		return nil
	}
	now, err := s.file.Stat()
	if err == nil && (now.Size() != s.opened.Size() || !now.ModTime().Equal(s.opened.ModTime())) {
		return errChanged
	}
	return err
}
