"""The client for asyncio. Its errors and records are those of `tenure`. Cancel a wait by cancelling its task."""

from ._client import Client
from ._lock import Claim, Lock
from ._recipes import Election, Job, Sequence

__all__ = ["Claim", "Client", "Election", "Job", "Lock", "Sequence"]
