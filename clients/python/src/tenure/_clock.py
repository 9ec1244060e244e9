import time
from typing import NamedTuple

from ._flag import Flag, block


class Moment(NamedTuple):
    """Both clocks: the monotonic one stops while a machine is suspended, and the wall clock can be set back."""

    monotonic: float
    wall: float

    def plus(self, seconds: float) -> "Moment":
        return Moment(self.monotonic + seconds, self.wall + seconds)

    def since(self, other: "Moment") -> float:
        """By the clock that says less."""
        return min(self.monotonic - other.monotonic, self.wall - other.wall)


class Clock:
    """The machine's time. The lease and the link know no other, so a test can pass in one that it steps."""

    def monotonic(self) -> float:
        return time.monotonic()

    def now(self) -> Moment:
        return Moment(time.monotonic(), time.time())

    def block(self, *flags: Flag, timeout: float) -> None:
        block(*flags, timeout=timeout)
