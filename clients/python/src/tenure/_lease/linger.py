from collections.abc import Callable

from .._connection.link import Link
from .._flag import Flag
from .._reactor import Reactor, Timer
from .liveness import Liveness

# At the default TTL, the keepalives of this long cost about as much as closing the lease and opening it again.
LINGER = 10.0
# A resume that is under way may still get through, and a recovery waits to hear of it.
UNATTACHED_LINGER = 0.25


class Linger:
    """Keeps an idle lease for the next acquire, and ends it if none comes."""

    def __init__(self, reactor: Reactor, link: Link, liveness: Liveness, is_idle: Callable[[], bool]) -> None:
        self._reactor, self._link, self._liveness, self._is_idle = reactor, link, liveness, is_idle
        self._ends_at = self._looks_at = 0.0
        self._timer: Timer | None = None

    def start_if_idle(self) -> None:
        if self._is_idle():
            self._link.idle()
            self._ends_at = self._reactor.clock.monotonic() + (LINGER if self._link.ready else UNATTACHED_LINGER)
            if not self._timer or self._ends_at < self._looks_at:
                self._look()

    def abandon_if_stale(self) -> None:
        """After a pause of this process the lease may be gone, and an open is the quickest way to a sure grant."""
        if self._is_idle() and (self._liveness.deadline.remaining == 0 or self._liveness.pulse.in_doubt):
            self._link.abandon()

    def rest(self, done: Flag | None = None) -> None:
        """Ends the lease. The next acquire starts it again."""
        self.stop()
        self._liveness.stop()
        self._link.rest(done)

    def stop(self) -> None:
        """A timer would keep the reactor's thread."""
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _look(self) -> None:
        self.stop()
        if not self._is_idle():
            return
        left = self._ends_at - self._reactor.clock.monotonic()
        if left > 0:
            self._timer, self._looks_at = self._reactor.after(left, self._look), self._ends_at
        else:
            self.abandon_if_stale()
            self.rest()
