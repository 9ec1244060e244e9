from collections.abc import Callable

from .._clock import Moment
from .._reactor import Reactor
from ..records import Terms
from .deadline import Deadline
from .pulse import Pulse


class Liveness:
    """What the client can be sure of about its lease's life, apart from what the lease holds."""

    def __init__(self, reactor: Reactor, renew: Callable[[], None], on_expired: Callable[[], None]) -> None:
        self._clock = reactor.clock
        self.terms: Terms | None = None
        self.deadline = Deadline(reactor, on_expired)
        self.pulse = Pulse(reactor, renew)

    def renewed(self, sent_at: Moment, terms: Terms | None) -> bool:
        """An open brings `terms`. Returns whether their TTL is shorter, which voids what was promised before."""
        shorter = bool(terms and self.terms and terms.ttl < self.terms.ttl)
        self.terms = terms or self.terms
        assert self.terms
        # It counts from the sending, as Redis cannot have started its own count earlier. The margin covers clocks
        # that run at slightly different rates, and a timer that fires a little late.
        until = sent_at.plus(self.terms.ttl - max(0.1, self.terms.ttl * 0.03))
        self.deadline.extend(until)
        if shorter:
            self.deadline.shorten(until)
        if terms:
            self.pulse.start(terms)
        self.pulse.renewed(sent_at)
        return shorter

    def broke(self) -> None:
        # After a stall, the break may be old news.
        self.deadline.shorten(self.pulse.vouched_until)
        self.deadline.shorten(self._clock.now().plus(self.terms.drop_grace * 2 / 3 if self.terms else 0))

    def stop(self) -> None:
        self.deadline.clear()
        self.pulse.stop()
