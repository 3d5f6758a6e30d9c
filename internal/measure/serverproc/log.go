package serverproc

import (
	"os"
	"strings"
	"sync"
	"time"

	"perfdb/internal/text/secret"
)

const (
	tailBytes = 32 << 10
	tailLines = 30
)

// A tail keeps the end of a log.
type tail struct {
	ended chan struct{}
	mutex sync.Mutex
	text  []byte
}

func follow(pipe *os.File) *tail {
	t := &tail{ended: make(chan struct{})}
	go func() {
		defer close(t.ended)
		defer pipe.Close()
		_, _ = pipe.WriteTo(t) // a broken log is no reason to stop measuring
	}()
	return t
}

func (t *tail) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.text = append(t.text, data...)
	if len(t.text) > 2*tailBytes {
		// A line that is cut could show a secret without the name that marks it.
		_, whole, _ := strings.Cut(string(t.text[len(t.text)-tailBytes:]), "\n")
		t.text = []byte(whole)
	}
	return len(data), nil
}

func (t *tail) lastLines() string {
	select {
	case <-t.ended:
	case <-time.After(2 * pollInterval): // something still holds the pipe
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return lastLines(t.text)
}

func lastLines(log []byte) string {
	text := secret.Redact(strings.ToValidUTF8(string(log), "?"))
	lines := strings.FieldsFunc(text, func(char rune) bool { return char == '\n' || char == '\r' })
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
