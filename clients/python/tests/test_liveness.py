"""The timing that the shared traces leave to each SDK, on a stepped clock."""

import pytest
from stepped import Bench

from tenure import Lock
from tenure._connection.transport import Status
from tenure.gen.lock_pb2 import LeaseResponse

pytestmark = pytest.mark.stepped

BEAT = 0.25
BREAK = Status(False, "the connection broke")


def opened(ttl, grace, **more):
    terms = {"ttl": {"seconds": ttl}, "drop_grace": {"seconds": grace}, "keep_alive_interval": {"seconds": ttl // 3}}
    return LeaseResponse(opened=terms, **more)


class Holder(Bench):
    def hold(self, ttl=30, grace=6, **options):
        acquire = self.start(self.session.acquire("a", **options))
        self.reactor.settle()
        self.stream = self.streams[0]
        self.stream.say(opened(ttl, grace, granted=[{"id": 1, "token": 7}]))
        self.reactor.settle()
        self.answer(1)
        self.grant, self.pulse = acquire.result, self.session.lease.liveness.pulse
        return Lock(self.session, self.grant)

    def answer(self, keep_alive):
        self.stream.say(LeaseResponse(renewed=keep_alive))
        self.reactor.settle()

    def stall(self, seconds):
        self.clock.time += seconds


@pytest.fixture
def bench():
    with Holder() as made:
        yield made


def test_a_running_client_is_never_in_doubt_and_a_break_leaves_two_thirds_of_the_grace(bench):
    lock = bench.hold()
    bench.reactor.advance(9)
    assert (bench.pulse.in_doubt, bench.stream.last_keep_alive) == (False, 1)
    bench.stream.end(BREAK)
    bench.reactor.settle()
    assert lock.remaining == 4


def test_doubt_lasts_until_three_whole_intervals_have_passed(bench):
    lock = bench.hold()
    bench.stall(7)
    bench.reactor.advance(2 * BEAT)
    assert (bench.pulse.in_doubt, bench.stream.last_keep_alive, bench.grant.live) == (True, 4, True)
    bench.reactor.advance(BEAT)
    assert (bench.pulse.in_doubt, lock.held) == (False, True)


def test_only_a_renewal_that_was_sent_after_the_stall_ends_doubt(bench):
    bench.hold()
    bench.reactor.advance(10)
    bench.stall(7)
    bench.reactor.advance(0)
    bench.answer(2)
    assert bench.pulse.in_doubt
    bench.answer(3)
    assert not bench.pulse.in_doubt


@pytest.mark.parametrize(("news", "held", "waited"), [("renewal", True, 0), ("beats", True, 0.75), ("break", False, 0)])
def test_a_read_in_doubt_waits_for_news(bench, news, held, waited):
    lock = bench.hold()
    bench.stall(7)
    began = bench.clock.time
    bench.stream.renew(news == "renewal")
    if news == "break":
        bench.stream.end(BREAK)
    assert (lock.held, bench.grant.lost.is_set, bench.clock.time - began) == (held, not held, waited)


def test_a_lock_that_is_lost_to_doubt_stays_lost_and_stays_in_redis_while_its_holder_stops(bench, monkeypatch):
    lock = bench.hold()
    bench.stall(7)
    # The reactor's thread does not get to run while the reader waits.
    with monkeypatch.context() as patch:
        patch.setattr(bench.clock, "block", lambda *_, timeout: None)
        assert (lock.held, lock.remaining) == (False, 0)
    bench.stream.renew(True)
    bench.reactor.advance(0)
    assert (lock.held, bench.grant.lost.is_set, lock.remaining) == (False, True, pytest.approx(22.1))
    assert not any(frame.releases for frame in bench.stream.frames)


def test_beats_prove_nothing_to_a_scope(bench):
    bench.hold()
    bench.reactor.advance(6)
    confirm = bench.start(bench.session.confirm(bench.grant))
    bench.reactor.advance(4 * BEAT)
    assert (confirm.done, bench.stream.last_keep_alive) == (False, 2)
    bench.answer(2)
    assert confirm.done


def test_a_grace_of_the_whole_ttl_leaves_no_doubt(bench):
    lock = bench.hold(grace=30)
    bench.stall(28)
    assert (bench.pulse.in_doubt, lock.held) == (False, True)


def test_a_wall_clock_that_is_set_back_extends_nothing_and_loses_nothing(bench):
    lock = bench.hold()
    bench.clock.wall_ahead -= 3600
    assert lock.remaining == pytest.approx(29.1)
    bench.stream.renew(True)
    bench.reactor.advance(40)
    assert lock.held


def test_a_grant_that_a_resume_leaves_out_stays_lost(bench):
    lock = bench.hold()
    bench.clock.wall_ahead += 3600
    assert not bench.session.lease.describe(2).requests
    bench.clock.wall_ahead -= 3600
    assert not lock.held


def test_a_resume_restates_what_is_left_of_the_maximum_hold(bench):
    bench.hold(max_hold=60)
    bench.reactor.advance(8)
    bench.stream.end(BREAK)
    bench.reactor.advance(0)
    assert bench.streams[1].opening.requests[0].options.max_hold.ToMilliseconds() == 52_000


def test_cancelled_timers_do_not_pile_up(bench):
    for _ in range(10_000):
        bench.reactor.after(3600, print).cancel()
    assert len(bench.reactor._timers) < 1000
