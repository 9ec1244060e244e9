"""Like contextlib's context managers, but as decorators they refuse a function that they could not protect."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager, asynccontextmanager, contextmanager
from functools import partial, wraps
from typing import Any, Generic, ParamSpec, TypeVar

from ._deferred import is_async, refuse_generator, refuse_unfinished
from .errors import InvalidArgumentError

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

DECORATED = "the decorated function"


class Block(Generic[T]):
    def __init__(self, make: Callable[[], AbstractContextManager[T]]) -> None:
        self._make, self._own = make, make()

    def __enter__(self) -> T:
        return self._own.__enter__()

    def __exit__(self, *ending: Any) -> None:
        self._own.__exit__(*ending)

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        refuse_generator(DECORATED, function)
        if is_async(function):
            raise InvalidArgumentError(f"{DECORATED} is async, and a sync block cannot wait for it: see tenure.aio")

        @wraps(function)
        def inside(*arguments: P.args, **options: P.kwargs) -> R:
            with self._make():
                result = function(*arguments, **options)
                refuse_unfinished(DECORATED, result)
                return result

        return inside


class AsyncBlock(Generic[T]):
    def __init__(self, make: Callable[[], AbstractAsyncContextManager[T]]) -> None:
        self._make, self._own = make, make()

    async def __aenter__(self) -> T:
        return await self._own.__aenter__()

    async def __aexit__(self, *ending: Any) -> None:
        await self._own.__aexit__(*ending)

    def __call__(self, function: Callable[P, Awaitable[R]]) -> Callable[P, Coroutine[Any, Any, R]]:
        refuse_generator(DECORATED, function)
        if not is_async(function) and not is_async(inspect.unwrap(function)):
            raise InvalidArgumentError(f"{DECORATED} is not async, so it needs tenure.Client")

        @wraps(function)
        async def inside(*arguments: P.args, **options: P.kwargs) -> R:
            async with self._make():
                result = await function(*arguments, **options)
                refuse_unfinished(DECORATED, result)
                return result

        return inside


def as_block(generator: Callable[P, Iterator[T]]) -> Callable[P, Block[T]]:
    manager = contextmanager(generator)

    @wraps(generator)
    def make(*arguments: P.args, **options: P.kwargs) -> Block[T]:
        return Block(partial(manager, *arguments, **options))

    return make


def as_async_block(generator: Callable[P, AsyncIterator[T]]) -> Callable[P, AsyncBlock[T]]:
    manager = asynccontextmanager(generator)

    @wraps(generator)
    def make(*arguments: P.args, **options: P.kwargs) -> AsyncBlock[T]:
        return AsyncBlock(partial(manager, *arguments, **options))

    return make
