import os
import socket
from collections.abc import Callable, Iterable
from functools import partial

from .._checks import to_seconds
from .._clock import Moment
from .._connection.endpoints import Endpoints
from .._connection.link import Link
from .._connection.settings import Settings
from .._flag import Flag
from .._reactor import Reactor
from ..errors import ClientClosedError, TenureError, UnavailableError, WaitTimeoutError, error_for
from ..gen import error_reason_pb2 as reasons
from ..gen.lock_pb2 import LeaseRequest, LeaseResponse
from ..gen.lock_status_pb2 import Owner
from ..records import QueueStatus, Terms
from .grant import EXPIRED, Grant, loss_of
from .linger import Linger
from .liveness import Liveness
from .outbox import Outbox, fill_frame
from .request import Request

LAST_REQUEST_ID = 2**32 - 1
REASONS = {number: name.removeprefix("ERROR_REASON_") for name, number in reasons.ErrorReason.items()}


class Lease:
    """All that one client holds and awaits. It is the truth that each new stream restates to the coordinator.

    Every method runs under the reactor's mutex. `report` hears None when a stream opens, and else why none is open.
    """

    def __init__(
        self, reactor: Reactor, endpoints: Endpoints, settings: Settings, report: Callable[[TenureError | None], None]
    ) -> None:
        self._reactor, self._settings, self._report = reactor, settings, report
        self._clock = reactor.clock
        self._store_check, self._addresses = endpoints.store_check, endpoints.addresses
        self._secret = os.urandom(16)
        self._requests: dict[int, Request] = {}
        self._link = Link(reactor, endpoints, self)
        self.liveness = Liveness(reactor, self._link.renew, self._expire)
        self._deadline, self._pulse = self.liveness.deadline, self.liveness.pulse
        self._outbox = Outbox(reactor, self._link)
        self._linger = Linger(reactor, self._link, self.liveness, lambda: not self._requests and not self._closing)
        self._last_id, self._closing = 0, False

    def probe(self) -> None:
        """Opens a stream with no requests, to learn whether anyone answers."""
        if not self._closing:
            self._link.wake()

    def acquire(self, request: Request) -> None:
        if self._closing:
            request.state = "releasing"
            request.refused(ClientClosedError())
            return
        self._linger.abandon_if_stale()
        while not request.id or request.id in self._requests:
            request.id = self._last_id = self._last_id % LAST_REQUEST_ID + 1
        self._requests[request.id] = request
        if request.timeout:
            request.timer = self._reactor.after(request.timeout, lambda: self._end_wait(request))
        self._outbox.acquire(request)
        if request.timeout and self._store_check.needed:
            # A coordinator would refuse the stream until then, which would look like an outage.
            self._store_check.request().listen(lambda: self._reactor.post(lambda: self._checked(request)))
        else:
            self._link.wake()

    def _checked(self, request: Request) -> None:
        if request.waiting and request.overdue:
            self._end_wait(request)
        if request.waiting:
            self._link.wake()

    def withdraw(self, request: Request) -> None:
        """Frees a grant or leaves a queue. It is harmless to repeat."""
        if request.state == "releasing":
            return
        if request.timer:
            request.timer.cancel()
        if request.grant:
            request.grant.end()
        # With no lease left, and no stream that could renew it, there is nothing to tell anyone.
        unknown = request.state == "unsent" or (self._link.trouble and self._deadline.remaining == 0)
        request.state = "releasing"
        if unknown:
            self._forget(request)
        else:
            self._outbox.release(request.id)

    def confirm(self, moment: Moment, done: Flag) -> None:
        """Sets `done` once a renewal shows that the lease lasted until then, or none can be had."""
        done.set() if self._link.failing else self._pulse.prove(moment, done)

    def stop_acquiring(self) -> list[Grant]:
        """Ends every wait, and takes no more. Returns the grants, which are renewed until they are given back."""
        self._closing = True
        for request in [each for each in self._requests.values() if each.waiting]:
            self._give_up(request, ClientClosedError())
        return [each.grant for each in self._requests.values() if each.state == "held" and each.grant]

    def close(self, done: Flag) -> None:
        """Call it once every grant has been given back."""
        self._forget_releases()
        self._linger.stop()
        self.liveness.stop()
        self._link.close(done)

    def leave(self, done: Flag) -> None:
        """The process is exiting. A thread may still be working under a grant, so that is left to the grace."""
        if any(request.state == "held" for request in self._requests.values()):
            done.set()
            return
        for request in list(self._requests.values()):
            self._forget(request)
        self._linger.rest(done)

    def remaining(self) -> float:
        return self._deadline.remaining

    def wanted(self) -> bool:
        return bool(self._requests)

    def describe(self, stream: int) -> LeaseRequest.Open:
        settings = self._settings
        owner = Owner(host=socket.gethostname(), pid=os.getpid(), label=settings.label)
        opening = LeaseRequest.Open(
            secret=self._secret, stream=stream, ttl=settings.ttl, drop_grace=settings.drop_grace, owner=owner
        )
        # A grant whose time is up may have passed on, and reclaiming it in a recovery could oust its successor.
        self._lose([each for each in self._requests.values() if each.grant and each.grant.sure == 0], self._expiry)
        # What the coordinator has accepted is sure to fit in one frame. The rest can follow.
        now = self._clock.monotonic()
        opening.requests.extend(
            each.restate(now) for each in self._requests.values() if each.state in ("queued", "held")
        )
        unanswered = [each for each in self._requests.values() if each.state in ("unsent", "sent")]
        for request in unanswered:
            request.state = "unsent"
        opening.requests.extend(fill_frame(unanswered))
        return opening

    def frame(self, frame: LeaseResponse, renewed_at: Moment | None, current: bool) -> None:
        opened = frame.HasField("opened")
        terms = Terms(to_seconds(frame.opened.ttl), to_seconds(frame.opened.drop_grace)) if opened else None
        # Before the renewal, which must not extend a grant that the same frame says is gone.
        for refused in frame.refused:
            self._refused(refused, current)
        for revoked in frame.revoked:
            self._revoked(revoked)
        if renewed_at and self.liveness.renewed(renewed_at, terms):
            for grant in [each.grant for each in self._requests.values() if each.grant and each.grant.cutoff]:
                grant.mark_stopping(EXPIRED, self._deadline.at or self._clock.now())
        if not current or not self._link.ready:
            return
        for queued in frame.queued:
            self._queued(queued)
        if frame.granted:
            self._granted(frame.granted)
        for request_id in frame.released:
            if request := self._requests.get(request_id):
                self._forget(request)
        if opened:
            self._catch_up()

    def broke(self) -> None:
        self.liveness.broke()

    def interrupted(self, error: TenureError) -> None:
        for request in list(self._requests.values()):
            if request.waiting and request.overdue:
                self._give_up(request, error)
        if not self._requests:
            self._linger.rest()
        self._report(error)

    def lapsed(self) -> None:
        self._linger.rest()
        if self._requests:
            self._link.wake()

    def unanswered(self, error: TenureError) -> None:
        self._pulse.abandon_proofs()
        for request in list(self._requests.values()):
            if request.state == "releasing" and request.grant:
                request.grant.gone.set()
            elif request.waiting and request.overdue:
                self._give_up(request, error)
        if self._deadline.remaining == 0:
            self._forget_releases()

    def failed(self, error: TenureError) -> None:
        for request in list(self._requests.values()):
            if request.waiting and (request.is_try or not isinstance(error, UnavailableError)):
                self._give_up(request, error)
        self.unanswered(error)
        if not self._requests:
            self._linger.rest()
        self._report(error)

    def _queued(self, queued: LeaseResponse.Queued) -> None:
        if request := self._still_waiting(queued.id):
            recovery = to_seconds(queued.recovery)
            request.state, request.recovery_ends_at = "queued", self._clock.monotonic() + recovery
            request.recovery_cause = queued.recovery_cause or None
            if request.overdue:
                self._end_wait(request)
            else:
                request.places.append(QueueStatus(queued.position, recovery, request.recovery_cause))
                request.news.set()

    def _granted(self, grants: Iterable[LeaseResponse.Granted]) -> None:
        # A grant that arrives after the deadline, or after a stall, may be someone else's by now. A resume tells.
        if not self._deadline.check() or self._pulse.in_doubt:
            self._link.resume()
            return
        for granted in grants:
            if request := self._still_waiting(granted.id):
                give_back = partial(self.withdraw, request)
                grant = Grant(request.names, granted.token, request.exclusive, self._reactor, self.liveness, give_back)
                request.granted(grant, self._clock.monotonic())

    def _still_waiting(self, request_id: int) -> Request | None:
        request = self._requests.get(request_id)
        # An open that was already on its way listed a request that has been given up since.
        if not request:
            self._outbox.release(request_id)
        return request if request and request.waiting else None

    def _refused(self, refused: LeaseResponse.Refused, current: bool) -> None:
        request = self._requests.get(refused.id)
        if request and request.state == "held" and refused.reason == reasons.ERROR_REASON_LOCK_LOST:
            self._lose([request], refused.message)
        if request and request.waiting and current:
            retry_after = to_seconds(refused.retry_after) if refused.HasField("retry_after") else None
            message = f"lock {request.names[0]!r}: {refused.message}"
            request.refused(error_for(REASONS.get(refused.reason, "UNSPECIFIED"), message, retry_after))
            self._forget(request)

    def _revoked(self, revoked: LeaseResponse.Revoked) -> None:
        request, cause = self._requests.get(revoked.id), revoked.message or "it was revoked"
        if request and request.waiting:
            self._give_up(request, loss_of(request.names[0], cause))
        elif request and request.state == "held" and request.grant:
            request.grant.mark_stopping(cause, self._deadline.at or self._clock.now())
            request.grant.announce_loss()

    def _end_wait(self, request: Request) -> None:
        """A timeout says that the lock is held, so it is raised only when that is known."""
        request.overdue = True
        recovery = request.recovery_ends_at - self._clock.monotonic()
        if self._link.trouble:
            self._give_up(request, self._link.trouble)
        elif self._store_check.unanswered:
            addresses = ", ".join(self._addresses.current)
            self._give_up(request, UnavailableError(f"cannot reach a coordinator at {addresses}: no answer"))
        elif recovery > 0:
            cause = request.recovery_cause or "recovering because Redis may have lost data"
            message = f"{cause}; grants resume in {recovery:.2f} s at most"
            # A recovery can end at any moment.
            self._give_up(request, UnavailableError(message, "RECOVERING", min(recovery, 1.0)))
        elif request.state == "queued":
            own = ", and this same client holds it" if self._holds_any(set(request.names)) else ""
            message = f"lock {request.names[0]!r} was still held after {request.timeout} s{own}"
            self._give_up(request, WaitTimeoutError(message))

    def _holds_any(self, names: set[str]) -> bool:
        return any(each.state == "held" and not names.isdisjoint(each.names) for each in self._requests.values())

    def _give_up(self, request: Request, error: TenureError) -> None:
        """The coordinator may have the request, and may even have granted it."""
        request.refused(error)
        self.withdraw(request)

    def _catch_up(self) -> None:
        """Sends what happened while the open was on its way. A release that the open already made is harmless."""
        for request in self._requests.values():
            if request.state == "unsent":
                self._outbox.acquire(request)
            elif request.state == "releasing":
                self._outbox.release(request.id)
        self._linger.start_if_idle()
        self._report(None)

    def _expire(self) -> None:
        if not self._link.ready:
            self._forget_releases()
        self._lose(self._requests.values(), self._expiry)

    @property
    def _expiry(self) -> str:
        return f"{EXPIRED} ({self._link.trouble})" if self._link.trouble else EXPIRED

    def _lose(self, requests: Iterable[Request], cause: str) -> None:
        held = [(request, request.grant) for request in requests if request.state == "held" and request.grant]
        for _, grant in held:
            grant.mark_lost(cause)
        for request, grant in held:
            grant.announce_loss()
            # Redis may still have the grant, and would keep it for as long as the lease is renewed.
            self.withdraw(request)

    def _forget_releases(self) -> None:
        for request in list(self._requests.values()):
            if request.state == "releasing":
                self._forget(request)

    def _forget(self, request: Request) -> None:
        request.state = "releasing"
        self._requests.pop(request.id, None)
        if request.grant:
            request.grant.gone.set()
        self._linger.start_if_idle()
