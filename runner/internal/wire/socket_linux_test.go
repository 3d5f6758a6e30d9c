package wire

import (
	"errors"
	"io"
	"net"
	"slices"
	"syscall"
	"testing"
	"time"
)

func TestALateReadKeepsTheTimeOfArrival(t *testing.T) {
	near, far := socketPair(t)
	c := newConn(near)
	defer c.close()
	for range 20 { // the kernel takes a moment to begin stamping
		before := time.Now()
		if _, err := far.Write([]byte("x")); err != nil {
			t.Fatal(err)
		}
		time.Sleep(50 * time.Millisecond)
		readFrom := time.Now()
		if n, err := c.Read(make([]byte, 8)); n != 1 || err != nil {
			t.Fatal(n, err)
		}
		if c.readAt.Before(before) {
			t.Fatalf("it arrived %s before it was sent", before.Sub(c.readAt))
		}
		if c.stamped && readFrom.Sub(c.readAt) > 40*time.Millisecond {
			return
		}
	}
	t.Error("every read took the time of reading")
}

func TestOnlyTheFirstUnaskedBytesAreNoHangUp(t *testing.T) {
	near, far := socketPair(t)
	if _, err := far.Write([]byte("a session ticket")); err != nil {
		t.Fatal(err)
	}
	time.Sleep(20 * time.Millisecond)
	c := newConn(near)
	defer c.close()
	if c.hungUp() {
		t.Error("a new connection is taken for closed")
	}
	if c.asked = true; !c.hungUp() {
		t.Error("a used connection with a farewell is taken for open")
	}
}

func socketPair(t *testing.T) (near, far net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if near, err = net.Dial("tcp", listener.Addr().String()); err != nil {
		t.Fatal(err)
	}
	if far, err = listener.Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	return near, far
}

// A hookSink calls a function with each piece.
type hookSink func(data []byte) (more bool)

func (s hookSink) take(data []byte) bool { return s(data) }

// pourWithin fails the test where pour hangs.
func pourWithin(t *testing.T, c *conn, to sink) error {
	t.Helper()
	defer c.close()
	defer time.AfterFunc(10*time.Second, c.close).Stop()
	err := c.pour(to)
	if errors.Is(err, net.ErrClosed) {
		t.Fatal("the reader was never woken")
	}
	return err
}

func TestAHangUpBehindTheLastBytesIsSeen(t *testing.T) {
	for linger, want := range map[int]error{-1: io.EOF, 0: syscall.ECONNRESET} {
		for round := range 20 {
			near, far := socketPair(t)
			c := newConn(near)
			if round%4 == 0 {
				c.source.(*kernelReader).watched = false
			}
			_ = far.(*net.TCPConn).SetLinger(linger)
			end := func() { _, _ = io.WriteString(far, "last"); _ = far.Close() }
			_, _ = io.WriteString(far, "first ")
			got := ""
			err := pourWithin(t, c, hookSink(func(data []byte) bool {
				if got == "" && round%2 == 0 {
					end() // while the reader is busy
				} else if got == "" {
					go end() // as it waits
				}
				got += string(data)
				return true
			}))
			if got != "first last" || !errors.Is(err, want) {
				t.Fatalf("read %q and then %v, want %v", got, err, want)
			}
		}
	}
}

func TestNoWakeUpIsLost(t *testing.T) {
	near, far := socketPair(t)
	// Each piece is sent only when the one before has been read, so no later one can cover for it.
	sizes := slices.Repeat([]int{1, 300, 1, 1, 1, 1, len(inbox{}.data), len(inbox{}.data) + 1}, 200)
	wanted := make(chan int, 1)
	defer close(wanted)
	go func() {
		for size := range wanted {
			_, _ = far.Write(make([]byte, size))
		}
	}()
	unread := sizes[0]
	wanted <- unread
	err := pourWithin(t, newConn(near), hookSink(func(data []byte) bool {
		if unread -= len(data); unread > 0 {
			return true
		}
		if sizes = sizes[1:]; len(sizes) > 0 {
			unread = sizes[0]
			wanted <- unread
		}
		return len(sizes) > 0
	}))
	if err != nil || len(sizes) > 0 {
		t.Errorf("%d pieces were left: %v", len(sizes), err)
	}
}

func TestAFollowedStreamKeepsTheTimeOfArrival(t *testing.T) {
	near, far := socketPair(t)
	c := newConn(near)
	var sent, late time.Time
	reads := 0
	_, _ = io.WriteString(far, "x")
	err := pourWithin(t, c, hookSink(func([]byte) bool {
		if c.stamped && c.readAt.After(sent) && c.readAt.Before(late) {
			return false
		}
		reads++ // the kernel takes a moment to begin stamping
		sent = time.Now()
		_, _ = io.WriteString(far, "x")
		time.Sleep(time.Millisecond)
		late = time.Now()
		return reads < 1000
	}))
	if err != nil || reads == 1000 {
		t.Errorf("every read took the time of reading: %v", err)
	}
}
