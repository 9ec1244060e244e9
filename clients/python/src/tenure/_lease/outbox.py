from .._connection.link import Link
from .._reactor import Reactor
from ..gen.lock_pb2 import LeaseRequest
from .request import Request

# Lets the coordinator start while the client is still writing.
FRAME_COMMANDS = 128
# More than the largest request, and less than the room that the lowest limit leaves beside a full lease.
FRAME_BYTES = 64 * 1024


def fill_frame(requests: list[Request], room: int = FRAME_COMMANDS) -> list[LeaseRequest.Acquire]:
    """Marks as sent as many of the first requests as one frame takes, and returns them."""
    taken, size = [], 0
    for request in requests[:room]:
        wire = request.to_wire()
        size += wire.ByteSize()
        if size > FRAME_BYTES:
            break
        request.state = "sent"
        taken.append(wire)
    return taken


class Outbox:
    """Gathers the acquires and releases that are posted together into frames."""

    def __init__(self, reactor: Reactor, link: Link) -> None:
        self._reactor, self._link = reactor, link
        self._acquires: dict[int, Request] = {}
        self._releases: list[int] = []

    def acquire(self, request: Request) -> None:
        self._schedule()
        self._acquires[request.id] = request

    def release(self, request_id: int) -> None:
        self._schedule()
        self._releases.append(request_id)

    def _schedule(self) -> None:
        if not self._acquires and not self._releases:
            self._reactor.post(self._flush)

    def _flush(self) -> None:
        acquires = [request for request in self._acquires.values() if request.state == "unsent"]
        releases, self._acquires, self._releases = self._releases, {}, []
        # The next stream's open, and what follows its answer, make up for anything not sent here.
        while self._link.ready and (acquires or releases):
            # Releases go first, so that a try which follows one finds the lock free.
            freed = releases[:FRAME_COMMANDS]
            asked = fill_frame(acquires, FRAME_COMMANDS - len(freed))
            del releases[: len(freed)], acquires[: len(asked)]
            self._link.send(LeaseRequest(releases=freed, acquires=asked))
