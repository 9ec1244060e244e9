"""Connections to coordinators. All of this runs under the reactor's mutex."""

from .._clock import Clock
from ..errors import TenureError, UnavailableError, error_for
from .network import Network
from .security import Security
from .settings import Settings
from .transport import Channel, Status, Target


class Endpoint:
    """A connection to one coordinator, which closes when its last user leaves."""

    def __init__(self, address: str, channel: Channel, security: Security, dialled_at: float) -> None:
        self.address, self.channel, self.dialled_at = address, channel, dialled_at
        self._security = security
        self._users: set[object] = set()

    def join(self, user: object) -> None:
        self._users.add(user)

    def leave(self, user: object) -> None:
        if user in self._users:
            self._users.remove(user)
            if not self._users:
                self.channel.close()

    def error_from(self, status: Status) -> TenureError:
        """The one place where a gRPC status becomes an error of ours."""
        if status.reason:
            return error_for(status.reason, status.details, status.retry_after)
        advice = self._security.advice(status.details)
        return self.unreachable(f"{advice} ({status.details})" if advice else status.details)

    def unreachable(self, cause: str) -> UnavailableError:
        return UnavailableError(f"cannot reach a coordinator at {self.address}: {cause}")


class Endpoints:
    """The coordinators' addresses, taken in turn."""

    def __init__(self, settings: Settings, clock: Clock, network: Network) -> None:
        # Clients spread over the coordinators, so that the death of one does not move them all at once.
        first = network.pick(len(settings.addresses))
        self.addresses = settings.addresses[first:] + settings.addresses[:first]
        self._settings, self._clock, self.network = settings, clock, network
        self._turn = 0
        self._shared: Endpoint | None = None

    def dial(self, address: str) -> Endpoint:
        security, now = self._settings.security, self._clock.monotonic()
        target = Target(address, security.credentials(), tuple(self._settings.metadata))
        return Endpoint(address, self.network.open_channel(target), security, now)

    def shared(self) -> Endpoint:
        """The connection that calls outside the lease share."""
        if not self._shared:
            self._shared = self.dial(self.addresses[self._turn % len(self.addresses)])
            self._shared.join(self)
            self._turn += 1
        return self._shared

    def discard(self, endpoint: Endpoint | None = None) -> None:
        if self._shared and endpoint in (None, self._shared):
            self._shared.leave(self)
            self._shared = None
