"""What the locks and claims of both APIs share."""

from typing import Any, NoReturn

from ._lease.grant import Grant
from ._session import Session
from .records import RunRef


class Tenancy:
    """Something that is this process's only while a grant lasts."""

    def __init__(self, grant: Grant) -> None:
        self._grant = grant

    @property
    def held(self) -> bool:
        """Read from the clock each time. Once false, it stays false."""
        return self._grant.held

    def check(self) -> None:
        """Raises `LockLostError` unless it is held."""
        if not self._grant.held:
            raise self._grant.lost.error()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a lock stays in its own process; pass on its name and token")


class BaseLock(Tenancy):
    def __init__(self, session: Session, grant: Grant) -> None:
        super().__init__(grant)
        self._session = session

    @property
    def name(self) -> str:
        """The first of `names`."""
        return self._grant.names[0]

    @property
    def names(self) -> tuple[str, ...]:
        return self._grant.names

    @property
    def token(self) -> int:
        """Higher than that of every earlier grant of this name. Pass it to storage with each write."""
        return self._grant.token

    @property
    def remaining(self) -> float:
        """For how many seconds nobody else can be granted the lock. After a revocation, the time left to stop."""
        return self._grant.remaining

    def __repr__(self) -> str:
        return f"<tenure lock {self.name!r}, token {self.token}>"

    def _enter(self) -> None:
        if not self.held:
            self._grant.release()
            raise self._grant.lost.error()

    async def _exit(self, error: BaseException | None) -> None:
        released_by_hand = self._grant.released
        await self._session.release(self._grant)
        if self._grant.cause and not released_by_hand and error is None:
            raise self._grant.lost.error()


class BaseClaim(Tenancy):
    """A worker's right to produce a run or to consume an item."""

    def __init__(self, grant: Grant, lost: Any, run: RunRef, token: int, attempt: int) -> None:
        super().__init__(grant)
        self._lost = lost
        self.run = run
        self.token = token
        """Higher than that of every earlier claim on the same work. Pass it to storage with each write."""
        self.attempt = attempt
        """From 1."""

    @staticmethod
    def _event_for(grant: Grant) -> object:
        """The `lost` that all claims under a grant share."""
        raise NotImplementedError
