package tenure

import (
	"sync"
	"time"
)

// wallClockPoll is how soon a suspend is noticed if nobody asks: timers run on the monotonic clock, which misses it.
const wallClockPoll = 250 * time.Millisecond

// timer runs its function under a mutex. Under the same mutex, stop and set always win against a firing.
type timer struct {
	mu    *sync.Mutex
	run   func()
	due   time.Time
	inner *time.Timer
}

func (t *timer) set(after time.Duration) {
	t.due = time.Now().Add(after)
	if t.inner == nil {
		t.inner = time.AfterFunc(after, t.fire)
	} else {
		t.inner.Reset(after)
	}
}

func (t *timer) stop() {
	if t.pending() {
		t.due = time.Time{}
		t.inner.Stop()
	}
}

func (t *timer) pending() bool { return !t.due.IsZero() }

func (t *timer) fire() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending() && !time.Now().Before(t.due) {
		t.due = time.Time{}
		t.run()
	}
}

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

// deadline is until when Redis surely keeps the lease.
type deadline struct {
	now      func() moment
	onPassed func()
	at       moment
	timer    timer
}

func newDeadline(mu *sync.Mutex, now func() moment, onPassed func()) *deadline {
	d := &deadline{now: now, onPassed: onPassed}
	d.timer = timer{mu: mu, run: func() {
		if d.check() {
			d.set(d.at)
		}
	}}
	return d
}

// remaining reads the clocks, since timers may be late.
func (d *deadline) remaining() time.Duration {
	if d.at.isZero() {
		return 0
	}
	return max(0, d.at.sub(d.now()))
}

// check reports whether time is left. If not, it calls onPassed, unless it has done so before.
func (d *deadline) check() bool {
	if d.remaining() > 0 {
		return true
	}
	if !d.at.isZero() {
		d.clear()
		d.onPassed()
	}
	return false
}

// expiry counts from when a renewal was sent: Redis cannot have started its own count earlier.
func expiry(sentAt moment, ttl time.Duration) moment {
	// The margin covers clocks that run at slightly different rates, and a timer that fires a little late.
	return sentAt.add(ttl - max(100*time.Millisecond, ttl*3/100))
}

func (d *deadline) extend(to moment) {
	d.check()
	d.set(later(d.at, to))
}

func (d *deadline) shorten(to moment) {
	if to.sub(d.now()) < d.remaining() {
		d.set(to)
	}
	d.check()
}

func (d *deadline) clear() {
	d.at = moment{}
	d.timer.stop()
}

func (d *deadline) set(at moment) {
	d.at = at
	d.timer.set(min(d.remaining(), wallClockPoll))
}
