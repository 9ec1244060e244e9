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
	now := d.now()
	return max(0, min(d.at.monotonic.Sub(now.monotonic), d.at.wall.Sub(now.wall)))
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

// renew counts from when the renewal was sent: Redis cannot have started its own count earlier.
func (d *deadline) renew(sentAt moment, ttl time.Duration) {
	d.check()
	// The margin covers clocks that run at slightly different rates, and a timer that fires a little late.
	at := sentAt.add(ttl - max(100*time.Millisecond, ttl*3/100))
	if !d.at.monotonic.After(at.monotonic) {
		d.set(at)
	}
}

func (d *deadline) shorten(to time.Duration) {
	if to < d.remaining() {
		d.set(d.now().add(to))
	}
	d.check()
}

// freeze makes a copy that later renewals do not move.
func (d *deadline) freeze(onPassed func()) *deadline {
	frozen := newDeadline(d.timer.mu, d.now, onPassed)
	frozen.set(d.at)
	return frozen
}

func (d *deadline) clear() {
	d.at = moment{}
	d.timer.stop()
}

func (d *deadline) set(at moment) {
	d.at = at
	d.timer.set(min(d.remaining(), wallClockPoll))
}
