from collections.abc import Callable

from .._clock import Moment
from .._reactor import Reactor, Timer

# Timers follow the monotonic clock alone, so only a look at both shows that the machine was suspended.
LOOK_EVERY = 0.25


class Deadline:
    """Until when Redis surely keeps the lease. Any thread may read `remaining`."""

    def __init__(self, reactor: Reactor, on_passed: Callable[[], None]) -> None:
        self._reactor, self._on_passed = reactor, on_passed
        self.at: Moment | None = None
        self._timer: Timer | None = None

    @property
    def remaining(self) -> float:
        """Reads the clocks, since timers may be late."""
        at = self.at
        return max(0.0, at.since(self._reactor.clock.now())) if at else 0.0

    def check(self) -> bool:
        """Calls `on_passed` if the time has come and it has not been called yet. Returns whether time is left."""
        if self.remaining > 0:
            return True
        if self.at:
            self.clear()
            self._on_passed()
        return False

    def extend(self, until: Moment) -> None:
        self.check()
        if not self.at or self.at.monotonic <= until.monotonic:
            self._set(until)

    def shorten(self, until: Moment) -> None:
        if self.at:
            self._set(Moment(min(self.at.monotonic, until.monotonic), min(self.at.wall, until.wall)))
        self.check()

    def clear(self) -> None:
        self.at = None
        if self._timer:
            self._timer.cancel()

    def _set(self, at: Moment) -> None:
        self.at = at
        self._arm()

    def _arm(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._reactor.after(min(self.remaining, LOOK_EVERY), self._ring)

    def _ring(self) -> None:
        if self.check():
            self._arm()
