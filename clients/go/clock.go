package tenure

import (
	"sync"
	"time"
)

type clock interface {
	now() moment
	// afterFunc is [time.AfterFunc]: it goes by the monotonic clock, and never calls f before it has returned.
	afterFunc(after time.Duration, f func()) alarm
}

// alarm is the part of [time.Timer] that a timer needs.
type alarm interface {
	Reset(after time.Duration) bool
	Stop() bool
}

type systemClock struct{}

func (systemClock) now() moment {
	now := time.Now()
	return moment{now, now.Round(0)}
}

func (systemClock) afterFunc(after time.Duration, f func()) alarm { return time.AfterFunc(after, f) }

// moment has both clocks: the monotonic one stops while a machine is suspended, and the wall clock can be set back.
type moment struct{ monotonic, wall time.Time }

func (m moment) isZero() bool { return m.monotonic.IsZero() }

func (m moment) add(d time.Duration) moment { return moment{m.monotonic.Add(d), m.wall.Add(d)} }

// sub goes by the clock on which m is sooner.
func (m moment) sub(other moment) time.Duration {
	return min(m.monotonic.Sub(other.monotonic), m.wall.Sub(other.wall))
}

func later(a, b moment) moment {
	if a.monotonic.After(b.monotonic) {
		return a
	}
	return b
}

// timer runs its function under a mutex. Under the same mutex, stop and set always win against a firing.
type timer struct {
	mu    *sync.Mutex
	clock clock
	run   func()
	due   time.Time
	alarm alarm
}

func (t *timer) set(after time.Duration) {
	t.due = t.clock.now().monotonic.Add(after)
	if t.alarm == nil {
		t.alarm = t.clock.afterFunc(after, t.fire)
	} else {
		t.alarm.Reset(after)
	}
}

func (t *timer) stop() {
	if t.pending() {
		t.due = time.Time{}
		t.alarm.Stop()
	}
}

func (t *timer) pending() bool { return !t.due.IsZero() }

func (t *timer) remaining() time.Duration { return t.due.Sub(t.clock.now().monotonic) }

func (t *timer) fire() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending() && t.remaining() <= 0 {
		t.due = time.Time{}
		t.run()
	}
}
