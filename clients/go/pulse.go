package tenure

import "time"

const (
	// Below leastGrace, the scheduler's ordinary delays would count as stalls.
	leastGrace     = 500 * time.Millisecond
	pulsesPerGrace = 24
	// pulseLag is how many whole intervals the I/O gets to deliver a break, before the time up to it counts as seen.
	pulseLag = 3
)

// pulse knows when this process last saw its connection. A break frees the locks after the grace, long before the
// deadline, so a process that has been stalled is in doubt until it has looked again.
type pulse struct {
	// grace is zero while there is no lease, or if a break frees nothing early.
	grace time.Duration
	// beats has the latest last.
	beats [pulseLag + 1]moment
	// renewedAt is when the last answered renewal was sent.
	renewedAt moment
}

func (p *pulse) setTerms(ttl, grace time.Duration) {
	if p.grace = max(grace, leastGrace); grace >= ttl {
		p.grace = 0
	}
}

func (p *pulse) beat(now moment) {
	copy(p.beats[:], p.beats[1:])
	p.beats[pulseLag] = now
}

func (p *pulse) renewed(sentAt moment) { p.renewedAt = later(p.renewedAt, sentAt) }

// vouchedUntil is how long the locks outlast a break that has not been seen yet.
func (p *pulse) vouchedUntil() moment { return later(p.beats[0], p.renewedAt).add(p.grace * 5 / 6) }

func (p *pulse) inDoubt(now moment) bool { return p.grace > 0 && p.vouchedUntil().sub(now) <= 0 }

// proves reports whether a renewal shows that the locks lasted until then, even if a break never comes to light.
func (p *pulse) proves(then moment) bool {
	return p.grace == 0 || p.renewedAt.add(p.grace*5/6).sub(then) > 0
}

// beat counts each interval from now, so that pulses do not catch up in a burst after a stall.
func (l *lease) beat() {
	if l.pulse.grace == 0 {
		return
	}
	now := l.now()
	l.pulse.beat(now)
	l.pulseTimer.set(l.pulse.grace / pulsesPerGrace)
	if l.pulse.inDoubt(now) {
		l.link.keepAlive()
	}
	l.changed.Broadcast()
}

// resolveDoubt waits until the state of the lock can be trusted, and reports whether it can. If not, the holder is told
// to stop, as by a revocation. It lets go of the mutex while it waits, so only a user's goroutine may call it.
func (l *lease) resolveDoubt(lock *Lock) bool {
	doubtful := func() bool { return lock.live() && l.pulse.inDoubt(l.now()) }
	if !doubtful() {
		return true
	}
	// The pulses end a doubt in a sixth of this, unless the process keeps stalling.
	bound := l.newTimer(l.changed.Broadcast)
	bound.set(l.pulse.grace)
	defer bound.stop()
	for doubtful() {
		if !bound.pending() {
			l.evict(lock.request, "this process stalled, and could not tell whether its connection had broken", l.deadline.at)
			return false
		}
		l.changed.Wait()
	}
	return true
}

// confirm returns the loss of a lock whose work has just ended. If the last renewal is too old to rule one out, it asks
// a coordinator first, unless none can be reached.
func (l *lease) confirm(lock *Lock) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	endedAt := l.now()
	unproven := func() bool { return lock.held() && !l.pulse.proves(endedAt) && !l.link.roundFailed() }
	if unproven() {
		l.link.keepAlive()
	}
	for unproven() {
		l.changed.Wait()
	}
	l.resolveDoubt(lock)
	return lock.loss
}
