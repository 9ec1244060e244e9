"""The guard for PostgreSQL, MySQL and MariaDB: the database refuses a token lower than one that it has seen."""

import math
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar
from weakref import WeakKeyDictionary

from .._blocks import as_block
from .._checks import YEAR, check_seconds, check_text, to_names
from ..errors import InvalidArgumentError, StaleTokenError, TenureError
from ._dialects import Database, database_of

__all__ = ["Fenceable", "Row", "StaleTokenError", "Token", "fence", "fenced", "install_fence", "prune_fence"]

_MOST_ATTEMPTS = 10
_T = TypeVar("_T")
# Threads take turns on a connection, or one's commit would end another's transaction.
_turns: "WeakKeyDictionary[object, threading.RLock]" = WeakKeyDictionary()


class Fenceable(Protocol):
    """A lock, or any name with a token. If it has `names`, all of them are fenced."""

    @property
    def name(self) -> str: ...

    @property
    def token(self) -> int | str: ...


@dataclass(frozen=True)
class Token:
    """A name with a token, such as those of a job's claim, or those that `tenure run` passes on."""

    name: str
    token: int | str


@dataclass(frozen=True)
class Row:
    """Keeps the token in a `bigint` column of a row of your own, in place of the fence's table."""

    table: str | tuple[str, str]
    where: Mapping[str, object]
    column: str = "fence_token"


def install_fence(connection: Any) -> None:
    """Creates the fence's tables, unless they exist."""
    database = database_of(connection)
    with _turn(connection), database.transaction(upkeep=True):
        for statement in database.statement("install").split(";"):
            if statement.strip():
                database.execute(statement)


@as_block
def fenced(connection: Any, lock: Fenceable, *, row: Row | None = None) -> Iterator[Any]:
    """Runs the block in a transaction and gives it a cursor, unless the token is stale: that is a `StaleTokenError`."""
    database = database_of(connection)

    def begin() -> tuple[ExitStack, str]:
        with ExitStack() as transaction:
            transaction.enter_context(database.transaction())
            _present(database, lock, row)
            mark = database.mark(row is not None)
            return transaction.pop_all(), mark

    with _turn(connection):
        # While the block has not begun, losing a race for the fence's row costs only another attempt.
        transaction, mark = _retrying(database, begin)
        with transaction:
            with closing(connection.cursor()) as cursor:
                yield cursor
            if not database.is_marked(mark):
                raise TenureError(
                    "the transaction ended early, as by COMMIT, DDL or a deadlock, so what came after was not fenced"
                )


def fence(connection: Any, lock: Fenceable, *, row: Row | None = None) -> None:
    """For a transaction that you manage yourself. Call it before the first read, and roll back if it raises."""
    database = database_of(connection)
    if not database.in_transaction() and database.autocommits():
        raise InvalidArgumentError("fence needs a connection that is in a transaction")
    database.refuse_second_fence()
    _present(database, lock, row)
    if row is None:
        database.mark(False)


def prune_fence(connection: Any, *, unused: float) -> int:
    """Forgets resources that have been unused for that many seconds. Their old tokens are still refused."""
    check_seconds("unused", math.nan if unused is None else unused, 10 * YEAR)
    database = database_of(connection)

    def commit(name: str) -> int:
        with _turn(connection), database.transaction(upkeep=True):
            return database.execute(database.statement(name), math.ceil(unused))

    _retrying(database, partial(commit, "raise-floor"))
    total = 0
    while count := _retrying(database, partial(commit, "prune")):
        total += count
    return total


def _turn(connection: object) -> "threading.RLock":
    return _turns.setdefault(connection, threading.RLock())


def _retrying(database: Database, task: Callable[[], _T]) -> _T:
    for _ in range(_MOST_ATTEMPTS - 1):
        try:
            return task()
        except Exception as error:
            if not database.lost_race(error):
                raise
    return task()


def _present(database: Database, lock: Fenceable, row: Row | None) -> None:
    if not getattr(lock, "exclusive", True):
        raise InvalidArgumentError(
            f"others may hold {lock.name!r} at the same time, so its token fences nothing: take it exclusively"
        )
    # In the order of every other client, so that two transactions lock their rows alike.
    names = sorted(to_names(getattr(lock, "names", lock.name)), key=lambda name: name.encode("utf-16-be"))
    if not re.fullmatch("[1-9][0-9]{0,15}", str(lock.token)) or int(lock.token) >= 2**53:
        raise InvalidArgumentError(f"a token is an integer from 1 to 2^53 - 1, not {lock.token!r}")
    token = int(lock.token)
    if row is not None:
        _present_to_row(database, lock.name, token, row)
        return
    for name in names:
        database.execute(database.statement("present"), name.encode(), token)
    refusals = []
    for name in names:
        highest = int(database.column(database.statement("highest"), name.encode())[0])
        if highest > token:
            # If the caller commits after all, a new row must not keep a token from below the floor.
            database.execute(database.statement("present"), name.encode(), highest)
            refusals.append(StaleTokenError(name, token, highest))
    if refusals:
        raise refusals[0]


def _present_to_row(database: Database, name: str, token: int, row: Row) -> None:
    def quote(identifier: str) -> str:
        check_text("the name of a table or a column", identifier, 1, 256)
        return database.quote(identifier)

    if not row.where:
        raise InvalidArgumentError('where must give the key of the row, such as {"id": 42}')
    table = ".".join(map(quote, [row.table] if isinstance(row.table, str) else row.table))
    column, where = quote(row.column), " AND ".join(f"{quote(key)} = %s" for key in row.where)
    unfit = InvalidArgumentError(f"{column} of {table} must be a bigint")

    def read() -> str:
        sql = f"SELECT concat(coalesce({column}, 0)) FROM {table} WHERE {where} FOR UPDATE"
        found = database.column(sql, *row.where.values())
        if len(found) != 1:
            raise InvalidArgumentError(f"where must match one row of {table}, and matches {len(found)}")
        return found[0]

    digits = read()
    if not re.fullmatch("-?[0-9]+", digits):
        raise unfit
    if int(digits) > token:
        raise StaleTokenError(name, token, int(digits))
    if int(digits) < token:
        database.execute(f"UPDATE {table} SET {column} = %s WHERE {where}", token, *row.where.values())
        # A narrow column can round or clamp the token with no error, and would then accept every stale one.
        if read() != str(token):
            raise unfit
