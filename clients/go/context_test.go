package tenure

import (
	"context"
	"testing"
	"time"
)

func TestAContextReadsTheClockWhenItIsAsked(t *testing.T) {
	for name, ended := range map[string]func(context.Context) bool{
		"Done": func(ctx context.Context) bool { return done(ctx.Done()) },
		"Err":  func(ctx context.Context) bool { return ctx.Err() != nil },
	} {
		holding(t, 2400, func(r *replay, lock *Lock) {
			ctx, cancel := lock.Context(r.t.Context())
			defer cancel()
			r.play("suspend 3600000")
			r.require(ended(ctx) && context.Cause(ctx) == ErrLockLost, "%s missed the loss", name)
			r.play("suspend -3600000", "expect A not held", "expect A remaining 0")
		})
	}
}

func TestASuspendEndsAContextThatNobodyAsks(t *testing.T) {
	holding(t, 30000, func(r *replay, lock *Lock) {
		ctx, cancel := lock.Context(r.t.Context())
		defer cancel()
		ended := ctx.Done()
		r.play("suspend 3600000", "advance 250")
		r.require(done(ended), "the context outlived the lock")
	})
}

func TestDoReportsALossBesideTheErrorOfItsBody(t *testing.T) {
	onReplay(t, func(r *replay) {
		result := ask(func() error {
			return r.client.Do(r.t.Context(), "x", func(ctx context.Context, _ *Lock) error {
				<-ctx.Done()
				return ctx.Err()
			})
		})
		r.callers["A"] = &caller{id: 1}
		r.play("s1 says opened ttl=9000 grace=3000 granted=A:7", "s1 says refused=A:LOCK_LOST")
		r.require(len(result) > 0, "Do did not return")
		expectError(r.t, <-result, ErrLockLost, context.Canceled)
	})
}

func TestAGrantLeftOutOfAResumeStaysLost(t *testing.T) {
	holding(t, 2400, func(r *replay, _ *Lock) {
		r.play("suspend 3600000", "s1 ends SHUTTING_DOWN", "expect s2 opens", "suspend -3600000", "expect A not held")
	})
}

// untilLost is a user's own context, which calls back into the client.
type untilLost struct {
	context.Context
	lock *Lock
}

func (c untilLost) Done() <-chan struct{} { return c.lock.Lost() }
func (c untilLost) Err() error            { return c.lock.Err() }

func TestAParentContextMayCallTheClient(t *testing.T) {
	client := must(Connect(t.Context(), Config{Address: sharedServer().address, Namespace: "parent"}))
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
