package tenure

import (
	"context"
	"fmt"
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
	_, err := Connect(t.Context(), Config{Address: sharedServer().address, TLS: &TLSConfig{}})
	if expectError(t, err, ErrUnavailable); !strings.Contains(err.Error(), "this client uses TLS, and it does not") {
		t.Errorf("it gave no advice: %v", err)
	}
	expectError(t, errorOf(Connect(t.Context(), Config{Address: sharedServer().address, TTL: time.Millisecond})), ErrInvalid)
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

func TestACloseFromInsideKeepsTheLockUntilTheBodyEnds(t *testing.T) {
	for name, closeFrom := range map[string]func(context.Context, *Client) error{
		"without": func(_ context.Context, client *Client) error { return client.Close() },
		"with": func(ctx context.Context, client *Client) error {
			done := make(chan error)
			go func() { done <- client.Shutdown(ctx) }()
			return <-done
		},
	} {
		config := Config{Namespace: fmt.Sprint("inside-", lastNamespace.Add(1))}
		client, rival := connect(t, config), connect(t, config)
		plain := must(client.Acquire(t.Context(), "plain"))
		expectError(t, client.Do(t.Context(), "a", func(ctx context.Context, lock *Lock) error {
			expectError(t, closeFrom(ctx, client), nil)
			if lock.Held() || plain.Held() || context.Cause(ctx) != ErrLockLost || lock.Remaining() == 0 || plain.Remaining() != 0 {
				t.Errorf("%s a context: the holders were not told", name)
			}
			must(rival.Acquire(t.Context(), "plain"))
			expectError(t, errorOf(rival.TryAcquire(t.Context(), "a")), ErrBusy)
			return nil
		}), ErrLockLost)
		expectError(t, client.Shutdown(t.Context()), nil)
		must(rival.TryAcquire(t.Context(), "a"))
	}
}

// stubborn starts a body that ignores its context, and returns its lock and the way to end it.
func stubborn(t *testing.T, client *Client) (*Lock, context.CancelFunc) {
	entered := make(chan *Lock)
	running, finish := context.WithCancel(t.Context())
	go client.Do(t.Context(), "a", func(_ context.Context, lock *Lock) error {
		entered <- lock
		<-running.Done()
		return nil
	})
	return <-entered, finish
}

func TestShutdownWithASignalsCancelledContextFreesNothingEarly(t *testing.T) {
	config := Config{Namespace: fmt.Sprint("signalled-", lastNamespace.Add(1))}
	client, rival := connect(t, config), connect(t, config)
	_, finish := stubborn(t, client)
	signalled, cancel := context.WithCancel(t.Context())
	cancel()
	expectError(t, client.Shutdown(signalled), context.Canceled)
	expectError(t, errorOf(rival.Acquire(t.Context(), "a", Wait(100*time.Millisecond))), ErrTimeout)
	finish()
	expectError(t, client.Shutdown(t.Context()), nil)
	must(rival.TryAcquire(t.Context(), "a"))
}

func TestShutdownReportsWorkThatOutlastsItsDeadline(t *testing.T) {
	client := connect(t, Config{})
	lock, _ := stubborn(t, client)
	ended := make(chan error)
	go func() { ended <- client.Shutdown(soon(t, 200*time.Millisecond)) }()
	<-lock.Lost()
	if remaining := lock.Remaining(); remaining > 200*time.Millisecond {
		t.Errorf("%v remain", remaining)
	}
	expectError(t, <-ended, context.DeadlineExceeded)
}
