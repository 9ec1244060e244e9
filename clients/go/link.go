package tenure

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"tenure.example/tenure/internal/gen"
)

const (
	minAttempt            = 100 * time.Millisecond
	firstAttempt          = 2 * time.Second
	maxAttempt            = 8 * time.Second
	restatingPerRequest   = 100 * time.Microsecond
	crowdedConnect        = 3 * time.Second
	maxUnansweredAttempts = 4
	firstBackoff          = 20 * time.Millisecond
	maxBackoff            = 2 * time.Second
	maxBackoffWithLease   = 200 * time.Millisecond
	// A coordinator that answers will grant as soon as Redis is back.
	maxBackoffWithoutRedis = 400 * time.Millisecond
)

// link keeps a lease attached to some coordinator. It runs under the lease's mutex.
//
// Only the newest stream carries requests. Older ones that went silent stay open until a newer one is answered: closing
// one could count as a drop, and if it was only slow, its renewals keep the lease alive meanwhile.
type link struct {
	lease     *lease
	endpoints *endpoints
	random    random
	// trouble is why no stream is ready, if one has failed since the last was.
	trouble *Error
	current *stream
	older   []*stream
	// spare is a connection that has just shown that it works, for the next stream.
	spare *endpoint
	// onIdleConnection is the attempt that took the spare with no lease to renew.
	onIdleConnection *stream
	turns            turns
	lastNumber       uint32
	round            round
	// rounds counts those that have failed since a stream was last ready.
	rounds     int
	retryTimer timer
	// lookupTimer is pending while an attempt waits for a lookup.
	lookupTimer timer
	lookups     int
	silentSince time.Time
	// stallTimer reports stallError, once silence has lasted too long for a stall.
	stallTimer timer
	stallError *Error
}

func (k *link) ready() bool { return k.current != nil && k.current.opened }

// roundFailed reports whether every address has been tried in vain since a stream was last ready.
func (k *link) roundFailed() bool { return k.rounds > 0 }

// keepAlive renews the lease out of turn. With no stream ready, the next one's open does.
func (k *link) keepAlive() {
	if k.ready() {
		k.current.keepAlive()
	}
}

func (k *link) wake() {
	if k.current == nil && !k.retryTimer.pending() && !k.lookupTimer.pending() {
		k.attempt()
	}
}

// resume has the coordinator restate the lease, on a new stream.
func (k *link) resume() {
	if k.ready() {
		k.older = append(k.older, k.current)
		k.open()
	}
}

// abandon gives up an idle stream, and keeps its connection for the next.
func (k *link) abandon() {
	if k.current != nil && k.current.idle {
		k.keepSpare(k.current.endpoint)
		k.lapse()
	}
}

func (k *link) lapse() {
	k.current.cancel()
	k.current = nil
	k.lease.lapsed()
}

// rest ends the lease.
func (k *link) rest() {
	k.retryTimer.stop()
	k.lookupTimer.stop()
	k.cancelOlder(func(*stream) bool { return true })
	if k.ready() {
		k.current.close()
	} else if k.current != nil {
		// An attempt has the lease's last word only if it gets through, which is not worth waiting for.
		k.current.cancel()
	}
	k.current = nil
	k.forgetFailures()
}

func (k *link) forgetFailures() {
	k.stallTimer.stop()
	k.trouble, k.round, k.rounds, k.silentSince = nil, round{}, 0, time.Time{}
}

func (k *link) closedCleanly(s *stream) {
	if !k.lease.closed {
		k.keepSpare(s.endpoint)
	}
}

func (k *link) frame(s *stream, frame *gen.LeaseResponse, renewedAt moment) {
	if frame.Opened != nil {
		// Redis now ignores these, so closing them is no drop.
		k.cancelOlder(func(older *stream) bool { return older.number < s.number })
		if s == k.current {
			k.forgetFailures()
			k.keepSpare(nil)
		}
	}
	// If new connections fail while this one works, its coordinator would renew a lease that nobody can use.
	if s != k.current {
		k.keepSpare(s.endpoint)
	}
	k.lease.frame(frame, renewedAt, s == k.current)
}

// silent hears that an answer is overdue. The stream stays open, and may yet answer.
func (k *link) silent(s *stream, err *Error) {
	if s != k.current {
		return
	}
	if s.idle && k.lease.idle() {
		k.lapse()
		return
	}
	if k.silentSince.IsZero() {
		k.silentSince = k.lease.now().monotonic.Add(-s.patience)
	}
	k.older = append(k.older, s)
	if unanswered := k.unanswered(); len(unanswered) > maxUnansweredAttempts {
		k.cancelOlder(func(older *stream) bool { return older == unanswered[0] })
	}
	k.retry(s, err, true)
}

func (k *link) ended(s *stream, err *Error) {
	if s == k.current && s.idle {
		// An expiry comes of a pause of this process, and says nothing against the connection.
		if err.Reason == reasonExpired {
			k.keepSpare(s.endpoint)
		}
		k.lapse()
		return
	}
	s.cancel()
	k.cancelOlder(func(older *stream) bool { return older == s })
	if s.opened && (err.Reason == reasonUnreachable || err.Reason == reasonDropped) {
		k.lease.broke()
	}
	switch {
	case s != k.current:
	case s == k.onIdleConnection && !s.opened && err.Reason == reasonUnreachable:
		// A balancer may have forgotten the connection, so this is no outage and no part of a round.
		k.current = nil
		k.attempt()
	default:
		k.retry(s, err, false)
	}
}

func (k *link) cancelOlder(chosen func(*stream) bool) {
	k.older = slices.DeleteFunc(k.older, func(older *stream) bool {
		if chosen(older) {
			older.cancel()
		}
		return older.cancelled
	})
}

func (k *link) unanswered() []*stream {
	return slices.DeleteFunc(slices.Clone(k.older), func(older *stream) bool { return older.opened })
}

func (k *link) retry(s *stream, err *Error, silent bool) {
	k.current, k.trouble = nil, err
	// The first request on an idle stream counts as an attempt.
	if s.opened && !s.idle {
		k.retryTimer.set(0)
		k.lease.interrupted(err)
		return
	}
	addresses := k.endpoints.addresses
	if k.round.fail(s.endpoint.address, err, silent, addresses.current()) {
		k.rounds++
		k.retryTimer.set(k.backoff(err))
		k.endRound()
		return
	}
	k.retryTimer.set(0)
	// Or each further IP of a name would add to the overrun of a timed wait.
	if silent && k.round.failures >= len(addresses.given) {
		k.lease.unanswered(err)
	}
}

func (k *link) endRound() {
	ended := k.round
	k.trouble, k.round = ended.err, round{}
	k.stallTimer.stop()
	limit := stallLimit(cmp.Or(k.lease.ttl, k.lease.wantedTTL.AsDuration()))
	if left := k.silentSince.Add(limit).Sub(k.lease.now().monotonic); ended.mayBeStall() && left > 0 {
		k.stallError = ended.err
		k.stallTimer.set(left)
		k.lease.unanswered(ended.err)
	} else {
		k.lease.failed(ended.err)
	}
}

// attempt looks the names up once in each round, but a lease cannot wait long for that.
func (k *link) attempt() {
	due := !k.round.lookedUp && (k.spare == nil || k.trouble != nil)
	if !due || len(k.endpoints.addresses.names) == 0 {
		k.open()
		return
	}
	k.round.lookedUp = true
	k.lookupTimer.set(cmp.Or(k.lease.deadline.remaining()/10, maxLookupWait))
	k.lookups++
	number := k.lookups
	go func() {
		k.endpoints.addresses.lookUp(context.Background())
		k.lease.mu.Lock()
		defer k.lease.mu.Unlock()
		if k.lookups == number && k.lookupTimer.pending() {
			k.open()
		}
	}()
}

func (k *link) open() {
	k.lookupTimer.stop()
	k.lastNumber++
	open := k.lease.describe(k.lastNumber)
	// A large lease takes a while to restate, and a second attempt would only queue behind the first.
	restating := time.Duration(len(open.Requests)) * restatingPerRequest
	k.current = openStream(k, k.joinNext(), open, k.patience()+restating)
	if k.onIdleConnection = nil; k.spare != nil && len(k.older) == 0 {
		k.onIdleConnection = k.current
	}
	k.keepSpare(nil)
}

func (k *link) joinNext() *endpoint {
	if k.spare != nil {
		return k.spare.join()
	}
	addresses := k.endpoints.addresses.current()
	address := k.turns.next(addresses)
	// When a coordinator dies, its whole crowd arrives at the next one, and a second connection each would swamp that.
	// A lone address may be a balancer, where a new connection is the only way to another coordinator.
	for _, s := range slices.Backward(k.unanswered()) {
		if len(addresses) > 1 && s.endpoint.address == address && s.endpoint.age() < crowdedConnect {
			return s.endpoint.join()
		}
	}
	return k.endpoints.dial(address)
}

func (k *link) keepSpare(endpoint *endpoint) {
	if endpoint != nil {
		endpoint.join()
	}
	if k.spare != nil {
		k.spare.leave()
	}
	k.spare = endpoint
}

// grown multiplies first by factor for each round that has failed.
func (k *link) grown(first time.Duration, factor float64, most time.Duration) time.Duration {
	return time.Duration(min(float64(first)*math.Pow(factor, float64(k.rounds)), float64(most)))
}

// patience leaves time to try the others while the lease lasts. It grows, or a slow coordinator never gets to answer.
func (k *link) patience() time.Duration {
	if remaining := k.lease.deadline.remaining(); remaining > 0 {
		share := remaining / 3
		if k.triesSurvivor() {
			share *= 2
		}
		return k.grown(max(share, minAttempt), 1.5, maxPatience)
	}
	return k.grown(firstAttempt, 1.5, maxAttempt)
}

// triesSurvivor reports whether the only other address has just failed, so that this one may be busy with its clients.
func (k *link) triesSurvivor() bool {
	return k.trouble != nil && k.rounds == 0 && k.round.failures == 0 && len(k.endpoints.addresses.current()) == 2
}

func (k *link) backoff(err *Error) time.Duration {
	longest := maxBackoff
	if remaining := k.lease.deadline.remaining(); remaining > 0 {
		longest = min(remaining/4+5*time.Millisecond, maxBackoffWithLease)
	} else if err.Reason == reasonNoRedis {
		longest = maxBackoffWithoutRedis
	}
	pause := k.random.jitter(k.grown(firstBackoff, 2, longest))
	// A recovery says when to ask again, which can be long before it must end.
	if err.Reason == reasonRecovering {
		return err.RetryAfter + pause/4
	}
	return pause
}
