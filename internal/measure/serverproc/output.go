package serverproc

import (
	"bytes"
	"os"
	"sync"
	"time"
)

// Of a longer output, this much of its beginning and this much of its end are kept.
const keptAtEachEnd = 2 << 20

const gapNotice = "[perfdb left out the middle of this log]\n"

// An output keeps what a command prints as it comes. Cleaning it then would take
// time from the cores that measure, and most launches never need it.
type output struct {
	ended chan struct{}

	mutex      sync.Mutex
	head, tail []byte
	written    int // with what was dropped between them
}

func follow(pipe *os.File) *output {
	o := &output{ended: make(chan struct{})}
	go func() {
		defer close(o.ended)
		defer pipe.Close()
		_, _ = pipe.WriteTo(o) // a broken log is no reason to stop measuring
	}()
	return o
}

func (o *output) Write(data []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.written += len(data)
	room := min(len(data), keptAtEachEnd-len(o.head))
	o.head = append(o.head, data[:room]...)
	o.tail = append(o.tail, data[room:]...)
	if len(o.tail) > 2*keptAtEachEnd {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-keptAtEachEnd:]...)
	}
	return len(data), nil
}

func (o *output) size() int {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.written
}

// lastLines returns the last few lines that are whole. Half a line could hold half a secret.
func (o *output) lastLines() []byte {
	const enough = 8 << 10
	o.mutex.Lock()
	defer o.mutex.Unlock()
	recent := o.tail[max(0, len(o.tail)-enough):]
	earlier := o.head[max(0, len(o.head)-(enough-len(recent))):]
	text := bytes.Join([][]byte{earlier, recent}, nil)
	if len(text) < o.written {
		text = text[bytes.IndexAny(text, "\r\n")+1:]
	}
	return text[:bytes.LastIndexAny(text, "\r\n")+1]
}

// settle gives a command that has ended a moment to be read to its end.
func (o *output) settle() {
	select {
	case <-o.ended:
	case <-time.After(2 * pollInterval): // something still holds the pipe
	}
}

// split returns what is kept of the lines before an offset, and of the rest. No
// line is cut, which could show a secret without the name that marks it.
func (o *output) split(offset int) (before, after []byte) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	head := o.head
	tail := o.tail
	var gap []byte
	if len(head)+len(tail) < o.written {
		head = head[:bytes.LastIndexByte(head, '\n')+1]
		gap = []byte(gapNotice)
		_, tail, _ = bytes.Cut(tail, []byte("\n"))
	}
	text := bytes.Join([][]byte{head, gap, tail}, nil)
	if offset > len(head) {
		offset = max(len(head), len(text)-(o.written-offset))
	}
	offset = bytes.LastIndexByte(text[:offset], '\n') + 1
	return text[:offset], text[offset:]
}
