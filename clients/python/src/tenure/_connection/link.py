from typing import Protocol

from .._checks import to_seconds
from .._clock import Moment
from .._flag import Flag
from .._reactor import Reactor, Timer
from ..errors import TenureError, UnavailableError
from ..gen.lock_pb2 import LeaseRequest, LeaseResponse
from .addresses import MAX_LOOKUP_WAIT, Turns
from .endpoints import Endpoint, Endpoints
from .round import Round, stall_limit
from .stream import MAX_PATIENCE, Stream

MIN_ATTEMPT = 0.1
FIRST_ATTEMPT = 2.0
MAX_ATTEMPT = 8.0
RESTATING_PER_REQUEST = 0.0001
CROWDED_CONNECT = 3.0
MAX_UNANSWERED_ATTEMPTS = 4
FIRST_BACKOFF = 0.02
MAX_BACKOFF = 2.0
MAX_BACKOFF_WITH_LEASE = 0.2
# A coordinator that answers will grant as soon as Redis is back.
MAX_BACKOFF_WITHOUT_REDIS = 0.4


class LinkListener(Protocol):
    def remaining(self) -> float:
        """How long the lease has left."""

    def wanted(self) -> bool:
        """Whether the lease has any request."""

    def describe(self, stream: int) -> LeaseRequest.Open: ...

    def frame(self, frame: LeaseResponse, renewed_at: Moment | None, current: bool) -> None:
        """Of a frame that is not `current`, only a renewal or a loss counts: a later open may overrule the rest."""

    def broke(self) -> None:
        """The stream ended in a way that the coordinator may take for a drop."""

    def interrupted(self, error: TenureError) -> None: ...

    def lapsed(self) -> None:
        """An idle stream is gone. That is no outage, and the link opens no other until it is woken."""

    def unanswered(self, error: TenureError) -> None:
        """Nobody has answered for a round, but it is too soon to say that nobody will."""

    def failed(self, error: TenureError) -> None:
        """Every address has been tried in vain. The link goes on trying until told to rest."""


class Link:
    """Keeps a lease attached to some coordinator.

    Only the newest stream carries requests. Older ones that went silent stay open until a newer one is answered:
    closing one could count as a drop, and if it was only slow, its renewals keep the lease alive meanwhile.
    """

    def __init__(self, reactor: Reactor, endpoints: Endpoints, listener: LinkListener) -> None:
        # Why no stream is ready, if one has failed since the last was.
        self.trouble: TenureError | None = None
        self._reactor, self._endpoints, self._listener = reactor, endpoints, listener
        self._current: Stream | None = None
        self._older: list[Stream] = []
        # A connection that has just shown that it works, for the next stream.
        self._spare: Endpoint | None = None
        # The attempt that took the spare with no lease to renew. A balancer may have forgotten that connection.
        self._on_idle_connection: Stream | None = None
        self._turns, self._round = Turns(), Round()
        self._last_number = self._failed_rounds = 0
        self._stall_limit = endpoints.stall_limit
        self._silent_since: float | None = None
        self._stall_timer: Timer | None = None
        self._retry_timer: Timer | None = None
        self._closing: set[Stream] = set()
        self._awaiting_rest: list[Flag] = []
        self._closed = False

    @property
    def ready(self) -> bool:
        return self._current is not None and self._current.opened

    @property
    def failing(self) -> bool:
        """Whether every address has been tried in vain since a stream was last ready."""
        return self._rounds > 0

    def wake(self) -> None:
        if not self._current and not self._retry_timer:
            self._attempt()

    def idle(self) -> None:
        """Nothing is wanted. An open stream stays, for the next request."""
        if self._current and self._current.opened:
            self._current.idle = True

    def abandon(self) -> None:
        """Gives up an idle stream, and keeps its connection for the next."""
        if self._current and self._current.idle:
            self._keep_spare(self._current.endpoint)
            self._lapse(self._current)

    def send(self, frame: LeaseRequest) -> None:
        if self._current:
            self._current.send(frame)

    def renew(self) -> None:
        """Sends a keepalive ahead of its time. A stream that is not open yet renews by opening."""
        if self._current and self._current.opened:
            self._current.keep_alive()

    def resume(self) -> None:
        """Has the coordinator restate the lease, on a new stream."""
        if self._current and self._current.opened:
            self._older.append(self._current)
            self._current = None
            self._open()

    def rest(self, done: Flag | None = None) -> None:
        """Ends the lease."""
        if self._retry_timer:
            self._retry_timer.cancel()
        current, older = self._current, self._older
        self._current = self._retry_timer = None
        self._older = []
        self._forget_failures()
        for stream in older:
            stream.cancel()
        if current and current.opened:
            self._closing.add(current)
            current.close(lambda agreed: self._rested(current, agreed))
        elif current:
            # An attempt has the lease's last word only if it gets through, which is not worth waiting for.
            current.cancel()
        if done and self._closing:
            self._awaiting_rest.append(done)
        elif done:
            done.set()

    def close(self, done: Flag) -> None:
        self._closed = True
        self._keep_spare(None)
        self.rest(done)

    def frame(self, stream: Stream, frame: LeaseResponse, renewed_at: Moment | None) -> None:
        if frame.HasField("opened"):
            self._stall_limit = stall_limit(to_seconds(frame.opened.ttl))
            # Redis now ignores these, so closing them is no drop.
            for older in [each for each in self._older if each.number < stream.number]:
                self._forget(older)
            if stream is self._current:
                self._forget_failures()
                self._keep_spare(None)
        # If new connections fail while this one works, its coordinator would renew a lease that nobody can use.
        if stream is not self._current:
            self._keep_spare(stream.endpoint)
        self._listener.frame(frame, renewed_at, stream is self._current)

    def silent(self, stream: Stream, error: TenureError, seconds: float) -> None:
        if stream is not self._current:
            return
        if stream.idle and not self._listener.wanted():
            self._lapse(stream)
            return
        if self._silent_since is None:
            self._silent_since = self._reactor.clock.monotonic() - seconds
        self._older.append(stream)
        unanswered = [older for older in self._older if not older.opened]
        if len(unanswered) > MAX_UNANSWERED_ATTEMPTS:
            self._forget(unanswered[0])
        # The first request on an idle stream counts as an attempt.
        self._retry(stream.endpoint.address, error, opened=stream.opened and not stream.idle, silent=True)

    def ended(self, stream: Stream, error: TenureError) -> None:
        if stream is self._current and stream.idle:
            # An expiry comes of a pause of this process, and says nothing against the connection.
            if error.reason == "LEASE_EXPIRED":
                self._keep_spare(stream.endpoint)
            self._lapse(stream)
            return
        if stream.opened and error.reason in ("UNREACHABLE", "STREAM_DROPPED"):
            self._listener.broke()
        self._forget(stream)
        if stream is not self._current:
            return
        if stream is self._on_idle_connection and not stream.opened and error.reason == "UNREACHABLE":
            # That says nothing of the coordinator, so it is no outage and no part of a round.
            self._current = None
            self._attempt()
        else:
            self._retry(stream.endpoint.address, error, opened=stream.opened)

    def _rested(self, stream: Stream, agreed: bool) -> None:
        if agreed and not self._closed:
            self._keep_spare(stream.endpoint)
        stream.cancel()
        self._closing.remove(stream)
        while self._awaiting_rest and not self._closing:
            self._awaiting_rest.pop().set()

    def _lapse(self, stream: Stream) -> None:
        stream.cancel()
        self._current = None
        self._listener.lapsed()

    def _forget(self, stream: Stream) -> None:
        self._older = [older for older in self._older if older is not stream]
        stream.cancel()

    def _forget_failures(self) -> None:
        if self._stall_timer:
            self._stall_timer.cancel()
        self.trouble = self._silent_since = None
        self._round, self._failed_rounds = Round(), 0

    def _retry(self, address: str, error: TenureError, *, opened: bool = False, silent: bool = False) -> None:
        self._current, self.trouble = None, error
        book = self._endpoints.addresses
        round_over = not opened and self._round.fail(address, error, silent, book.current)
        self._failed_rounds += round_over
        self._retry_timer = self._reactor.after(self._backoff(error) if round_over else 0, self._attempt_in_turn)
        if opened:
            self._listener.interrupted(error)
        elif round_over:
            self._end_round(self._round.error or error)
        elif silent and self._round.failures >= len(book.given):
            # Or each further IP of a name would add to the overrun of a timed wait.
            self._listener.unanswered(error)

    def _end_round(self, error: TenureError) -> None:
        ended, self._round, self.trouble = self._round, Round(), error
        if self._stall_timer:
            self._stall_timer.cancel()
        left = (self._silent_since or 0) + self._stall_limit - self._reactor.clock.monotonic()
        if ended.may_be_stall and left > 0:
            self._stall_timer = self._reactor.after(left, lambda: self._listener.failed(error))
            self._listener.unanswered(error)
        else:
            self._listener.failed(error)

    def _attempt_in_turn(self) -> None:
        """Links with no lease to save take turns. Many dialling at once would keep the GIL from others' keepalives."""
        if self._listener.remaining() > 0:
            self._attempt()
            return
        wait = self._endpoints.network.book_redial(self._reactor.clock.monotonic())
        self._retry_timer = self._reactor.after(wait, self._attempt)

    def _attempt(self) -> None:
        """Each round looks the names up first, but a lease cannot wait long for that."""
        book = self._endpoints.addresses
        if not book.names or self._round.looked_up or (self._spare and not self.trouble):
            self._open()
            return
        self._round.looked_up = True
        timer = self._retry_timer = self._reactor.after(self._listener.remaining() / 10 or MAX_LOOKUP_WAIT, self._open)
        book.look_up(lambda: self._open() if self._retry_timer is timer else None)

    def _open(self) -> None:
        if self._retry_timer:
            self._retry_timer.cancel()
        self._retry_timer = None
        address = self._spare.address if self._spare else self._turns.next(self._endpoints.addresses.current)
        try:
            endpoint = self._spare or self._endpoint_for(address)
        except OSError as error:
            self._retry(address, UnavailableError(f"cannot connect: {error}"))
            return
        self._last_number += 1
        opening = self._listener.describe(self._last_number)
        # A large lease takes a while to restate, and a second attempt would only queue behind the first.
        patience = self._patience() + len(opening.requests) * RESTATING_PER_REQUEST
        self._current = Stream(self._reactor, endpoint, opening, patience, self)
        self._on_idle_connection = self._current if self._spare and not self._older else None
        self._keep_spare(None)

    def _endpoint_for(self, address: str) -> Endpoint:
        """When a coordinator dies, its whole crowd arrives at the next, and a second connection each would swamp that.

        A lone address may be a balancer, where a new connection is the only way to another coordinator.
        """
        addresses = self._endpoints.addresses.current
        tried = [each.endpoint for each in self._older if not each.opened and each.endpoint.address == address]
        if tried and len(addresses) > 1 and self._reactor.clock.monotonic() - tried[-1].dialled_at < CROWDED_CONNECT:
            return tried[-1]
        return self._endpoints.dial(address)

    def _keep_spare(self, endpoint: Endpoint | None) -> None:
        if endpoint is self._spare:
            return
        if endpoint:
            endpoint.join(self)
        if self._spare:
            self._spare.leave(self)
        self._spare = endpoint

    @property
    def _rounds(self) -> int:
        return min(self._failed_rounds, 20)

    def _patience(self) -> float:
        """While the lease lasts there must be time to try the others. It grows, so that a slow one gets to answer."""
        remaining = self._listener.remaining()
        share = remaining * (2 if self._tries_survivor() else 1) / 3
        first = min(max(share, MIN_ATTEMPT), MAX_PATIENCE) if remaining > 0 else FIRST_ATTEMPT
        return min(first * 1.5**self._rounds, MAX_PATIENCE if remaining > 0 else MAX_ATTEMPT)

    def _tries_survivor(self) -> bool:
        """The only other address has just failed, and this one may be busy with all of its clients."""
        first_attempt = self.trouble is not None and self._rounds == 0 and self._round.failures == 0
        return first_attempt and len(self._endpoints.addresses.current) == 2

    def _backoff(self, error: TenureError) -> float:
        remaining = self._listener.remaining()
        unhurried = MAX_BACKOFF_WITHOUT_REDIS if error.reason == "STORE_UNAVAILABLE" else MAX_BACKOFF
        longest = min(remaining / 4 + 0.005, MAX_BACKOFF_WITH_LEASE) if remaining > 0 else unhurried
        jittered = self._endpoints.network.jitter(min(FIRST_BACKOFF * 2.0**self._rounds, longest))
        # A recovery says when to ask again, which can be long before it must end.
        if isinstance(error, UnavailableError) and error.reason == "RECOVERING":
            return error.retry_after + jittered / 4
        return jittered
