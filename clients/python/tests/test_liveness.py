"""The lease's clocks, with time and timers that the test steps."""

import pytest

from tenure import Terms
from tenure._flag import Flag
from tenure._lease.deadline import now
from tenure._lease.grant import Grant
from tenure._lease.liveness import Liveness
from tenure._reactor import Timer

TERMS = Terms(ttl=30, drop_grace=6)
BEAT = 0.25


class Bench:
    inherited = False

    def __init__(self):
        self.time, self.timers, self.keep_alives, self.posted = 1000.0, [], 0, []
        self.liveness = Liveness(self, self.renew, lambda: None)
        self.pulse, self.deadline = self.liveness.pulse, self.liveness.deadline
        self.grant = Grant(("a",), 1, True, self, self.liveness, lambda: None)

    def renew(self):
        self.keep_alives += 1

    def post(self, task):
        self.posted.append(task)

    def after(self, seconds, action):
        self.timers.append((self.time + seconds, Timer(action)))
        return self.timers[-1][1]

    def beat(self, times=1):
        for _ in range(times):
            self.time += BEAT
            for entry in [each for each in self.timers if each[0] <= self.time]:
                self.timers.remove(entry)
                if entry[1].action:
                    entry[1].action()


@pytest.fixture
def bench(monkeypatch):
    made = Bench()
    monkeypatch.setattr("tenure._lease.deadline.time", Clock(made))
    made.liveness.renewed(now(), TERMS)
    return made


class Clock:
    def __init__(self, bench):
        self.monotonic = self.time = lambda: bench.time


def test_a_running_client_is_never_in_doubt_and_a_break_leaves_two_thirds_of_the_grace(bench):
    bench.beat(40)
    assert (bench.pulse.in_doubt, bench.keep_alives) == (False, 0)
    bench.liveness.broke()
    assert bench.deadline.remaining == 4


def test_doubt_lasts_until_three_whole_intervals_have_passed(bench):
    bench.time += 7
    bench.beat(3)
    assert (bench.pulse.in_doubt, bench.keep_alives, bench.grant.live) == (True, 3, True)
    bench.beat()
    assert (bench.pulse.in_doubt, bench.grant.held) == (False, True)


def test_only_a_renewal_that_was_sent_after_the_stall_ends_doubt(bench):
    before = now()
    bench.time += 7
    bench.liveness.renewed(before, None)
    assert bench.pulse.in_doubt
    bench.liveness.renewed(now(), None)
    assert not bench.pulse.in_doubt


@pytest.mark.parametrize(("stall", "left"), [(3, 2), (7, 0)])
def test_a_break_after_a_stall_counts_from_before_the_stall(bench, stall, left):
    bench.time += stall
    bench.liveness.broke()
    assert bench.deadline.remaining == left


@pytest.mark.parametrize(("news", "held"), [("beat", True), ("break", False), ("nothing", False)])
def test_a_read_in_doubt_waits_for_news_and_its_no_is_final(bench, monkeypatch, news, held):
    happen = {"beat": bench.beat, "break": bench.liveness.broke, "nothing": lambda: None}[news]
    monkeypatch.setattr("tenure._lease.grant.block", lambda *_, timeout: happen())
    bench.time += 7
    assert bench.grant.held is held
    bench.liveness.renewed(now(), None)
    assert (bench.grant.held, bench.grant.lost.is_set, bool(bench.posted)) == (held, not held, not held)


def test_a_lock_that_is_lost_to_doubt_stays_in_redis_while_its_holder_stops(bench, monkeypatch):
    monkeypatch.setattr("tenure._lease.grant.block", lambda *_, timeout: None)
    bench.time += 7
    assert (bench.grant.held, bench.grant.remaining) == (False, 0)
    bench.posted.pop()()
    bench.liveness.renewed(now(), None)
    assert (bench.grant.held, bench.grant.remaining) == (False, pytest.approx(22.1))


def test_beats_prove_nothing_to_a_scope(bench):
    bench.beat(24)
    done = Flag()
    bench.pulse.prove(now(), done)
    bench.beat(4)
    assert (done.is_set, bench.keep_alives) == (False, 1)
    bench.liveness.renewed(now(), None)
    assert done.is_set


def test_a_grace_of_the_whole_ttl_leaves_no_doubt(bench):
    bench.liveness.renewed(now(), Terms(30, 30))
    bench.time += 28
    assert bench.grant.held


def test_a_shorter_ttl_cuts_the_deadline(bench):
    assert bench.liveness.renewed(now(), Terms(3, 1))
    assert bench.deadline.remaining == pytest.approx(2.9)
