"""The client of Tenure, a lock service with fencing tokens. `tenure.aio` has the same for asyncio."""

from . import aio
from ._connection.security import Tls
from ._flag import Cancellation
from ._sync.client import Client
from ._sync.lock import Claim, Lock
from ._sync.recipes import Election, Job, Sequence
from .errors import (
    ClientClosedError,
    DeniedError,
    InvalidArgumentError,
    LimitExceededError,
    LimitMismatchError,
    LockBusyError,
    LockLostError,
    NotFoundError,
    StaleTokenError,
    TenureError,
    UnavailableError,
    WaitCancelledError,
    WaitTimeoutError,
)
from .records import (
    HolderInfo,
    JobInfo,
    Leader,
    LockDetails,
    LockInfo,
    Owner,
    QueueStatus,
    RunInfo,
    RunRef,
    SetAsideItem,
    Terms,
    Triggered,
    WaiterInfo,
)

__all__ = [
    "Cancellation",
    "Claim",
    "Client",
    "ClientClosedError",
    "DeniedError",
    "Election",
    "HolderInfo",
    "InvalidArgumentError",
    "Job",
    "JobInfo",
    "Leader",
    "LimitExceededError",
    "LimitMismatchError",
    "Lock",
    "LockBusyError",
    "LockDetails",
    "LockInfo",
    "LockLostError",
    "NotFoundError",
    "Owner",
    "QueueStatus",
    "RunInfo",
    "RunRef",
    "Sequence",
    "SetAsideItem",
    "StaleTokenError",
    "TenureError",
    "Terms",
    "Tls",
    "Triggered",
    "UnavailableError",
    "WaitCancelledError",
    "WaitTimeoutError",
    "WaiterInfo",
    "aio",
]
