from collections.abc import Callable
from typing import Protocol

from .._checks import to_seconds
from .._clock import Moment
from .._reactor import Reactor, Timer
from ..errors import TenureError
from ..gen.lock_pb2 import LeaseRequest, LeaseResponse
from .endpoints import Endpoint
from .transport import Status

MAX_PATIENCE = 1.5
MIN_PATIENCE = 0.15
# Silence is counted in steps, so that a stall of this process uses up one step and not all the patience.
PATIENCE_STEPS = 3


class StreamListener(Protocol):
    def frame(self, stream: "Stream", frame: LeaseResponse, renewed_at: Moment | None) -> None:
        """`renewed_at` is when the message that this frame answers with a renewal was sent."""

    def silent(self, stream: "Stream", error: TenureError, seconds: float) -> None:
        """An answer is overdue. The stream stays open, and may yet answer."""

    def ended(self, stream: "Stream", error: TenureError) -> None:
        """Not called after `cancel` or `close`."""


class Stream:
    """One `Lease` call. It sends its own keepalives, and notices when answers stop."""

    def __init__(
        self,
        reactor: Reactor,
        endpoint: Endpoint,
        opening: LeaseRequest.Open,
        patience: float,
        listener: StreamListener,
    ) -> None:
        self.endpoint, self.number, self.opened = endpoint, opening.stream, False
        # It has answered no request since the lease was last idle, so its failure is no news to the user.
        self.idle = False
        self._reactor, self._clock, self._patience = reactor, reactor.clock, patience
        self._listener: StreamListener | None = listener
        self._on_closed: Callable[[bool], None] | None = None
        self._open_sent_at = self._clock.now()
        self._unanswered: dict[int, Moment] = {}
        self._keep_alives, self._interval = 0, 0.0
        self._keep_alive_timer: Timer | None = None
        self._silence_timer: Timer | None = None
        self._answers_owed = 1
        endpoint.join(self)
        first = LeaseRequest(open=opening).SerializeToString()
        self._call = endpoint.call("/tenure.v1.LockService/Lease", "two streams", first, self._hear)
        self._restart_silence()

    def send(self, frame: LeaseRequest) -> None:
        if not self._expecting:
            self._restart_silence()
        self._answers_owed += len(frame.acquires) + len(frame.releases)
        self._call.write(frame.SerializeToString())

    def keep_alive(self) -> None:
        sent_at = self._clock.now()
        self._keep_alives += 1
        self.send(LeaseRequest(keep_alive=self._keep_alives))
        self._unanswered[self._keep_alives] = sent_at

    def close(self, on_closed: Callable[[bool], None]) -> None:
        """Ends the lease, and then says whether the coordinator agreed, so that the channel is fit for reuse."""
        self._detach()
        self._on_closed = on_closed
        self._call.write(LeaseRequest(close=True).SerializeToString())
        self._silence_timer = self._reactor.after(MAX_PATIENCE, lambda: self._closed(False))

    def cancel(self) -> None:
        self._detach()
        self._call.cancel()
        self.endpoint.leave(self)

    @property
    def _expecting(self) -> bool:
        return self._answers_owed > 0 or bool(self._unanswered)

    def _closed(self, agreed: bool) -> None:
        on_closed, self._on_closed = self._on_closed, None
        if on_closed:
            on_closed(agreed)

    def _hear(self, event: bytes | Status) -> None:
        if self._reactor.inherited:
            return
        with self._reactor.mutex:
            if isinstance(event, bytes):
                self._receive(LeaseResponse.FromString(event))
            elif listener := self._detach():
                listener.ended(self, self.endpoint.error_from(event))
            else:
                self._closed(event.ok)

    def _receive(self, frame: LeaseResponse) -> None:
        if not self._listener:
            return
        renewed_at = self._unanswered.get(frame.renewed)
        if frame.renewed:
            self._unanswered = {number: at for number, at in self._unanswered.items() if number > frame.renewed}
        opened = frame.HasField("opened")
        answers = len(frame.queued) + len(frame.granted) + len(frame.refused) + len(frame.released)
        self.idle = self.idle and not answers
        self._answers_owed = 0 if opened or frame.renewed else max(0, self._answers_owed - answers)
        if opened:
            renewed_at = self._open_sent_at
            self._start(to_seconds(frame.opened.keep_alive_interval))
        self._restart_silence()
        self._listener.frame(self, frame, renewed_at)

    def _start(self, interval: float) -> None:
        self.opened, self._interval = True, interval
        self._patience = min(max(interval / 2, MIN_PATIENCE), MAX_PATIENCE)
        if self._silence_timer:
            self._silence_timer.cancel()
            self._silence_timer = None
        # The first one confirms the resume.
        self._keep_renewing()

    def _keep_renewing(self) -> None:
        self.keep_alive()
        self._keep_alive_timer = self._reactor.after(self._interval, self._keep_renewing)

    def _restart_silence(self) -> None:
        self._silent_steps = 0
        self._step_ends_at = self._clock.monotonic() + self._patience / PATIENCE_STEPS
        if not self._silence_timer:
            self._watch_silence()

    def _watch_silence(self) -> None:
        self._silence_timer = None
        if self._clock.monotonic() >= self._step_ends_at:
            if not self._expecting or not self._listener:
                return
            self._silent_steps += 1
            if self._silent_steps >= PATIENCE_STEPS:
                error = self.endpoint.unreachable(f"no answer in {self._patience:.2f} s")
                self._listener.silent(self, error, self._patience)
                return
            self._step_ends_at = self._clock.monotonic() + self._patience / PATIENCE_STEPS
        self._silence_timer = self._reactor.after(self._step_ends_at - self._clock.monotonic(), self._watch_silence)

    def _detach(self) -> StreamListener | None:
        listener, self._listener = self._listener, None
        for timer in (self._keep_alive_timer, self._silence_timer):
            if timer:
                timer.cancel()
        return listener
