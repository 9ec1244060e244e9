from collections.abc import Callable

from .._flag import Flag, Stop
from .._reactor import Reactor
from ..errors import LockLostError
from .deadline import Deadline

EXPIRED = "its lease could not be renewed in time"


def loss_of(name: str, cause: str) -> LockLostError:
    return LockLostError(f"lock {name!r} was lost: {cause}")


class Grant:
    """What a holder's thread may read and call without the mutex."""

    def __init__(
        self, names: tuple[str, ...], token: int, reactor: Reactor, deadline: Deadline, give_back: Callable[[], None]
    ) -> None:
        self.names, self.token = names, token
        self.released = False
        self.cause: str | None = None
        self.lost = Stop(lambda: loss_of(names[0], self.cause or "it has been released"))
        # Set when the lease has nothing more to do for this grant, or cannot do it now.
        self.gone = Flag()
        # Set while a revoked grant is still in Redis, so that its holder has time to stop.
        self.cutoff: Deadline | None = None
        self._reactor, self._deadline, self._give_back = reactor, deadline, give_back

    @property
    def held(self) -> bool:
        if self.released:
            return False
        if self._reactor.inherited:
            self.cause = self.cause or "it belongs to the process that this one was forked from"
        elif self._deadline.remaining == 0 and not self.lost.is_set:
            # Final, even if a renewal is being applied at this moment, or the wall clock steps back.
            self.cause = self.cause or EXPIRED
            self._reactor.post(self._give_back)
            self.lost.set()
        return self.cause is None

    @property
    def remaining(self) -> float:
        # Read first: once a cutoff has ended, `sure` is the lease's time again.
        sure = self.sure
        return sure if self.held or (self.cutoff and not self.released and not self._reactor.inherited) else 0.0

    @property
    def sure(self) -> float:
        """How long Redis surely keeps the grant. Reading it tells nobody of a loss."""
        remaining, cutoff = self._deadline.remaining, self.cutoff
        return min(remaining, cutoff.remaining) if cutoff else remaining

    def release(self) -> bool:
        """Returns whether `gone` is worth waiting for."""
        in_redis = self.held or self.cutoff is not None or self.cause is None
        self.released = True
        if self._reactor.inherited:
            return False
        self._reactor.post(self._give_back)
        return in_redis

    def mark_lost(self, cause: str) -> None:
        if not self.released:
            self.cause = self.cause or cause

    def announce_loss(self) -> None:
        if self.cause:
            self.lost.set()

    def end_cutoff(self) -> None:
        if self.cutoff:
            self.cutoff.clear()
            self.cutoff = None
