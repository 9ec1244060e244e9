from collections.abc import Callable

from .._reactor import Reactor

LINGER = 0.25


class Linger:
    """Ends a lease that has been idle for a moment. The next acquire starts it again."""

    def __init__(self, reactor: Reactor, is_idle: Callable[[], bool], rest: Callable[[], None]) -> None:
        self._reactor, self._is_idle, self._rest = reactor, is_idle, rest
        self._idle_since, self._armed = 0.0, False

    def start_if_idle(self) -> None:
        if self._is_idle():
            self._idle_since = self._reactor.clock.monotonic()
            if not self._armed:
                self._look()

    def _look(self) -> None:
        left = self._idle_since + LINGER - self._reactor.clock.monotonic()
        self._armed = self._is_idle() and left > 0
        if self._armed:
            self._reactor.after(left, self._look)
        elif self._is_idle():
            self._rest()
