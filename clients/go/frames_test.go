package tenure

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestABurstOfHugeRequestsCostsNoOtherLock(t *testing.T) {
	for _, resuming := range []bool{false, true} {
		client := connect(t, Config{OnDisconnect: func(err error) {
			if errors.Is(err, ErrLimitExceeded) {
				t.Errorf("a frame ended the stream: %v", err)
			}
		}})
		lock, l := must(client.Acquire(t.Context(), "a")), client.lease
		// As many goroutines would, while the writer is busy or the stream is being replaced.
		l.mu.Lock()
		var burst []*request
		for id := range uint32(frameEntries) {
			r := &request{
				lease: l, id: 100 + id, serial: uint64(100 + id), options: &lockOptions{try: true},
				settled: make(chan struct{}), released: make(chan struct{}),
			}
			for index := range mostNames {
				r.names = append(r.names, fmt.Sprint(index, strings.Repeat("x", 500)))
			}
			l.requests[r.id], burst = r, append(burst, r)
			if !resuming {
				l.sendAcquire(r)
			}
		}
		if resuming {
			l.link.resume()
		}
		l.mu.Unlock()

		for _, r := range burst {
			<-r.settled
		}
		if burst[0].err != nil {
			t.Fatal(burst[0].err)
		}
		expectError(t, burst[1].err, ErrBusy)
		// The burst is more than a lease may have under way. How much of it fits depends on how soon Redis answers.
		for _, r := range burst[2:] {
			if !errors.Is(r.err, ErrBusy) {
				expectError(t, r.err, ErrLimitExceeded)
			}
		}
		must(client.Acquire(t.Context(), "after"))
		if !lock.Held() {
			t.Error(lock.Err())
		}
	}
}
