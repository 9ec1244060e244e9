package tenure

import (
	"sync"
	"time"
)

// wallClockPoll is how soon a suspend is noticed if nobody asks: timers run on the monotonic clock, which misses it.
const wallClockPoll = 250 * time.Millisecond

// deadline is until when Redis surely keeps the lease.
type deadline struct {
	clock    clock
	onPassed func()
	at       moment
	timer    timer
}

func newDeadline(mu *sync.Mutex, clock clock, onPassed func()) *deadline {
	d := &deadline{clock: clock, onPassed: onPassed}
	d.timer = timer{mu: mu, clock: clock, run: func() {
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
	return max(0, d.at.sub(d.clock.now()))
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
	if to.sub(d.clock.now()) < d.remaining() {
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
