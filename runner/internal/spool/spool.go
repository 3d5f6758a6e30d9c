// Package spool keeps bytes that may be too many for memory.
package spool

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
)

const (
	chunkSize   = 1 << 20
	chunksHeld  = 32
	memoryBytes = chunksHeld * chunkSize
)

// A Spool holds its first 32 MiB in memory, and the rest in a temporary file. That has no name, so
// nothing is left of it however the process ends, and it is closed once the Spool is garbage.
// The zero Spool is empty. After Flush, reads may be concurrent.
type Spool struct {
	chunks [][]byte
	file   *os.File
	writer *bufio.Writer
	size   int64
}

// Size is the bytes written so far.
func (s *Spool) Size() int64 { return s.size }

// Write appends p.
func (s *Spool) Write(p []byte) (n int, err error) {
	for n < len(p) && s.size < memoryBytes {
		used := int(s.size % chunkSize)
		if used == 0 {
			s.chunks = append(s.chunks, nil)
		}
		part := p[n:min(len(p), n+chunkSize-used)]
		last := &s.chunks[len(s.chunks)-1]
		*last = append(*last, part...)
		n += len(part)
		s.size += int64(len(part))
	}
	if n == len(p) {
		return n, nil
	}
	if s.file == nil {
		if err := s.createFile(); err != nil {
			return n, explain(err)
		}
	}
	written, err := s.writer.Write(p[n:])
	s.size += int64(written)
	return n + written, explain(err)
}

func (s *Spool) createFile() error {
	file, err := os.CreateTemp("", "perfdb-spool-")
	if err != nil {
		return err
	}
	if err := os.Remove(file.Name()); err != nil {
		return errors.Join(err, file.Close())
	}
	s.file = file
	s.writer = bufio.NewWriterSize(file, 256<<10)
	return nil
}

// Flush ends the writing.
func (s *Spool) Flush() error {
	if s.writer == nil {
		return nil
	}
	return explain(s.writer.Flush())
}

func explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("past 32 MiB it needs room in the temporary folder, which TMPDIR sets: %w", err)
}

// ReadAt is io.ReaderAt's.
func (s *Spool) ReadAt(p []byte, at int64) (n int, err error) {
	for n < len(p) && at < min(s.size, memoryBytes) {
		copied := copy(p[n:], s.chunks[at/chunkSize][at%chunkSize:])
		n += copied
		at += int64(copied)
	}
	switch {
	case n == len(p):
		return n, nil
	case s.file == nil:
		return n, io.EOF
	}
	read, err := s.file.ReadAt(p[n:], at-memoryBytes)
	return n + read, err
}

// Close gives up the file at once.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted
	}
}
