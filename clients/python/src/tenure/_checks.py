"""Checks of what callers pass, for those who have no type checker."""

from collections.abc import Iterable

from google.protobuf.duration_pb2 import Duration

from .errors import InvalidArgumentError

YEAR = 366 * 24 * 3600
MOST_NAMES = 64


def check_seconds(option: str, seconds: object, most: int = YEAR) -> None:
    if seconds is None or (isinstance(seconds, int | float) and not isinstance(seconds, bool) and 0 <= seconds <= most):
        return
    raise InvalidArgumentError(f"{option} must be a number of seconds from 0 to {most}, not {seconds!r}")


def to_duration(option: str, seconds: float | None) -> Duration | None:
    check_seconds(option, seconds)
    if seconds is None:
        return None
    whole, micros = divmod(round(seconds * 1e6), 1_000_000)
    return Duration(seconds=whole, nanos=micros * 1000)


def to_seconds(duration: Duration) -> float:
    return duration.seconds + duration.nanos / 1e9


def check_count(option: str, count: object, most: int = 2**31 - 1) -> None:
    if not isinstance(count, int) or isinstance(count, bool) or not 1 <= count <= most:
        raise InvalidArgumentError(f"{option} must be a whole number from 1 to {most}, not {count!r}")


def check_switch(option: str, value: object) -> None:
    if not isinstance(value, bool):
        raise InvalidArgumentError(f"{option} must be True or False, not {value!r}")


def check_function(option: str, function: object) -> None:
    if function is not None and not callable(function):
        raise InvalidArgumentError(f"{option} must be a function, not {type(function).__name__}")


def check_text(what: str, text: object, least: int, most: int) -> None:
    """The coordinator checks too, but a huge text must not reach it and end the stream that other locks share."""
    if not isinstance(text, str):
        raise InvalidArgumentError(f"{what} must be a string, not {type(text).__name__}")
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise InvalidArgumentError(f"{what} must be Unicode text, with no surrogate") from None
    if not least <= size <= most:
        raise InvalidArgumentError(f"{what} has {least} to {most} bytes, and this one has {size}")


def check_name(name: object) -> None:
    check_text("a name", name, 1, 512)


def check_short_name(name: object) -> None:
    """Of a sequence or a job."""
    check_text("a name", name, 1, 480)


def check_token(token: object) -> None:
    if not isinstance(token, int) or isinstance(token, bool) or not -(2**63) <= token < 2**63:
        raise InvalidArgumentError(f"a token must be an integer of up to 64 bits, not {token!r}")


def to_names(names: str | Iterable[str]) -> tuple[str, ...]:
    given = [names] if isinstance(names, str | bytes) or not isinstance(names, Iterable) else list(names)
    for name in given:
        check_name(name)
    unique = tuple(dict.fromkeys(given))
    if not 1 <= len(unique) <= MOST_NAMES:
        raise InvalidArgumentError(f"a request has 1 to {MOST_NAMES} names, not {len(unique)}")
    return unique
