package wire

import (
	"net"
	"testing"
	"time"
)

func TestALateReadKeepsTheTimeOfArrival(t *testing.T) {
	near, far := socketPair(t)
	c := newConn(near)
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
