package tenure

import (
	"context"
	"testing"
	"time"
)

func TestDoneReadsTheClock(t *testing.T) {
	var clock steppedClock
	lock := must(connect(t, Config{wallClock: clock.now}).Acquire(t.Context(), "a"))
	ctx, cancel := lock.Context(t.Context())
	defer cancel()
	clock.step(time.Hour)
	select {
	case <-ctx.Done():
	default:
		t.Error("the context outlived the lock")
	}
}

func TestASuspendEndsAContextThatNobodyAsks(t *testing.T) {
	var clock steppedClock
	client := connect(t, Config{TTL: 30 * time.Second, wallClock: clock.now})
	lock := must(client.Acquire(t.Context(), "a"))
	ctx, cancel := lock.Context(t.Context())
	defer cancel()
	done := ctx.Done()
	// After this round trip, nothing more is heard until the next keepalive.
	must(client.Acquire(t.Context(), "b"))
	clock.step(time.Hour)
	select {
	case <-done:
	case <-time.After(5 * time.Second):
		t.Error("the context outlived the lock")
	}
}

func TestAGrantLeftOutOfAResumeStaysLost(t *testing.T) {
	var clock steppedClock
	client := connect(t, Config{wallClock: clock.now})
	lock := must(client.Acquire(t.Context(), "a"))
	client.lease.mu.Lock()
	clock.step(time.Hour)
	client.lease.link.resume()
	clock.step(-time.Hour)
	client.lease.mu.Unlock()
	if lock.Held() {
		t.Error("the resume frees a lock that is still held")
	}
}

// untilLost is a user's own context, which calls back into the client.
type untilLost struct {
	context.Context
	lock *Lock
}

func (c untilLost) Done() <-chan struct{} { return c.lock.Lost() }
func (c untilLost) Err() error            { return c.lock.Err() }

func TestAParentContextMayCallTheClient(t *testing.T) {
	client := must(Connect(t.Context(), Config{Address: sharedServer.address, Namespace: "parent"}))
	parent := untilLost{context.Background(), must(client.Acquire(t.Context(), "outer"))}
	ended := make(chan error)
	go func() {
		ended <- client.Do(parent, "inner", func(context.Context, *Lock) error { return client.Close() })
	}()
	select {
	case err := <-ended:
		expectError(t, err, ErrLockLost)
	case <-time.After(10 * time.Second):
		t.Error("the client is deadlocked")
	}
}
