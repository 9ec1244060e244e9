package tenure

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"tenure.example/tenure/internal/gen"
)

// These are Go's own cases, where SDKs differ or a trace cannot look. The shared ones are in test/traces.

// holding starts a test with the lock A, taken as Do takes it, on a lease of 30 s that has just been renewed.
func holding(t *testing.T, graceMs int, test func(*replay, *Lock)) {
	onReplay(t, func(r *replay) {
		r.acquire("A", "x", scoped)
		r.play(fmt.Sprintf("s1 says opened ttl=30000 grace=%d granted=A:7", graceMs), "s1 says renewed")
		test(r, r.lock("A"))
	})
}

func TestACheckInDoubtWaitsForWhatEndsIt(t *testing.T) {
	for name, each := range map[string]struct {
		before, last string
		held         bool
	}{
		"a renewal":  {"advance 0", "s1 says renewed", true},
		"a break":    {"stall 0", "s1 ends", false},
		"the pulses": {"advance 299", "advance 1", true},
		"the bound":  {"stall 2400", "advance 0", false},
	} {
		t.Run(name, func(t *testing.T) {
			holding(t, 2400, func(r *replay, lock *Lock) {
				ctx, cancel := lock.Context(context.Background())
				defer cancel()
				r.play("stall 2000")
				checks := []chan bool{
					ask(lock.Held), ask(func() bool { return lock.Err() == nil }),
					ask(func() bool { return lock.Remaining() > 0 }), ask(func() bool { return ctx.Err() == nil }),
				}
				r.play(each.before)
				for index, check := range checks {
					r.require(len(check) == 0, "check %d answered in doubt", index)
				}
				r.play(each.last)
				for index, check := range checks {
					r.require(len(check) > 0 && <-check == each.held, "check %d did not give %v", index, each.held)
				}
				r.play("s1 renews on", "advance 500")
				r.require(answerOf(r, lock.Held) == each.held, "the answer did not last")
			})
		})
	}
}

func TestThereIsNoDoubtWithinTheGraceOrWhenItIsTheTTL(t *testing.T) {
	for grace, stall := range map[int]string{2400: "stall 1999", 0: "stall 416", 30000: "stall 27000"} {
		holding(t, grace, func(r *replay, _ *Lock) { r.play(stall, "expect A held") })
	}
}

func TestABreakAfterAStallCountsFromTheLastPulseThatWasSeen(t *testing.T) {
	holding(t, 2400, func(r *replay, _ *Lock) { r.play("advance 5000", "stall 1000", "s1 ends", "expect A remaining 700") })
}

func TestAReleaseInDoubtLosesNothing(t *testing.T) {
	onReplay(t, func(r *replay) {
		r.play("acquire A x", "s1 says opened ttl=30000 grace=2400 granted=A:7", "stall 2400", "release A", "expect s1 sent release A")
		expectError(r.t, answerOf(r, r.lock("A").Err), nil)
	})
}

func TestAScopeWaitsForProofThatItsLockLasted(t *testing.T) {
	for name, each := range map[string]struct {
		next []string
		want error
	}{
		"a renewal":      {[]string{"s1 says renewed"}, nil},
		"a revocation":   {[]string{"s1 says revoked=A"}, ErrLockLost},
		"a failed round": {[]string{"s1 ends", "s2 ends", "s3 ends"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			holding(t, 2400, func(r *replay, lock *Lock) {
				confirm := func() error { return r.client.lease.confirm(lock) }
				expectError(r.t, answerOf(r, confirm), nil)
				r.play("advance 2400")
				verdict := ask(confirm)
				r.stream("s1").say(&gen.LeaseResponse{Renewed: 1})
				r.play("advance 0")
				r.require(len(verdict) == 0, "it took an old renewal for proof")
				r.play(each.next...)
				r.require(len(verdict) > 0 && errors.Is(<-verdict, each.want), "it did not give %v", each.want)
			})
		})
	}
}

func TestAShorterTTLCutsACutoff(t *testing.T) {
	holding(t, 2400, func(r *replay, _ *Lock) {
		r.play("s1 says revoked=A", "s1 ends SHUTTING_DOWN", "s2 says opened ttl=3000 grace=1000 granted=A:7")
		r.play("expect A remaining 2900", "s2 renews on", "advance 1000", "expect A remaining 1900")
	})
}

func TestARevocationCutsTheTimeThatACloseGave(t *testing.T) {
	holding(t, 2400, func(r *replay, _ *Lock) {
		r.client.lease.drain(time.Hour)
		r.play("s1 says revoked=A", "expect A remaining 29100", "s1 renews on", "advance 11000", "expect A remaining 18100")
	})
}

func TestALockThatIsLostToDoubtIsKeptUntilItsRelease(t *testing.T) {
	holding(t, 2400, func(r *replay, lock *Lock) {
		r.play("stall 2400")
		ask(lock.Held)
		r.play("stall 2400", "advance 0", "expect A told")
		r.play("s1 says renewed", "expect A not held", "expect A remaining 24300", "expect s1 sent no release")
		r.play("release A", "expect s1 sent release A")
	})
}

func TestAReleaseInsideAScopeHearsOfABreakFromAStall(t *testing.T) {
	holding(t, 2400, func(r *replay, lock *Lock) {
		r.play("stall 2400", "release A", "s1 ends", "expect A released")
		expectError(r.t, r.client.lease.confirm(lock), ErrLockLost)
	})
}
