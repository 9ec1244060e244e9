import threading
from types import TracebackType

from .._lease.grant import Grant
from .._lock import BaseClaim, BaseLock
from .._runtime import run


def _event_for(grant: Grant) -> threading.Event:
    event = threading.Event()
    grant.lost.listen(event.set)
    return event


class Lock(BaseLock):
    """One grant of one lock, or of several at once. A `with` block releases it, and raises the loss if it was lost."""

    _lost: threading.Event | None = None

    @property
    def lost(self) -> threading.Event:
        """Set when the lock is lost. A release does not set it."""
        self._lost = self._lost or _event_for(self._grant)
        if not self.held and self._grant.cause:
            self._lost.set()
        return self._lost

    def release(self) -> None:
        """Never fails, and is harmless to repeat. In an outage it returns early, and the client keeps trying."""
        run(self._session.release(self._grant))

    def __enter__(self) -> "Lock":
        self._enter()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        run(self._exit(error))


class Claim(BaseClaim):
    _event_for = staticmethod(_event_for)

    @property
    def lost(self) -> threading.Event:
        """Set when the work may pass to another worker."""
        event: threading.Event = self._lost
        return event
