package tenure

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"tenure.example/tenure/internal/gen"
)

const (
	testTTL   = 30 * time.Second
	testGrace = 2400 * time.Millisecond
	interval  = testGrace / pulsesPerGrace
)

// bench is a lease that holds one lock, on synctest's clock. The test plays the coordinator, and stalls the process by
// stepping the wall clock while no timer runs.
type bench struct {
	*lease
	lock  *Lock
	clock steppedClock
}

func onBench(t *testing.T, grace time.Duration, test func(*bench)) {
	synctest.Test(t, func(*testing.T) {
		b := &bench{}
		b.lease = newLease(&endpoints{addresses: []string{"nowhere"}}, Config{wallClock: b.clock.now}, &events{})
		b.open(testTTL, grace)
		r := b.request(1)
		b.hear(&gen.LeaseResponse{Granted: []*gen.LeaseResponse_Granted{{Id: 1, Token: 7}}}, moment{})
		b.lock = r.lock
		test(b)
	})
}

func (b *bench) locked(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f()
}

func (b *bench) request(id uint32) *request {
	r := &request{
		lease: b.lease, id: id, state: sent, names: []string{"a"}, options: &lockOptions{scoped: true},
		settled: make(chan struct{}), released: make(chan struct{}),
	}
	b.locked(func() { b.requests[id] = r })
	return r
}

func (b *bench) hear(frame *gen.LeaseResponse, renewedAt moment) {
	b.locked(func() { b.frame(frame, renewedAt, true) })
}

func (b *bench) open(ttl, grace time.Duration) {
	b.hear(&gen.LeaseResponse{Opened: &gen.LeaseResponse_Opened{Ttl: durationpb.New(ttl), DropGrace: durationpb.New(grace)}}, b.now())
}

func (b *bench) renew() { b.hear(&gen.LeaseResponse{Renewed: 1}, b.now()) }

func (b *bench) revoke() {
	b.hear(&gen.LeaseResponse{Revoked: []*gen.LeaseResponse_Revoked{{Id: 1}}}, moment{})
}

// ask starts a call, and returns once that has answered or is waiting.
func ask[T any](call func() T) chan T {
	answer := make(chan T, 1)
	go func() { answer <- call() }()
	synctest.Wait()
	return answer
}

func TestACheckInDoubtWaitsForWhatEndsIt(t *testing.T) {
	for name, each := range map[string]struct {
		next func(*bench)
		held bool
		wait time.Duration
	}{
		"a renewal":  {(*bench).renew, true, 0},
		"a break":    {func(b *bench) { b.locked(b.broke) }, false, 0},
		"the pulses": {func(*bench) {}, true, testGrace / 6},
		"the bound":  {func(b *bench) { b.locked(b.pulseTimer.stop) }, false, testGrace},
	} {
		onBench(t, testGrace, func(b *bench) {
			ctx, cancel := b.lock.Context(context.Background())
			defer cancel()
			b.clock.step(testGrace * 5 / 6)
			started := time.Now()
			checks := []chan bool{
				ask(b.lock.Held), ask(func() bool { return b.lock.Err() == nil }),
				ask(func() bool { return b.lock.Remaining() > 0 }), ask(func() bool { return ctx.Err() == nil }),
			}
			for index, check := range checks {
				if len(check) > 0 {
					t.Errorf("%s: check %d answered in doubt", name, index)
				}
			}
			each.next(b)
			for index, check := range checks {
				if held := <-check; held != each.held || time.Since(started) != each.wait {
					t.Errorf("%s: check %d gave %v after %v", name, index, held, time.Since(started))
				}
			}
			if b.renew(); b.lock.Held() != each.held {
				t.Errorf("%s: the answer did not last", name)
			}
		})
	}
}

func TestThereIsNoDoubtWithinTheGraceOrWhenItIsTheTTL(t *testing.T) {
	for grace, stall := range map[time.Duration]time.Duration{
		testGrace: testGrace*5/6 - 1, 0: leastGrace*5/6 - 1, testTTL: testTTL * 9 / 10,
	} {
		onBench(t, grace, func(b *bench) {
			b.clock.step(stall)
			if check := ask(b.lock.Held); len(check) == 0 || !<-check {
				t.Errorf("a grace of %v did not cover %v", grace, stall)
			}
		})
	}
}

func TestABreakLeavesOnlyWhatAStallHasNotUsed(t *testing.T) {
	for stall, want := range map[time.Duration]time.Duration{0: 16 * interval, 10 * interval: 7 * interval} {
		onBench(t, testGrace, func(b *bench) {
			time.Sleep(50 * interval)
			synctest.Wait()
			b.clock.step(stall)
			if b.locked(b.broke); b.lock.Remaining() != want {
				t.Errorf("after a stall of %v, %v remain", stall, b.lock.Remaining())
			}
		})
	}
}

func TestAGrantInDoubtIsNotHandedOutAndAReleaseLosesNothing(t *testing.T) {
	onBench(t, testGrace, func(b *bench) {
		r := b.request(2)
		b.clock.step(testGrace)
		b.hear(&gen.LeaseResponse{Granted: []*gen.LeaseResponse_Granted{{Id: 2, Token: 8}}}, moment{})
		if b.locked(b.lock.release); r.lock != nil || b.lock.Err() != nil {
			t.Errorf("got the grant %v, and the loss %v", r.lock, b.lock.Err())
		}
	})
}

func TestAScopeWaitsForProofThatItsLockLasted(t *testing.T) {
	for name, each := range map[string]struct {
		next func(*bench)
		want error
	}{
		"a renewal":    {(*bench).renew, nil},
		"a revocation": {(*bench).revoke, ErrLockLost},
		"a failed round": {func(b *bench) {
			b.locked(func() {
				b.link.failures++
				b.failed(unreachable("nowhere", "refused"))
			})
		}, nil},
	} {
		onBench(t, testGrace, func(b *bench) {
			confirm, longAgo := func() error { return b.confirm(b.lock) }, b.now()
			if len(ask(confirm)) == 0 {
				t.Error("it waited just after a renewal")
			}
			time.Sleep(testGrace)
			verdict := ask(confirm)
			b.hear(&gen.LeaseResponse{Renewed: 1}, longAgo)
			if synctest.Wait(); len(verdict) > 0 {
				t.Error("it took an old renewal for proof")
			}
			each.next(b)
			if synctest.Wait(); len(verdict) == 0 || !errors.Is(<-verdict, each.want) {
				t.Errorf("%s did not give %v", name, each.want)
			}
		})
	}
}

func TestAShorterTTLCutsTheDeadlineAndEveryCutoff(t *testing.T) {
	for _, revoked := range []bool{false, true} {
		onBench(t, testGrace, func(b *bench) {
			if revoked {
				b.revoke()
			}
			if b.open(3*time.Second, time.Second); b.lock.Remaining() != 2900*time.Millisecond {
				t.Errorf("%v remain", b.lock.Remaining())
			}
			time.Sleep(time.Second)
			if b.renew(); revoked && b.lock.Remaining() != 1900*time.Millisecond {
				t.Errorf("%v remain after a renewal", b.lock.Remaining())
			}
		})
	}
}

func TestARevocationCutsTheTimeThatACloseGave(t *testing.T) {
	onBench(t, testGrace, func(b *bench) {
		b.drain(time.Hour)
		b.revoke()
		want := b.lock.Remaining() - time.Second
		time.Sleep(time.Second)
		if b.renew(); b.lock.Remaining() != want || want <= 0 {
			t.Errorf("%v remain, not %v", b.lock.Remaining(), want)
		}
	})
}

func TestALockThatIsLostToDoubtIsKeptUntilItsRelease(t *testing.T) {
	onBench(t, testGrace, func(b *bench) {
		b.locked(b.pulseTimer.stop)
		b.clock.step(testGrace)
		if b.lock.Held() || b.lock.Remaining() != 0 {
			t.Error("it vouched for the lock in doubt")
		}
		if b.renew(); b.lock.request.state != held || b.lock.Remaining() == 0 {
			t.Error("the lock was given back while its holder could still be working")
		}
		if b.locked(b.lock.release); b.lock.request.state != releasing {
			t.Error("the release did not give it back")
		}
	})
}

func TestAReleaseInsideAScopeHearsOfABreakFromAStall(t *testing.T) {
	onBench(t, testGrace, func(b *bench) {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		b.clock.step(testGrace)
		verdict := ask(func() error {
			b.lock.Release(ended)
			return b.confirm(b.lock)
		})
		if b.locked(b.broke); !errors.Is(<-verdict, ErrLockLost) {
			t.Error("the scope ended without its loss")
		}
	})
}
