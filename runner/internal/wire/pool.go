package wire

import (
	"sync"
	"sync/atomic"
	"time"
)

// A request sent just as the server closes an idle connection fails through no
// fault of the server. Servers wait 2 s or more (vLLM 5 s), so this keeps clear.
const maxIdle = time.Second

// A pool keeps connections between requests.
type pool struct {
	mu         sync.Mutex
	idle       []*conn // oldest first
	distrusted atomic.Bool
}

// distrust ends all reuse, for a server that drops connections unannounced.
func (p *pool) distrust() {
	p.distrusted.Store(true)
}

func (p *pool) put(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.pooled = true
	p.idle = append(p.idle, c)
	for len(p.idle) > 0 && time.Since(p.idle[0].readAt) > maxIdle {
		p.idle[0].close()
		p.idle[0], p.idle = nil, p.idle[1:]
	}
}

// lacks returns how many connections would bring the pool up to count.
func (p *pool) lacks(count int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.distrusted.Load() {
		return 0
	}
	for _, c := range p.idle {
		if time.Since(c.readAt) < maxIdle/2 {
			count--
		}
	}
	return count
}

// take returns a connection that is safe to send on, or nil.
func (p *pool) take() *conn {
	c := p.newest()
	switch {
	case c == nil:
		return nil
	case p.distrusted.Load() || time.Since(c.readAt) > maxIdle:
	case c.hungUp():
		p.distrust()
	default:
		return c
	}
	c.close()
	return nil
}

func (p *pool) newest() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	c := p.idle[last]
	p.idle[last], p.idle = nil, p.idle[:last]
	return c
}

// closeAll looks at each connection first, so that a probe's can show a server
// that hangs up unannounced before a measured request does.
func (p *pool) closeAll() {
	for c := p.newest(); c != nil; c = p.newest() {
		if time.Since(c.readAt) <= maxIdle && c.hungUp() {
			p.distrust()
		}
		c.close()
	}
}
