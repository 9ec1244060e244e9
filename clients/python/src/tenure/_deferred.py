"""Refuses code whose work would run only after its call has returned, and so after its lock or its claim has ended."""

import inspect
from collections.abc import Callable
from concurrent.futures import Future

from .errors import InvalidArgumentError


def _is(kind: Callable[[object], bool], function: object) -> bool:
    """Of a function, or of an object that is called like one."""
    return kind(function) or (callable(function) and kind(type(function).__call__))


def is_async(function: object) -> bool:
    return _is(inspect.iscoroutinefunction, function)


def refuse_async(what: str, function: object) -> None:
    if is_async(function) or _is(inspect.isasyncgenfunction, function):
        raise InvalidArgumentError(f"{what} is an async function, which needs tenure.aio.Client")


def refuse_generator(what: str, function: object) -> None:
    if _is(inspect.isgeneratorfunction, function) or _is(inspect.isasyncgenfunction, function):
        raise InvalidArgumentError(f"{what} is a generator function, whose code would run only after its call")


def refuse_unfinished(what: str, result: object) -> None:
    """For what a function's own kind does not show, as with a lambda or behind a decorator."""
    if inspect.iscoroutine(result):
        result.close()
    pending = isinstance(result, Future) and not result.done()
    if pending or inspect.isawaitable(result) or inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise InvalidArgumentError(f"{what} returned before its work was done, with a {type(result).__name__}")
