import math
from collections.abc import Callable

from .._clock import Moment
from .._flag import Flag
from .._reactor import Reactor, Timer
from ..records import Terms

# With less, every ordinary pause would put the lease in doubt.
LEAST_GRACE = 0.5
BEATS_PER_GRACE = 24
# News of a break passes through several threads on its way up from the socket.
BEATS_TO_HEAR = 3
# The rest of the grace is for that news to cross the network.
VOUCHED_SHARE = 5 / 6


class Pulse:
    """Until when no unseen break can have ended the lease. Any thread may read it.

    Redis frees a lease one grace after its connection breaks, and a stalled process does not see that happen. So the
    client vouches for its locks only for most of a grace past the last moment at which it would have seen a break.
    """

    def __init__(self, reactor: Reactor, renew: Callable[[], None]) -> None:
        self.interval = 0.0
        # Set, and replaced, whenever a doubt may have ended.
        self.news = Flag()
        self._reactor, self._renew = reactor, renew
        self._span = math.inf
        self._beats: tuple[Moment, ...] = ()
        self._renewed_at = Moment(-math.inf, -math.inf)
        self._proofs: list[tuple[Moment, Flag]] = []
        self._timer: Timer | None = None

    @property
    def vouched_until(self) -> Moment:
        if self._span == math.inf:
            return Moment(math.inf, math.inf)
        return max([self._renewed_at, *self._beats[:-BEATS_TO_HEAR]]).plus(self._span)

    @property
    def in_doubt(self) -> bool:
        return self.vouched_until.since(self._reactor.clock.now()) <= 0

    def proves(self, moment: Moment) -> bool:
        """Whether the lease lasted until then, even if a break has reached only the coordinator."""
        return self._span == math.inf or self._renewed_at.plus(self._span).since(moment) > 0

    def prove(self, moment: Moment, done: Flag) -> None:
        """Sets `done` once a renewal proves the moment, or none can be had."""
        if self.proves(moment):
            done.set()
            return
        self._proofs.append((moment, done))
        if len(self._proofs) == 1:
            self._renew()

    def abandon_proofs(self) -> None:
        while self._proofs:
            self._proofs.pop()[1].set()

    def start(self, terms: Terms) -> None:
        grace = max(terms.drop_grace, LEAST_GRACE)
        # With a grace of a whole TTL, a break frees the lease no sooner than silence, which the deadline covers.
        span = grace * VOUCHED_SHARE if terms.drop_grace < terms.ttl else math.inf
        if span == self._span:
            return
        self._stop_beating()
        self._span, self.interval = span, grace / BEATS_PER_GRACE
        if span < math.inf:
            self._timer = self._reactor.after(self.interval, self._beat)

    def renewed(self, sent_at: Moment) -> None:
        self._renewed_at = max(self._renewed_at, sent_at)
        proofs, self._proofs = self._proofs, []
        for moment, done in proofs:
            self.prove(moment, done)
        self._announce()

    def stop(self) -> None:
        self._stop_beating()
        self._span = math.inf
        self.abandon_proofs()

    def _stop_beating(self) -> None:
        self._beats = ()
        if self._timer:
            self._timer.cancel()

    def _beat(self) -> None:
        self._beats = (*self._beats[-BEATS_TO_HEAR:], self._reactor.clock.now())
        # Counted from now, so that beats never catch up after a stall.
        self._timer = self._reactor.after(self.interval, self._beat)
        if self.in_doubt:
            self._renew()
        self._announce()

    def _announce(self) -> None:
        news, self.news = self.news, Flag()
        news.set()
