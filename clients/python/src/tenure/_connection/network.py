import random
from collections.abc import Callable

from .carrier import open_channel
from .transport import Channel, Target

REDIAL_SPACING = 0.015


class Network:
    """The transport and the random source that a process's clients share, and their turns to redial."""

    def __init__(self, open_channel: Callable[[Target], Channel], random: Callable[[], float]) -> None:
        self.open_channel, self._random = open_channel, random
        self._next_redial_at = 0.0

    def pick(self, count: int) -> int:
        return int(self._random() * count)

    def jitter(self, seconds: float) -> float:
        """From half of the time to all of it."""
        return seconds * (1 + self._random()) / 2

    def book_redial(self, now: float) -> float:
        """Returns how long the caller must wait for its turn."""
        turn = max(now, self._next_redial_at)
        self._next_redial_at = turn + REDIAL_SPACING
        return turn - now


# Clients spread out even if their programs all seed `random` alike.
GRPC_NETWORK = Network(open_channel, random.SystemRandom().random)
