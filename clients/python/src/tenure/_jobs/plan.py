from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._checks import check_count, check_function, check_short_name, check_text, to_duration
from ..gen.job_pb2 import DefineJobRequest


@dataclass(frozen=True)
class Plan:
    """The options of `client.job`."""

    name: str
    schedule: str | None
    time_zone: str | None
    catch_up: float | None
    max_attempts: int | None
    backoff: float | None
    batch_size: int
    concurrency: int
    produce: Callable[..., Any] | None
    consume: Callable[..., Any] | None
    on_error: Callable[[BaseException], object] | None

    def __post_init__(self) -> None:
        check_short_name(self.name)
        for option, text in (("schedule", self.schedule), ("time_zone", self.time_zone)):
            if text is not None:
                check_text(option, text, 1, 1000)
        if self.max_attempts is not None:
            check_count("max_attempts", self.max_attempts, 1000)
        check_count("batch_size", self.batch_size, 1000)
        check_count("concurrency", self.concurrency, 1000)
        for option in ("produce", "consume", "on_error"):
            check_function(option, getattr(self, option))

    def definition(self) -> DefineJobRequest | None:
        """None if the options only refer to the job."""
        settings = (self.schedule, self.time_zone, self.catch_up, self.max_attempts, self.backoff)
        # A process that only consumes must not erase the schedule that the producers give.
        keep_settings = not self.produce and all(setting is None for setting in settings)
        if keep_settings and not self.consume:
            return None
        return DefineJobRequest(
            name=self.name,
            schedule=self.schedule,
            time_zone=self.time_zone,
            catch_up=to_duration("catch_up", self.catch_up),
            max_attempts=self.max_attempts,
            backoff=to_duration("backoff", self.backoff),
            keep_settings=keep_settings,
        )
