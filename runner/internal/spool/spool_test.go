package spool

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBytesComeBackAcrossChunksAndFromTheFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	piece := bytes.Repeat([]byte("0123456789abc"), 99_991)
	var s Spool
	defer s.Close()
	for s.Size() < memoryBytes+chunkSize {
		if _, err := s.Write(piece); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Flush(); err != nil {
		t.Fatal(err)
	}
	got := make([]byte, len(piece))
	for at := int64(0); at < s.Size(); at += int64(len(piece)) {
		if _, err := s.ReadAt(got, at); err != nil || !bytes.Equal(got, piece) {
			t.Fatalf("at %d: other bytes, or %v", at, err)
		}
	}
	if n, err := s.ReadAt(got, s.Size()-5); n != 5 || !errors.Is(err, io.EOF) {
		t.Errorf("at the end: %d bytes, %v", n, err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 || len(s.chunks) != chunksHeld {
		t.Errorf("files with a name: %v; chunks in memory: %d", left, len(s.chunks))
	}
}

func TestWithoutATemporaryFolderTheErrorNamesTMPDIR(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	s := Spool{size: memoryBytes}
	if _, err := s.Write([]byte("a")); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v", err)
	}
}
