package tenure

import (
	"cmp"
	"crypto/rand"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"tenure.example/tenure/internal/gen"
)

const notRenewed = "its lease could not be renewed in time"

// lease is all that one client holds and awaits. It is the truth that each new stream restates to the coordinator.
//
// Its mutex also guards its link, streams, requests and locks. Neither I/O nor users' code runs under it.
type lease struct {
	mu     sync.Mutex
	clock  clock
	events *events
	secret []byte
	owner  *gen.Owner
	// What the client asks for, and then what is in force.
	wantedTTL, wantedGrace *durationpb.Duration
	ttl, grace             time.Duration

	requests map[uint32]*request
	// heldNames counts the grants of each name, so that a crowd of waits can time out without a search each.
	heldNames   map[string]int
	lastSerial  uint64
	deadline    *deadline
	link        link
	lingerTimer timer
	pulse       pulse
	pulseTimer  timer
	// changed wakes the callers that wait for a renewal, a loss, a pulse or a failed round of attempts.
	changed sync.Cond
	closed  bool
}

func newLease(env environment, endpoints *endpoints, config Config, events *events) *lease {
	host, _ := os.Hostname()
	l := &lease{
		clock:     env.clock,
		events:    events,
		secret:    []byte(rand.Text()),
		owner:     &gen.Owner{Host: strings.ToValidUTF8(host, "?"), Pid: uint32(os.Getpid()), Label: config.Label},
		wantedTTL: unlessZero(config.TTL),
		requests:  map[uint32]*request{},
		heldNames: map[string]int{},
	}
	if config.DropGrace != nil {
		l.wantedGrace = durationpb.New(*config.DropGrace)
	}
	l.deadline = newDeadline(&l.mu, l.clock, l.expire)
	l.link = link{lease: l, endpoints: endpoints, random: env.random, retryTimer: l.newTimer(l.link.attempt)}
	l.link.lookupTimer = l.newTimer(l.link.open)
	l.link.stallTimer = l.newTimer(func() { l.failed(l.link.stallError) })
	l.lingerTimer = l.newTimer(l.endLinger)
	l.pulseTimer = l.newTimer(l.beat)
	l.changed.L = &l.mu
	return l
}

func (l *lease) now() moment { return l.clock.now() }

func (l *lease) newTimer(run func()) timer { return timer{mu: &l.mu, clock: l.clock, run: run} }

// probe opens a stream with no requests, to learn whether anyone answers.
func (l *lease) probe() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.link.wake()
}

func (l *lease) submit(r *request) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return closedError()
	}
	l.abandonIfStale()
	for r.id == 0 || l.requests[r.id] != nil {
		l.lastSerial++
		r.serial, r.id = l.lastSerial, uint32(l.lastSerial)
	}
	l.requests[r.id] = r
	if r.options.wait > 0 {
		r.waitTimer = l.newTimer(r.endWait)
		r.waitTimer.set(r.options.wait)
	}
	l.sendAcquire(r)
	l.link.wake()
	return nil
}

// With no stream ready, the next one's open, and what follows its answer, make up for what these two do not send.
func (l *lease) sendAcquire(r *request) {
	if l.link.ready() {
		r.state = sent
		l.link.current.acquire(r)
	}
}

func (l *lease) sendRelease(id uint32) {
	if l.link.ready() {
		l.link.current.release(id)
	}
}

func (l *lease) withdraw(r *request) {
	// With no lease left, and no stream that could renew it, there is nothing to tell anyone.
	if r.state == unsent || (l.link.trouble != nil && l.deadline.remaining() == 0) {
		l.forget(r)
		return
	}
	r.letGo()
	l.sendRelease(r.id)
}

func (l *lease) inOrder() []*request {
	return slices.SortedFunc(maps.Values(l.requests), func(a, b *request) int { return cmp.Compare(a.serial, b.serial) })
}

func (l *lease) describe(stream uint32) *gen.LeaseRequest_Open {
	open := &gen.LeaseRequest_Open{
		Secret: l.secret, Stream: stream, Ttl: l.wantedTTL, DropGrace: l.wantedGrace, Owner: l.owner,
	}
	unanswered := 0
	for _, r := range l.inOrder() {
		// A grant whose time is up may have passed on, and reclaiming it in a recovery could oust its successor.
		// Leaving it out frees it, so the loss must stand even if the wall clock is set back.
		if r.state == held && r.lock.sure() == 0 {
			l.deadline.check()
			l.lose(r, notRenewed)
		}
		if r.state == releasing {
			continue
		}
		// What the coordinator has accepted is sure to fit in one frame. The rest can follow.
		if r.state == unsent || r.state == sent {
			if unanswered += r.entries(); unanswered > frameEntries {
				r.state = unsent
				continue
			}
			r.state = sent
		}
		open.Requests = append(open.Requests, r.toWire())
	}
	return open
}

// broke hears that a stream ended in a way that the coordinator may take for a drop.
func (l *lease) broke() {
	l.deadline.shorten(l.now().add(l.grace * 2 / 3))
	// After a stall, the break may be much older than the news of it.
	if l.pulse.grace > 0 {
		l.deadline.shorten(l.pulse.vouchedUntil())
	}
}

func (l *lease) interrupted(err *Error) {
	for _, r := range l.requests {
		if r.waiting() && r.overdue {
			r.giveUp(err)
		}
	}
	l.restIfIdle()
	l.events.disconnected(err)
}

// unanswered hears that nobody has answered for a round, when it may be too soon to say that nobody will.
func (l *lease) unanswered(err *Error) {
	for _, r := range l.requests {
		if r.state == releasing {
			r.endRelease()
		} else if r.waiting() && r.overdue {
			r.giveUp(err)
		}
	}
	if l.deadline.remaining() == 0 {
		l.forgetReleases()
	}
	l.changed.Broadcast()
}

// failed hears that every address has been tried in vain. The link goes on trying until it is told to rest.
func (l *lease) failed(err *Error) {
	for _, r := range l.requests {
		if r.waiting() && (r.options.try || !err.Is(ErrUnavailable)) {
			r.giveUp(err)
		}
	}
	l.unanswered(err)
	l.restIfIdle()
	l.events.disconnected(err)
	l.events.answered(err)
}

func (l *lease) expire() {
	cause := notRenewed
	if l.link.trouble != nil {
		cause += " (" + l.link.trouble.Message + ")"
	}
	if !l.link.ready() {
		l.forgetReleases()
	}
	for _, r := range l.requests {
		l.lose(r, cause)
	}
}

func (l *lease) lose(r *request, cause string) {
	if r.state == held {
		r.lock.markLost(r.loss(cause))
		r.lock.endCutoff()
		// Redis may still have the grant, and would keep it for as long as the lease is renewed.
		l.withdraw(r)
		// A close waits for this, so that the span can still be exported.
		if end := r.lock.endSpan; end != nil {
			l.link.endpoints.open.Go(end)
		}
	}
}

// evict tells a holder of its loss, but keeps the grant in Redis until it is released, or at most until the cutoff.
func (l *lease) evict(r *request, cause string, cutoff moment) {
	if r.state != held || !r.lock.live() {
		return
	}
	r.lock.markLost(r.loss(cause))
	if r.lock.cutoff == nil {
		r.lock.cutoff = newDeadline(&l.mu, l.clock, func() { l.lose(r, cause) })
		r.lock.kept = make(chan struct{})
		r.lock.cutoff.set(cutoff)
	} else {
		r.lock.cutoff.shorten(cutoff)
	}
}

func (l *lease) forgetReleases() {
	for _, r := range l.requests {
		if r.state == releasing {
			l.forget(r)
		}
	}
}

func (l *lease) forget(r *request) {
	r.letGo()
	delete(l.requests, r.id)
	r.endRelease()
	l.lingerIfIdle()
}
