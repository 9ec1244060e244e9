"""What differs between databases. Connections are those of psycopg 3, psycopg2 and PyMySQL."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache
from importlib.resources import files
from typing import Any

from ..errors import InvalidArgumentError, TenureError

ER_LOCK_DEADLOCK = 1213
ER_SP_DOES_NOT_EXIST = 1305
# A savepoint lasts as long as its transaction, so it marks one as fenced: by the fence's table, or by a row.
TABLE_MARK, ROW_MARK = "tenure_fenced", "tenure_fenced_row"


@cache
def _statement(folder: str, name: str) -> str:
    text = (files("tenure.gen") / "fence" / folder / f"{name}.sql").read_text("utf-8")
    return re.sub(r"\$\d|\?", "%s", re.sub(r"(?m)^--.*\n", "", text))


class Database:
    folder: str
    quote_mark: str

    def __init__(self, connection: Any) -> None:
        self.connection = connection

    def statement(self, name: str) -> str:
        return _statement(self.folder, name)

    def quote(self, identifier: str) -> str:
        mark = self.quote_mark
        return mark + identifier.replace(mark, mark * 2).replace("%", "%%") + mark

    def execute(self, sql: str, *values: object) -> int:
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(sql, values or None)
            return int(cursor.rowcount)

    def column(self, sql: str, *values: object) -> list[str]:
        """The only column of each row, whichever shape the connection gives its rows."""
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(sql, values or None)
            rows = [list(row.values()) if isinstance(row, Mapping) else row for row in cursor.fetchall()]
        cells = [row if isinstance(row, str) else row[0] for row in rows]
        return [cell.decode() if isinstance(cell, bytes) else str(cell) for cell in cells]

    @contextmanager
    def transaction(self, upkeep: bool = False) -> Iterator[None]:
        # Joining one would commit the caller's earlier work, and its earlier reads would not be fenced.
        if self.in_transaction():
            raise InvalidArgumentError("this connection is in a transaction already: commit or roll back first")
        try:
            self.begin(upkeep)
            yield
            self.end("COMMIT")
        except BaseException:
            with suppress(Exception):
                self.end("ROLLBACK")
            raise

    def end(self, verb: str) -> None:
        self.connection.commit() if verb == "COMMIT" else self.connection.rollback()

    def autocommits(self) -> bool:
        raise NotImplementedError

    def in_transaction(self) -> bool:
        raise NotImplementedError

    def begin(self, upkeep: bool) -> None:
        """At a level above READ COMMITTED, upkeep would wait for holders and hold up others."""
        raise NotImplementedError

    def lost_race(self, error: Exception) -> bool:
        raise NotImplementedError

    def mark(self, by_row: bool) -> str:
        """Names the transaction under way."""
        raise NotImplementedError

    def is_marked(self, mark: str) -> bool:
        raise NotImplementedError

    def refuse_second_fence(self) -> None:
        pass


class Postgres(Database):
    folder, quote_mark = "postgres", '"'
    IDLE, FAILED = 0, 3

    def autocommits(self) -> bool:
        return bool(self.connection.autocommit)

    def in_transaction(self) -> bool:
        return not self.connection.closed and self.connection.info.transaction_status != self.IDLE

    def begin(self, upkeep: bool) -> None:
        if self.autocommits():
            self.execute("BEGIN")
        if upkeep:
            self.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")

    def end(self, verb: str) -> None:
        # With autocommit, psycopg2's own methods do nothing.
        self.execute(verb) if self.autocommits() else super().end(verb)

    def lost_race(self, error: Exception) -> bool:
        """A serialization failure, or a deadlock."""
        return (getattr(error, "sqlstate", None) or getattr(error, "pgcode", None)) in ("40001", "40P01")

    def mark(self, by_row: bool) -> str:
        return self.column("SELECT txid_current()::text")[0]

    def is_marked(self, mark: str) -> bool:
        if self.connection.info.transaction_status == self.FAILED:
            raise TenureError("PostgreSQL rolled the transaction back, because a statement in it had failed")
        return self.mark(False) == mark


class MySql(Database):
    folder, quote_mark = "mysql", "`"

    def autocommits(self) -> bool:
        return bool(self.connection.get_autocommit())

    def in_transaction(self) -> bool:
        # The driver reads the server's status only from a statement with no rows.
        self.execute("DO 0")
        return bool(self.connection.server_status & 1)

    def begin(self, upkeep: bool) -> None:
        if upkeep:
            self.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        self.execute("BEGIN")

    def lost_race(self, error: Exception) -> bool:
        return error.args[:1] == (ER_LOCK_DEADLOCK,)

    def mark(self, by_row: bool) -> str:
        mark = ROW_MARK if by_row else TABLE_MARK
        self.execute(f"SAVEPOINT {mark}")
        return mark

    def is_marked(self, mark: str) -> bool:
        try:
            self.execute(f"RELEASE SAVEPOINT {mark}")
        except Exception as error:
            if error.args[:1] != (ER_SP_DOES_NOT_EXIST,):
                raise
            return False
        return True

    def refuse_second_fence(self) -> None:
        # Reading the floor fixed the snapshot, which could hide what a second lock's last holder has written since.
        if self.is_marked(TABLE_MARK):
            self.mark(False)
            raise InvalidArgumentError("this transaction is fenced already; take several names in one grant")


_DRIVERS: dict[str, type[Database]] = {"psycopg": Postgres, "psycopg2": Postgres, "pymysql": MySql}


def database_of(connection: object) -> Database:
    for kind in type(connection).__mro__:
        driver = _DRIVERS.get(kind.__module__.partition(".")[0])
        if driver and kind.__name__.lower() == "connection":
            return driver(connection)
    raise InvalidArgumentError(
        f"the guard needs a sync connection of psycopg, psycopg2 or PyMySQL, not {type(connection).__name__}"
    )
