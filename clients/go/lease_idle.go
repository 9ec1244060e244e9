package tenure

import "time"

const (
	// linger is how long an idle lease is kept for the next acquire. At the default TTL, the keepalives of this long
	// cost about as much as closing the lease and opening it again.
	linger = 10 * time.Second
	// unattachedLinger lets a resume that is under way get through, since a recovery waits to hear of it.
	unattachedLinger = 250 * time.Millisecond
)

func (l *lease) idle() bool { return len(l.requests) == 0 }

func (l *lease) lingerIfIdle() {
	switch {
	case !l.idle():
	case l.link.ready():
		l.link.current.idle = true
		l.lingerTimer.set(linger)
	default:
		l.lingerTimer.set(unattachedLinger)
	}
}

func (l *lease) endLinger() {
	l.abandonIfStale()
	l.restIfIdle()
}

// abandonIfStale gives up an idle lease that a pause of this process may have ended. An open is then the quickest way
// to a grant that counts.
func (l *lease) abandonIfStale() {
	if l.idle() && (l.deadline.remaining() == 0 || l.pulse.inDoubt(l.now())) {
		l.link.abandon()
	}
}

// lapsed hears that an idle stream is gone, which is no outage.
func (l *lease) lapsed() {
	l.rest()
	if !l.idle() {
		l.link.wake()
	}
}

func (l *lease) restIfIdle() {
	if l.idle() {
		l.rest()
	}
}

func (l *lease) rest() {
	l.deadline.clear()
	l.pulse = pulse{}
	l.pulseTimer.stop()
	l.link.rest()
}
