package tenure

import (
	"context"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestCloseEndsEverythingAndLeavesNoGoroutine(t *testing.T) {
	for _, frozen := range []bool{false, true} {
		own := startServer()
		defer own.stop()
		before, ctx := goleak.IgnoreCurrent(), t.Context()
		client := connect(t, Config{Address: own.address, TTL: 3 * time.Second, OnDisconnect: func(error) {}})
		lock := must(client.Acquire(ctx, "a"))
		must(OpenJob(ctx, client, "j", JobOptions[int]{Concurrency: 3, Consume: func(context.Context, int, Claim) error { return nil }}))

		var started, ended sync.WaitGroup
		started.Add(3)
		ended.Go(func() {
			queued := sync.OnceFunc(started.Done)
			expectError(t, errorOf(client.Acquire(ctx, "a", OnQueued(func(QueueStatus) { queued() }))), ErrClosed)
		})
		ended.Go(func() {
			var last error
			watching := sync.OnceFunc(started.Done)
			for _, last = range client.Watch(ctx, "a") {
				watching()
			}
			expectError(t, last, ErrClosed)
		})
		ended.Go(func() {
			expectError(t, errorOf(client.Sequence("s", SequenceOptions{Seed: func(ctx context.Context) (int64, error) {
				started.Done()
				<-ctx.Done()
				return 0, ctx.Err()
			}}).Next(ctx)), ErrClosed)
		})
		started.Wait()
		if frozen {
			own.process.Signal(syscall.SIGSTOP)
			<-lock.Lost()
		}
		client.Close()
		ended.Wait()
		expectError(t, lock.Err(), ErrLockLost)
		goleak.VerifyNone(t, before)
	}
}

func TestAFailedConnectLeavesNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	_, err := Connect(t.Context(), Config{Address: sharedServer.address, TLS: &TLSConfig{}})
	if expectError(t, err, ErrUnavailable); !strings.Contains(err.Error(), "this client uses TLS, and it does not") {
		t.Errorf("it gave no advice: %v", err)
	}
	expectError(t, errorOf(Connect(t.Context(), Config{Address: sharedServer.address, TTL: time.Millisecond})), ErrInvalid)
}

func TestCloseCanBeCalledFromAWatchAndFromABody(t *testing.T) {
	client := connect(t, Config{})
	err := client.Do(t.Context(), "a", func(ctx context.Context, _ *Lock) error {
		for range client.Watch(ctx, "a") {
			return client.Close()
		}
		return nil
	})
	expectError(t, err, ErrLockLost)
}
