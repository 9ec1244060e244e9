package tenure

import (
	"context"
	"sync"
)

// pool has the connection that calls and watches share.
type pool struct {
	endpoints  *endpoints
	closed     context.Context
	markClosed context.CancelFunc

	mu     sync.Mutex
	turn   int
	shared *endpoint
}

func newPool(endpoints *endpoints) *pool {
	p := &pool{endpoints: endpoints}
	p.closed, p.markClosed = context.WithCancel(context.Background())
	return p
}

// join returns the connection, which the caller must leave.
func (p *pool) join() (*endpoint, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed.Err() != nil {
		return nil, closedError()
	}
	if p.shared == nil {
		p.shared = p.endpoints.dial(p.endpoints.addresses[p.turn%len(p.endpoints.addresses)])
		p.turn++
	}
	return p.shared.join(), nil
}

// discard sends later calls to the next address.
func (p *pool) discard(failed *endpoint) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shared == failed {
		p.shared = nil
		failed.leave()
	}
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.markClosed()
	if p.shared != nil {
		p.shared.leave()
		p.shared = nil
	}
}
