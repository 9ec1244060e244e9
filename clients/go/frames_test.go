package tenure

import (
	"fmt"
	"strings"
	"testing"
)

func TestABurstOfHugeRequestsCostsNoOtherLock(t *testing.T) {
	for _, resuming := range []bool{false, true} {
		client := connect(t, Config{})
		lock, l := must(client.Acquire(t.Context(), "a")), client.lease
		// As many goroutines would, while the writer is busy or the stream is being replaced.
		l.mu.Lock()
		var last *request
		for id := range uint32(frameEntries) {
			last = &request{
				lease: l, id: 100 + id, serial: uint64(100 + id), options: &lockOptions{try: true},
				settled: make(chan struct{}), released: make(chan struct{}),
			}
			for index := range mostNames {
				last.names = append(last.names, fmt.Sprint(index, strings.Repeat("x", 500)))
			}
			l.requests[last.id] = last
			if !resuming {
				l.sendAcquire(last)
			}
		}
		if resuming {
			l.link.resume()
		}
		l.mu.Unlock()
		<-last.settled
		expectError(t, last.err, ErrBusy)
		if !lock.Held() {
			t.Error(lock.Err())
		}
	}
}
