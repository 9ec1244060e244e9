import time
from collections.abc import Callable
from typing import NamedTuple

from .._reactor import Reactor, Timer

# Timers follow the monotonic clock alone, so only a look at both shows that the machine was suspended.
LOOK_EVERY = 0.25


class Moment(NamedTuple):
    """Both clocks: the monotonic one stops while a machine is suspended, and the wall clock can be set back."""

    monotonic: float
    wall: float


def now() -> Moment:
    return Moment(time.monotonic(), time.time())


class Deadline:
    """Until when Redis surely keeps the lease. Any thread may read `remaining`."""

    def __init__(self, reactor: Reactor, on_passed: Callable[[], None]) -> None:
        self._reactor, self._on_passed = reactor, on_passed
        self._at: Moment | None = None
        self._timer: Timer | None = None

    @property
    def remaining(self) -> float:
        """Reads the clocks, since timers may be late."""
        at = self._at
        return max(0.0, min(at.monotonic - time.monotonic(), at.wall - time.time())) if at else 0.0

    def check(self) -> bool:
        """Calls `on_passed` if the time has come and it has not been called yet. Returns whether time is left."""
        if self.remaining > 0:
            return True
        if self._at:
            self.clear()
            self._on_passed()
        return False

    def renew(self, sent_at: Moment, ttl: float) -> None:
        """Counts from when the renewal was sent: Redis cannot have started its own count earlier."""
        self.check()
        # The margin covers clocks that run at slightly different rates, and a timer that fires a little late.
        life = ttl - max(0.1, ttl * 0.03)
        if not self._at or self._at.monotonic <= sent_at.monotonic + life:
            self._set(sent_at, life)

    def shorten(self, seconds: float) -> None:
        if seconds < self.remaining:
            self._set(now(), seconds)
        self.check()

    def freeze(self, on_passed: Callable[[], None]) -> "Deadline":
        """A copy that later renewals of this one do not move."""
        frozen = Deadline(self._reactor, on_passed)
        frozen._set(self._at or now(), 0)
        return frozen

    def clear(self) -> None:
        self._at = None
        if self._timer:
            self._timer.cancel()

    def _set(self, start: Moment, seconds: float) -> None:
        self._at = Moment(start.monotonic + seconds, start.wall + seconds)
        self._arm()

    def _arm(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._reactor.after(min(self.remaining, LOOK_EVERY), self._ring)

    def _ring(self) -> None:
        if self.check():
            self._arm()
